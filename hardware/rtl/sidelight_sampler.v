`include "sidelight_registers.vh"

// Turns the sensors' counts into words at a steady pace, all in the sample clock's domain. Its settings come from the
// other domain, and change only while it is stopped.
module sidelight_sampler #(
    parameter SENSORS    = 8,
    parameter TAPS       = 32,
    parameter COUNT_BITS = 6
) (
    input  wire                          clk,
    input  wire                          reset,
    input  wire                          running,
    input  wire [                   1:0] mode,
    input  wire [                   4:0] sensor,
    input  wire [                  15:0] period,
    input  wire [                   7:0] average,
    input  wire                          trigger,
    input  wire [      SENSORS*TAPS-1:0] taps,
    input  wire [SENSORS*COUNT_BITS-1:0] counts,
    // Keeps the sensors still while a reading of several words leaves.
    output reg                           hold,
    // For all the words of a reading.
    input  wire                          room,
    output wire                          write,
    output reg  [                  31:0] word,
    output reg                           overflow
);
  localparam SUM_BITS = $clog2(SENSORS * TAPS + 1);
  localparam COUNT_WORDS = (SENSORS + 3) / 4, RAW_WORDS = (TAPS + 31) / 32;
  localparam LAST_COUNT_WORD = COUNT_WORDS - 1, LAST_RAW_WORD = RAW_WORDS - 1;
  localparam [2:0] PART_MASK = (1 << $clog2(COUNT_WORDS > RAW_WORDS ? COUNT_WORDS : RAW_WORDS)) - 1;
  localparam [4:0] SENSOR_MASK = (1 << $clog2(SENSORS)) - 1;

  reg [SUM_BITS-1:0] all_counts, sum;
  integer i;
  always @* begin
    all_counts = 0;
    for (i = 0; i < SENSORS; i = i + 1)
      all_counts = all_counts + {{SUM_BITS - COUNT_BITS{1'b0}}, counts[COUNT_BITS*i+:COUNT_BITS]};
  end

  reg [15:0] phase, total;
  reg [13:0] inference;
  reg [23:0] lost;
  reg [2:0] part;
  reg first, due, adding, saturated, busy, trigger_before, was_running;
  wire summing = mode == `SL_MODE_SUM;
  wire last = phase == period;
  wire [16:0] next_total = {1'b0, first ? 16'd0 : total} + {{17 - SUM_BITS{1'b0}}, sum};
  wire [24:0] next_lost = {1'b0, lost} + 1;
  reg any_lost;
  // A gap's word must come first, so a reading that falls due before it is lost too.
  wire accept = due && room && !any_lost && !hold;
  wire report_gap = any_lost && room && !due;
  wire last_part = part == (mode == `SL_MODE_RAW ? LAST_RAW_WORD[2:0] : LAST_COUNT_WORD[2:0]);
  assign write = summing ? accept || report_gap : hold;

  always @(posedge clk) begin
    sum <= all_counts;
    phase <= !running || last ? 16'd0 : phase + 1;
    first <= !running || last;
    adding <= !running || last || (adding && phase[7:0] != average);
    if (adding) begin
      total <= next_total[15:0];
      saturated <= next_total[16] || (saturated && !first);
    end
    busy <= trigger || (busy && !first);
    trigger_before <= running && trigger;
    if (!running) inference <= 0;
    else if (trigger && !trigger_before) inference <= inference + 1;
    if (!any_lost) lost <= 1;
    else if (due && !next_lost[24]) lost <= next_lost[23:0];
    part <= hold ? (part + 1) & PART_MASK : 3'd0;
  end

  always @(posedge clk or posedge reset)
    if (reset) {due, hold, any_lost, overflow, was_running} <= 0;
    else begin
      due <= running && last;
      hold <= hold ? !last_part : accept && !summing;
      any_lost <= running && summing && (any_lost ? !report_gap : due && !accept);
      overflow <= (due && !accept) || (overflow && (was_running || !running));
      was_running <= running;
    end

  reg [32*COUNT_WORDS-1:0] count_bytes;
  reg [32*RAW_WORDS-1:0] own_taps;
  wire [31:0] raw_part = RAW_WORDS > 1 ? {29'd0, part} : 0;
  integer j;
  always @* begin
    count_bytes = 0;
    own_taps = 0;
    for (j = 0; j < SENSORS; j = j + 1) begin
      count_bytes[8*j+:COUNT_BITS] = counts[COUNT_BITS*j+:COUNT_BITS];
      if ((sensor & SENSOR_MASK) == j[4:0]) own_taps[TAPS-1:0] = taps[TAPS*j+:TAPS];
    end
    word = 0;
    if (mode == `SL_MODE_RAW) word = own_taps[32*raw_part+:32];
    else if (!summing) word = count_bytes[32*part+:32];
    else if (any_lost) begin
      word[`SL_GAP_LOST] = lost;
      word[`SL_GAP_MARK] = 1'b1;
    end else begin
      word[`SL_READING_SUM] = total | {16{saturated}};
      word[`SL_READING_BUSY] = busy;
      word[`SL_READING_INFERENCE] = inference;
    end
  end
endmodule
