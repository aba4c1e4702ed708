// A queue of 2^BITS words in block RAM, which rides out a host that is busy for a while.
module sidelight_buffer #(
    parameter BITS = 15
) (
    input  wire          clk,
    input  wire          reset,
    input  wire          in_valid,
    output wire          in_ready,
    input  wire [  31:0] in_word,
    output reg           out_valid,
    input  wire          out_ready,
    output reg  [  31:0] out_word,
    // If a word is offered, so many more follow it without a pause.
    output wire [BITS:0] behind
);
  (* ram_style = "block" *) reg [31:0] words[0:(1<<BITS)-1];
  reg [BITS:0] written, taken;
  wire write = in_valid && in_ready;
  wire advance = !out_valid || out_ready;

  assign behind   = written - taken;
  assign in_ready = !behind[BITS];

  always @(posedge clk) begin
    if (write) words[written[BITS-1:0]] <= in_word;
    if (advance) out_word <= words[taken[BITS-1:0]];
  end

  always @(posedge clk or posedge reset)
    if (reset) {written, taken, out_valid} <= 0;
    else begin
      if (write) written <= written + 1;
      if (advance) out_valid <= behind != 0;
      if (advance && behind != 0) taken <= taken + 1;
    end
endmodule
