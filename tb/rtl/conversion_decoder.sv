// Turns a GEMM's conversion into the masks and shifts that all column rounders share.
module conversion_decoder #(
    parameter int OUT_BITS = 16,
    parameter int MAX_DROP = 30,
    parameter int WIDE_BITS = 64  // of a rounded sum with OUT_BITS - 1 zeros below it
) (
    input logic [1:0] mode,  // 0 stochastic, 1 nearest, 2 nearest-even, 3 truncate
    input logic signed [6:0] drop_bits,  // from 1 - OUT_BITS to MAX_DROP; a negative count shifts left
    input logic [5:0] random_bits,  // 0: as many as are dropped
    input logic [4:0] word_bits,  // of a result, from 2 to OUT_BITS

    output logic [5:0] spare_steps,  // MAX_DROP less the bits of a draw
    output logic [5:0] noise_shift,  // brings a draw's first bit to the highest dropped bit
    output logic [MAX_DROP-1:0] noise_mask,  // the dropped bits that take noise
    output logic [MAX_DROP-1:0] below_half,  // what the two nearest modes add
    output logic [MAX_DROP:0] odd_mask,  // under nearest-even, the lowest bit that is kept
    output logic [6:0] word_shift,
    output logic [WIDE_BITS-1:0] sign_mask,  // the bits that all equal the sign if the result fits its word
    output logic [OUT_BITS-1:0] max_word
);
  localparam logic [1:0] STOCHASTIC = 0, NEAREST = 1, NEAREST_EVEN = 2;

  logic [5:0] dropped, drawn;
  assign dropped = drop_bits[6] ? '0 : drop_bits[5:0];
  assign drawn = mode != STOCHASTIC ? '0 : random_bits != 0 && random_bits < dropped ? random_bits : dropped;

  logic [MAX_DROP-1:0] dropped_mask;
  assign dropped_mask = ~({MAX_DROP{1'b1}} << dropped);

  assign spare_steps = 6'(MAX_DROP) - drawn;
  assign noise_shift = 6'(MAX_DROP) - dropped;
  assign noise_mask = dropped_mask & ~(dropped_mask >> drawn);
  assign below_half = mode == NEAREST || mode == NEAREST_EVEN ? dropped_mask >> 1 : '0;
  assign odd_mask = {MAX_DROP'(0), mode == NEAREST_EVEN && dropped != 0} << dropped;

  logic [4:0] magnitude_bits;
  assign magnitude_bits = word_bits - 5'd1;
  assign word_shift = drop_bits + 7'(OUT_BITS - 1);
  assign sign_mask = {WIDE_BITS{1'b1}} << (word_shift + 7'(magnitude_bits));
  assign max_word = ~({OUT_BITS{1'b1}} << magnitude_bits);
endmodule
