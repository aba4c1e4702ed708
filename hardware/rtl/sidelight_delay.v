// Delays a signal by 1 to 2^SELECT_BITS steps of LUTS_PER_STEP LUTs.
//
// Each step starts with a LUT that takes either the step before it or, if it is the selected one, the signal itself. So
// the line needs no multiplexer after it.
module sidelight_delay #(
    parameter SELECT_BITS   = 4,
    parameter LUTS_PER_STEP = 1
) (
    input  wire                   in,
    input  wire [SELECT_BITS-1:0] select,
    output wire                   out
);
  localparam STEPS = 1 << SELECT_BITS;

  wire [3:0] wide_select;
  wire after_step[0:STEPS];
  assign after_step[STEPS] = 1'b0;
  assign out = after_step[0];

  genvar i, j;
  generate
    for (i = 0; i < 4; i = i + 1) begin : widen
      assign wide_select[i] = i < SELECT_BITS && select[i%SELECT_BITS];
    end
    for (i = 0; i < STEPS; i = i + 1) begin : step
      // 0xC passes I1 and 0xA passes I0.
      localparam [63:0] TABLE = {16{4'hC}} ^ (64'h6 << 4 * i);
      wire after_lut[0:LUTS_PER_STEP-1];
      (* keep, dont_touch = "true" *)
      LUT6 #(.INIT(TABLE)) entry (
          .O(after_lut[0]), .I0(in), .I1(after_step[i+1]),
          .I2(wide_select[0]), .I3(wide_select[1]), .I4(wide_select[2]), .I5(wide_select[3])
      );
      for (j = 1; j < LUTS_PER_STEP; j = j + 1) begin : pad
        (* keep, dont_touch = "true" *)
        LUT1 #(.INIT(2'b10)) buffer (.O(after_lut[j]), .I0(after_lut[j-1]));
      end
      assign after_step[i] = after_lut[LUTS_PER_STEP-1];
    end
  endgenerate
endmodule
