// A cell and a rounder, each beside Yosys's model of the DSP48E1 set up to do the same job.
module beside_dsp48e1 (
    input logic clk,
    input logic reset,

    input logic [24:0] a,
    input logic [17:0] b,
    input logic first,
    output logic [47:0] cell_sum,  // two cycles after the DSP's: it has passed `result` and the chain
    output logic [47:0] dsp_sum,

    input logic [1:0] format,  // selects from DROP_BITS and WORD_BITS
    output logic signed [6:0] drop_bits,
    output logic [4:0] word_bits,
    input logic [1:0] mode,
    input logic [30:0] seed,
    input logic sum_valid,
    input logic [47:0] sum,
    output logic [23:0] rounder_word,
    output logic rounder_saturated,
    input logic [47:0] dsp_addend,
    output logic [47:0] dsp_total,
    output logic dsp_fits
);
  // The model's mask is a parameter, so each format has a DSP of its own.
  localparam int DROP_BITS[4] = '{14, 1, 23, 30};
  localparam int WORD_BITS[4] = '{16, 8, 24, 2};

  logic [48:0] tagged_sum;
  assign cell_sum = tagged_sum[47:0];
  /* verilator lint_off PINMISSING */
  // Every step is also a last one, so every running sum comes out.
  macc_cell #(
      .A_BITS(25),
      .B_BITS(18)
  ) macc (
      .clk,
      .reset,
      .enable(1'b1),
      .a_in({1'b1, a}),
      .b_in({1'b1, b}),
      .step_in({1'b1, first, 1'b1}),
      .chain_load(1'b1),
      .chain_in('0),
      .chain_out(tagged_sum)
  );

  // P = A B + (first ? 0 : P)
  DSP48E1 #(
      .MREG(0)
  ) macc_dsp (
      .CLK(clk),
      .A(30'($signed(a))),
      .B(b),
      .OPMODE({1'b0, !first, 5'b0_01_01}),
      .ALUMODE('0),
      .INMODE('0),
      .CARRYINSEL('0),
      .CARRYIN('0),
      .CEA2('1),
      .CEB2('1),
      .CECTRL('1),
      .CEP('1),
      .P(dsp_sum)
  );

  // P = C + A:B, with the bits from the word's sign upward matched against all zeros and all ones.
  logic [47:0] totals[4];
  logic [3:0] all_zeros, all_ones;
  for (genvar i = 0; i < 4; i++) begin : formats
    DSP48E1 #(
        .USE_MULT("NONE"),
        .USE_PATTERN_DETECT("PATDET"),
        .MASK((48'd1 << (DROP_BITS[i] + WORD_BITS[i] - 1)) - 48'd1)
    ) rounder_dsp (
        .CLK(clk),
        .A(dsp_addend[47:18]),
        .B(dsp_addend[17:0]),
        .C(sum),
        .OPMODE(7'b011_00_11),
        .ALUMODE('0),
        .INMODE('0),
        .CARRYINSEL('0),
        .CARRYIN('0),
        .CEA2('1),
        .CEB2('1),
        .CEC('1),
        .CECTRL('1),
        .CEP('1),
        .P(totals[i]),
        .PATTERNDETECT(all_zeros[i]),
        .PATTERNBDETECT(all_ones[i])
    );
  end
  assign dsp_total = totals[format];
  assign dsp_fits  = all_zeros[format] || all_ones[format];
  assign drop_bits = 7'(DROP_BITS[format]);
  assign word_bits = 5'(WORD_BITS[format]);

  logic [5:0] spare_steps, noise_shift;
  logic [29:0] noise_mask, below_half;
  logic [30:0] odd_mask;
  logic [6:0] word_shift;
  logic [71:0] sign_mask;
  logic [23:0] max_word;
  conversion_decoder #(
      .OUT_BITS (24),
      .WIDE_BITS(72)
  ) decoder (
      .random_bits('0),
      .*
  );
  column_rounder #(
      .OUT_BITS (24),
      .WIDE_BITS(72)
  ) rounder (
      .enable(1'b1),
      .relu(1'b0),
      .word_valid(),
      .word(rounder_word),
      .saturated(rounder_saturated),
      .*
  );
endmodule
