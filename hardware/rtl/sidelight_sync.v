// Brings signals into a clock's domain. Only one of them may change at a time.
module sidelight_sync #(
    parameter WIDTH = 1
) (
    input  wire             clk,
    input  wire             reset,
    input  wire [WIDTH-1:0] in,
    (* async_reg = "true" *)
    output reg  [WIDTH-1:0] out
);
  (* async_reg = "true" *) reg [WIDTH-1:0] unsettled;

  always @(posedge clk or posedge reset)
    if (reset) {out, unsettled} <= 0;
    else {out, unsettled} <= {unsettled, in};
endmodule
