// A bank of voltage sensors for Xilinx 7-series parts. docs/hardware.md describes its ports, registers and words.
module sidelight_tdc #(
    // 2 to 32.
    parameter SENSORS     = 8,
    // A multiple of 4, from 8 to 252.
    parameter TAPS        = 32,
    // The buffer holds 2^BUFFER_BITS words; 0 leaves it out.
    parameter BUFFER_BITS = 0,
    // The stream marks the last of every 2^PACKET_BITS words.
    parameter PACKET_BITS = 12,
    // Only told to the driver, as the time base.
    parameter SAMPLE_HZ   = 142857143
) (
    input  wire        sample_clk,
    // High while the accelerator works. It may come from any clock, and each level must last two sample clocks.
    input  wire        trigger,
    input  wire        aclk,
    input  wire        aresetn,
    input  wire [ 7:0] s_axi_awaddr,
    input  wire        s_axi_awvalid,
    output wire        s_axi_awready,
    input  wire [31:0] s_axi_wdata,
    input  wire [ 3:0] s_axi_wstrb,
    input  wire        s_axi_wvalid,
    output wire        s_axi_wready,
    output wire [ 1:0] s_axi_bresp,
    output wire        s_axi_bvalid,
    input  wire        s_axi_bready,
    input  wire [ 7:0] s_axi_araddr,
    input  wire        s_axi_arvalid,
    output wire        s_axi_arready,
    output wire [31:0] s_axi_rdata,
    output wire [ 1:0] s_axi_rresp,
    output wire        s_axi_rvalid,
    input  wire        s_axi_rready,
    output wire [31:0] m_axis_tdata,
    output wire        m_axis_tlast,
    output wire        m_axis_tvalid,
    input  wire        m_axis_tready
);
  localparam COUNT_BITS = $clog2(TAPS + 1);

  // Both sides enter reset at once, however slow the sample clock is, and each leaves it on its own clock.
  wire reset = !aresetn;
  wire sampling_allowed;
  wire sample_reset = !sampling_allowed;
  sidelight_sync release_reset (.clk(sample_clk), .reset(reset), .in(1'b1), .out(sampling_allowed));

  wire wanted, running, running_seen, overflow, overflow_seen, triggered, stream;
  sidelight_sync run_to_sampler (.clk(sample_clk), .reset(sample_reset), .in(wanted), .out(running));
  sidelight_sync trigger_to_sampler (.clk(sample_clk), .reset(sample_reset), .in(trigger), .out(triggered));
  sidelight_sync overflow_to_control (.clk(aclk), .reset(reset), .in(overflow), .out(overflow_seen));

  // The stop is answered only when the last reading has left.
  wire hold;
  reg [1:0] active;
  always @(posedge sample_clk or posedge sample_reset)
    if (sample_reset) active <= 0;
    else active <= {active[0] || hold, running};
  sidelight_sync run_to_control (.clk(aclk), .reset(reset), .in(active[1]), .out(running_seen));

  wire [1:0] mode;
  wire [4:0] sensor;
  wire [15:0] period;
  wire [7:0] average;
  wire [2*SENSORS-1:0] coarse;
  wire [4*SENSORS-1:0] fine;
  wire [SENSORS*TAPS-1:0] taps;
  wire [SENSORS*COUNT_BITS-1:0] counts;

  genvar i;
  generate
    for (i = 0; i < SENSORS; i = i + 1) begin : bank
      sidelight_sensor #(.TAPS(TAPS), .COUNT_BITS(COUNT_BITS)) sensor (
          .clk(sample_clk), .hold(hold), .coarse(coarse[2*i+:2]), .fine(fine[4*i+:4]),
          .taps(taps[TAPS*i+:TAPS]), .count(counts[COUNT_BITS*i+:COUNT_BITS])
      );
    end
  endgenerate

  wire room, write, pass, valid, take;
  wire [31:0] word, crossed_word, waiting;
  wire [5:0] crossed;

  sidelight_sampler #(.SENSORS(SENSORS), .TAPS(TAPS), .COUNT_BITS(COUNT_BITS)) sampler (
      .clk(sample_clk), .reset(sample_reset), .running(running), .mode(mode), .sensor(sensor), .period(period),
      .average(average), .trigger(triggered), .taps(taps), .counts(counts), .hold(hold), .room(room), .write(write),
      .word(word), .overflow(overflow)
  );

  sidelight_crossing crossing (
      .write_clk(sample_clk), .write_reset(sample_reset), .write(write), .write_word(word), .room(room),
      .read_clk(aclk), .read_reset(reset), .read(pass), .read_word(crossed_word), .waiting(crossed)
  );

  wire ready = stream ? m_axis_tready : take;
  generate
    if (BUFFER_BITS == 0) begin : direct
      assign valid = crossed != 0;
      assign pass = valid && ready;
      assign m_axis_tdata = crossed_word;
      assign waiting = {26'd0, crossed};
    end else begin : buffered
      wire in_ready;
      wire [BUFFER_BITS:0] behind;
      sidelight_buffer #(.BITS(BUFFER_BITS)) buffer (
          .clk(aclk), .reset(reset), .in_valid(crossed != 0), .in_ready(in_ready), .in_word(crossed_word),
          .out_valid(valid), .out_ready(ready), .out_word(m_axis_tdata), .behind(behind)
      );
      assign pass   = crossed != 0 && in_ready;
      assign waiting = valid ? {{31 - BUFFER_BITS{1'b0}}, behind} + 1 : 0;
    end
  endgenerate

  reg [PACKET_BITS-1:0] sent;
  always @(posedge aclk)
    if (!stream) sent <= 0;
    else if (m_axis_tvalid && m_axis_tready) sent <= sent + 1;
  assign m_axis_tvalid = stream && valid;
  assign m_axis_tlast  = &sent;

  assign s_axi_awready = s_axi_wready;
  assign {s_axi_bresp, s_axi_rresp} = 0;
  sidelight_control #(.SENSORS(SENSORS), .TAPS(TAPS), .BUFFER_BITS(BUFFER_BITS), .SAMPLE_HZ(SAMPLE_HZ)) control (
      .clk(aclk), .reset(reset), .awaddr(s_axi_awaddr), .awvalid(s_axi_awvalid), .wdata(s_axi_wdata),
      .wstrb(s_axi_wstrb), .wvalid(s_axi_wvalid), .wready(s_axi_wready), .bvalid(s_axi_bvalid), .bready(s_axi_bready),
      .araddr(s_axi_araddr), .arvalid(s_axi_arvalid), .arready(s_axi_arready), .rdata(s_axi_rdata),
      .rvalid(s_axi_rvalid), .rready(s_axi_rready), .wanted(wanted), .running(running_seen), .overflow(overflow_seen),
      .mode(mode), .stream(stream), .sensor(sensor), .period(period), .average(average), .coarse(coarse), .fine(fine),
      .waiting(waiting), .word(m_axis_tdata), .take(take)
  );
endmodule
