// The Xilinx cells that the sensor uses, with delays that follow the supply. The test says what each delay is.
`timescale 1ps / 1fs

package supply;
  import "DPI-C" function int cell_number(input string path);
  // In picoseconds, at the present voltage. Negative while the lines are switched off, which makes long runs quick.
  import "DPI-C" function real cell_delay(input int number, input int pin);
  // What a CARRY4 shows while they are off; negative otherwise.
  import "DPI-C" function int forced_taps(input int number);
endpackage

module LUT1 #(parameter [1:0] INIT = 0) (output O, input I0);
  assign O = INIT[I0];
endmodule

// It carries the whole delay of its step.
module LUT6 #(parameter [63:0] INIT = 0) (output reg O, input I0, I1, I2, I3, I4, I5);
  int number = supply::cell_number($sformatf("%m"));
  wire value = INIT[{I5, I4, I3, I2, I1, I0}];
  real delay;
  always @(value) begin
    delay = supply::cell_delay(number, 0);
    if (delay >= 0) O <= #(delay) value;
  end
endmodule

module CARRY4 (output [3:0] CO, O, input CI, CYINIT, input [3:0] DI, S);
  int number = supply::cell_number($sformatf("%m"));
  wire in = CI | CYINIT;
  reg tap0, tap1, tap2, tap3;
  int forced = -1;
  always @(in) begin
    tap0 <= #(supply::cell_delay(number, 0)) in & S[0] | DI[0] & ~S[0];
    tap1 <= #(supply::cell_delay(number, 1)) in & S[1] | DI[1] & ~S[1];
    tap2 <= #(supply::cell_delay(number, 2)) in & S[2] | DI[2] & ~S[2];
    tap3 <= #(supply::cell_delay(number, 3)) in & S[3] | DI[3] & ~S[3];
  end
  always @(negedge sidelight_tdc.sample_clk) forced <= supply::forced_taps(number);
  assign CO = forced < 0 ? {tap3, tap2, tap1, tap0} : forced[3:0];
  assign O = 0;
endmodule
