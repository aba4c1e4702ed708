// A queue of 32 words between unrelated clocks, in LUT RAM. Its pointers cross in Gray code, so no word can tear.
module sidelight_crossing (
    input  wire        write_clk,
    input  wire        write_reset,
    input  wire        write,
    input  wire [31:0] write_word,
    // For nine more words, which is the longest reading and one that is on its way.
    output reg         room,
    input  wire        read_clk,
    input  wire        read_reset,
    input  wire        read,
    output wire [31:0] read_word,
    output wire [ 5:0] waiting
);
  function [5:0] to_gray(input [5:0] number);
    to_gray = number ^ (number >> 1);
  endfunction

  function [5:0] from_gray(input [5:0] code);
    from_gray = {code[5], ^code[5:4], ^code[5:3], ^code[5:2], ^code[5:1], ^code};
  endfunction

  (* ram_style = "distributed" *) reg [31:0] words[0:31];
  reg [5:0] written, written_gray, taken, taken_gray;
  wire [5:0] written_seen, taken_seen;
  wire [5:0] used = written - from_gray(taken_seen);

  sidelight_sync #(6) to_reader (.clk(read_clk), .reset(read_reset), .in(written_gray), .out(written_seen));
  sidelight_sync #(6) to_writer (.clk(write_clk), .reset(write_reset), .in(taken_gray), .out(taken_seen));

  always @(posedge write_clk) if (write) words[written[4:0]] <= write_word;

  always @(posedge write_clk or posedge write_reset)
    if (write_reset) {written, written_gray, room} <= 0;
    else begin
      if (write) {written, written_gray} <= {written + 6'd1, to_gray(written + 6'd1)};
      room <= used < 24;
    end

  always @(posedge read_clk or posedge read_reset)
    if (read_reset) {taken, taken_gray} <= 0;
    else if (read) {taken, taken_gray} <= {taken + 6'd1, to_gray(taken + 6'd1)};

  assign read_word = words[taken[4:0]];
  assign waiting   = from_gray(written_seen) - taken;
endmodule
