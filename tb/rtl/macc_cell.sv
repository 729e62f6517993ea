// One cell of the array. The operand registers, multiplier and accumulator are one DSP48E1; the rest is fabric.
//
//                 b_in
//                  |                                  chain_out (toward row 0)
//   a_in --> [a] --+-- x --> + --> [sum] --> [result] --> [chain]
//             |   [b]        ^-------'                       ^
//           a_out  b_out                                  chain_in
//
// A sum moves to `result` the cycle after its last product, so the next tile can follow without a gap.
module macc_cell #(
    parameter int A_BITS = 16,
    parameter int B_BITS = 16,
    parameter int ACCUMULATOR_BITS = 48
) (
    input logic clk,
    input logic reset,
    input logic enable,

    // The top bit of an operand or a sum is its tag: set if it is real, clear if it is padding.
    input  logic [A_BITS:0] a_in,
    output logic [A_BITS:0] a_out,
    input  logic [B_BITS:0] b_in,
    output logic [B_BITS:0] b_out,

    // {valid, first, last}: whether the operands are a step of a tile, and which. It travels with A.
    input  logic [2:0] step_in,
    output logic [2:0] step_out,

    output logic result_fresh,  // `result` took a sum at the last edge
    input logic chain_load,
    input logic [ACCUMULATOR_BITS:0] chain_in,
    output logic [ACCUMULATOR_BITS:0] chain_out
);
  logic valid, first, last;
  assign {valid, first, last} = step_out;

  logic signed [ACCUMULATOR_BITS-1:0] product, carried, sum;
  logic sum_real, sum_complete;
  logic [ACCUMULATOR_BITS:0] result;
  assign product = ACCUMULATOR_BITS'($signed(a_out[A_BITS-1:0]) * $signed(b_out[B_BITS-1:0]));
  assign carried = first ? '0 : sum;

  always_ff @(posedge clk) begin
    if (enable) begin
      a_out <= a_in;
      b_out <= b_in;
      step_out <= step_in;
      if (valid) begin
        sum <= carried + product;  // wraps
        sum_real <= a_out[A_BITS] && b_out[B_BITS];
      end
      sum_complete <= valid && last;
      if (sum_complete) result <= {sum_real, sum};
      result_fresh <= sum_complete;
      chain_out <= chain_load ? result : chain_in;
    end
    if (reset) begin
      step_out <= '0;
      sum_complete <= 1'b0;
      result_fresh <= 1'b0;
      chain_out[ACCUMULATOR_BITS] <= 1'b0;
    end
  end
endmodule
