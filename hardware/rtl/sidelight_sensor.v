// One time-to-digital converter. The clock runs down a coarse line, a fine line and a carry chain, and its next edge
// samples how far it came. Lower voltage makes everything slower, and the count lower.
module sidelight_sensor #(
    parameter TAPS       = 32,
    parameter COUNT_BITS = 6
) (
    input  wire                  clk,
    input  wire                  hold,
    input  wire [           1:0] coarse,
    input  wire [           3:0] fine,
    (* async_reg = "true" *)
    output reg  [      TAPS-1:0] taps,
    // Of the taps two clocks ago. Taps flip out of order, so ones are counted and no edge is looked for.
    output reg  [COUNT_BITS-1:0] count
);
  localparam GROUPS = (TAPS + 5) / 6;

  wire after_coarse, after_fine;
  wire [TAPS-1:0] reached;
  sidelight_delay #(.SELECT_BITS(2), .LUTS_PER_STEP(4)) coarse_line (.in(clk), .select(coarse), .out(after_coarse));
  sidelight_delay #(.SELECT_BITS(4), .LUTS_PER_STEP(1)) fine_line (.in(after_coarse), .select(fine), .out(after_fine));

  genvar i;
  generate
    for (i = 0; i < TAPS / 4; i = i + 1) begin : chain
      wire [3:0] unused_sums;
      (* keep, dont_touch = "true" *)
      CARRY4 carry (
          .CO(reached[4*i+:4]), .O(unused_sums), .DI(4'h0), .S(4'hF),
          .CYINIT(i == 0 ? after_fine : 1'b0), .CI(i == 0 ? 1'b0 : reached[(4*i+TAPS-1)%TAPS])
      );
    end
  endgenerate

  // One bit of the number of ones among six, as a LUT's table.
  function [63:0] ones_table(input [1:0] bit_number);
    integer pattern, place;
    reg [3:0] ones;
    for (pattern = 0; pattern < 64; pattern = pattern + 1) begin
      ones = 0;
      for (place = 0; place < 6; place = place + 1) ones = ones + {3'b0, pattern[place]};
      ones_table[pattern] = ones[bit_number];
    end
  endfunction
  localparam [63:0] ONES = ones_table(0), TWOS = ones_table(1), FOURS = ones_table(2);

  // The taps are often metastable. Only one LUT lies between them and the next flip-flops, which leaves them most of
  // the clock to settle.
  reg [6*GROUPS-1:0] padded;
  reg [3*GROUPS-1:0] groups;
  reg [COUNT_BITS-1:0] total;
  integer g;
  always @* begin
    padded = 0;
    padded[TAPS-1:0] = taps;
    total = 0;
    for (g = 0; g < GROUPS; g = g + 1) total = total + {{COUNT_BITS - 3{1'b0}}, groups[3*g+:3]};
  end

  integer n;
  always @(posedge clk)
    if (!hold) begin
      taps <= reached;
      for (n = 0; n < GROUPS; n = n + 1)
        groups[3*n+:3] <= {FOURS[padded[6*n+:6]], TWOS[padded[6*n+:6]], ONES[padded[6*n+:6]]};
      count <= total;
    end
endmodule
