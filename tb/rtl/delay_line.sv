// Skews one row or column. Without a reset, it maps to shift-register LUTs.
module delay_line #(
    parameter int BITS   = 1,
    parameter int CYCLES = 1
) (
    input logic clk,
    input logic enable,
    input logic [BITS-1:0] in,
    output logic [BITS-1:0] out
);
  logic [CYCLES*BITS-1:0] stages;
  logic [(CYCLES+1)*BITS-1:0] line;
  assign line = {stages, in};
  assign out  = line[CYCLES*BITS+:BITS];

  always_ff @(posedge clk) if (enable) stages <= line[CYCLES*BITS-1:0];
endmodule
