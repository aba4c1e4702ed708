`include "sidelight_registers.vh"

// The AXI4-Lite registers. Settings are locked from a start until the sampling side has stopped, which lets them cross
// to it without synchronisers. A write to a locked or unknown register is ignored, since an error would reach a Linux
// program as SIGBUS.
module sidelight_control #(
    parameter SENSORS     = 8,
    parameter TAPS        = 32,
    parameter BUFFER_BITS = 0,
    parameter SAMPLE_HZ   = 142857143
) (
    input  wire                 clk,
    input  wire                 reset,
    input  wire [          7:0] awaddr,
    input  wire                 awvalid,
    input  wire [         31:0] wdata,
    input  wire [          3:0] wstrb,
    input  wire                 wvalid,
    // For both the address and the data.
    output reg                  wready,
    output reg                  bvalid,
    input  wire                 bready,
    input  wire [          7:0] araddr,
    input  wire                 arvalid,
    output reg                  arready,
    output reg  [         31:0] rdata,
    output reg                  rvalid,
    input  wire                 rready,
    output reg                  wanted,
    input  wire                 running,
    input  wire                 overflow,
    output reg  [          1:0] mode,
    output reg                  stream,
    output reg  [          4:0] sensor,
    output reg  [         15:0] period,
    output reg  [          7:0] average,
    output reg  [2*SENSORS-1:0] coarse,
    output reg  [4*SENSORS-1:0] fine,
    input  wire [         31:0] waiting,
    input  wire [         31:0] word,
    output wire                 take
);
  wire [5:0] write_at = awaddr[7:2], read_at = araddr[7:2];
  wire unused_bits = &{awaddr[1:0], araddr[1:0], wdata};
  // Only whole words are written.
  wire writing = wready && &wstrb;
  wire setting = writing && !wanted && !running;
  assign take = arready && read_at == `SL_DATA_AT;

  integer i;
  always @(posedge clk or posedge reset)
    if (reset) begin
      {wready, bvalid, arready, rvalid, wanted, mode, stream, sensor, average, coarse, fine} <= 0;
      period <= 16'd13;
    end else begin
      wready  <= awvalid && wvalid && !wready && !bvalid;
      bvalid  <= wready || (bvalid && !bready);
      arready <= arvalid && !arready && !rvalid;
      rvalid  <= arready || (rvalid && !rready);
      // A start or a stop must be answered before the next, or a slow sample clock could miss it.
      if (writing && write_at == `SL_RUN_AT && wanted == running) wanted <= wdata[`SL_RUN_WANTED];
      if (setting && write_at == `SL_OUTPUT_AT)
        {mode, stream, sensor} <= {wdata[`SL_OUTPUT_MODE], wdata[`SL_OUTPUT_STREAM], wdata[`SL_OUTPUT_SENSOR]};
      if (setting && write_at == `SL_PACE_AT) {period, average} <= {wdata[`SL_PACE_PERIOD], wdata[`SL_PACE_AVERAGE]};
      for (i = 0; i < SENSORS; i = i + 1)
        if (setting && write_at == `SL_DELAY_AT + i[5:0])
          {coarse[2*i+:2], fine[4*i+:4]} <= {wdata[`SL_DELAY_COARSE], wdata[`SL_DELAY_FINE]};
    end

  // Settings cannot be read back, which saves a multiplexer.
  always @(posedge clk)
    if (arready) begin
      rdata <= 0;
      case (read_at)
        `SL_IDENTITY_AT: rdata <= `SL_IDENTITY;
        `SL_SHAPE_AT: begin
          rdata[`SL_SHAPE_SENSORS] <= SENSORS[7:0];
          rdata[`SL_SHAPE_TAPS]    <= TAPS[7:0];
          rdata[`SL_SHAPE_BUFFER]  <= BUFFER_BITS[7:0];
          rdata[`SL_SHAPE_VERSION] <= `SL_VERSION;
        end
        `SL_CLOCK_AT: rdata <= SAMPLE_HZ;
        `SL_RUN_AT:
          {rdata[`SL_RUN_WANTED], rdata[`SL_RUN_RUNNING], rdata[`SL_RUN_OVERFLOW]} <= {wanted, running, overflow};
        `SL_WAITING_AT: rdata <= waiting;
        `SL_DATA_AT: rdata <= word;
        default: ;
      endcase
    end
endmodule
