// Converts one sum a cycle, in three stages: draw, add, and saturate. conversion_decoder describes the controls.
module column_rounder #(
    parameter int ACCUMULATOR_BITS = 48,
    parameter int OUT_BITS = 16,
    parameter int MAX_DROP = 30,
    parameter int WIDE_BITS = 64,
    parameter int LFSR_BITS = 31,
    parameter logic [63:0] LFSR_TAPS = 64'h4100_0000
) (
    input logic clk,
    input logic reset,
    input logic enable,
    input logic [LFSR_BITS-1:0] seed,  // taken at reset

    input logic [5:0] spare_steps,
    input logic [5:0] noise_shift,
    input logic [MAX_DROP-1:0] noise_mask,
    input logic [MAX_DROP-1:0] below_half,
    input logic [MAX_DROP:0] odd_mask,
    input logic [6:0] word_shift,
    input logic [WIDE_BITS-1:0] sign_mask,
    input logic [OUT_BITS-1:0] max_word,
    input logic relu,

    input logic sum_valid,  // clear for padding, which draws nothing
    input logic signed [ACCUMULATOR_BITS-1:0] sum,
    output logic word_valid,
    output logic [OUT_BITS-1:0] word,  // sign-extended
    output logic saturated
);
  localparam int TOTAL_BITS = WIDE_BITS - (OUT_BITS - 1);  // has a guard bit, so the addition cannot wrap

  logic [MAX_DROP-1:0] upcoming;
  leap_lfsr #(
      .BITS(LFSR_BITS),
      .TAPS(LFSR_TAPS),
      .MAX_STEPS(MAX_DROP)
  ) lfsr (
      .clk,
      .load(reset),
      .seed,
      .leap(enable && sum_valid),
      .spare_steps,
      .upcoming
  );

  logic signed [TOTAL_BITS-1:0] extended, augend, total;
  logic [MAX_DROP-1:0] addend;
  logic carry, addend_valid, total_valid;
  assign extended = TOTAL_BITS'(sum);

  // Pattern detect, as in a DSP48E1: the result fits if the bits above it are all zeros or all ones. The zeros below
  // the total make a left shift a shorter right shift.
  logic signed [WIDE_BITS-1:0] wide;
  logic negative, fits, rectified;
  assign wide = {total, (OUT_BITS - 1)'(0)};
  assign negative = total[TOTAL_BITS-1];
  assign fits = ((wide ^ {WIDE_BITS{negative}}) & sign_mask) == 0;
  assign rectified = relu && negative;

  always_ff @(posedge clk) begin
    if (enable) begin
      addend_valid <= sum_valid;
      augend <= extended;
      addend <= upcoming >> noise_shift & noise_mask | below_half;
      carry <= |(extended[MAX_DROP:0] & odd_mask);

      total_valid <= addend_valid;
      total <= augend + TOTAL_BITS'(addend) + TOTAL_BITS'(carry);

      word_valid <= total_valid;
      saturated <= !fits && !rectified;
      if (rectified) word <= '0;
      else if (fits) word <= OUT_BITS'(wide >>> word_shift);
      else word <= negative ? ~max_word : max_word;
    end
    if (reset) {addend_valid, total_valid, word_valid} <= '0;
  end
endmodule
