// The output-stationary array with its column rounders.
//
// A tile of depth K is K steps, each a column of A and a row of B. Row r enters r cycles late and column c enters c
// cycles late, so A[r][k] meets B[k][c] in cell (r, c) at cycle k + r + c. When a column's last row has finished, the
// column loads its drain chain, which shifts toward row 0 and gives the rounder one sum a cycle.
module macc_array #(
    parameter int ROWS = 28,
    parameter int COLS = 28,
    // The widest words. Narrower ones are sign-extended.
    parameter int A_BITS = 16,
    parameter int B_BITS = 16,
    parameter int OUT_BITS = 16,
    parameter int ACCUMULATOR_BITS = 48,
    parameter int LFSR_BITS = 31,
    parameter logic [63:0] LFSR_TAPS = 64'h4100_0000  // bit t-1 is set for tap t: 31 and 25
) (
    input logic clk,
    input logic reset,  // synchronous; one cycle is enough
    input logic [COLS*LFSR_BITS-1:0] seeds,  // taken at reset
    input logic stall,  // nothing enters, moves or leaves in this cycle

    // Steady from a GEMM's first step to its last result; see conversion_decoder.
    input logic overlap_tiles,
    input logic [1:0] mode,
    input logic signed [6:0] drop_bits,
    input logic [5:0] random_bits,
    input logic [4:0] word_bits,
    input logic relu,

    // A step enters when in_valid and in_ready are set and stall is not.
    input logic in_valid,
    output logic in_ready,
    input logic in_last,  // of its tile
    input logic [ROWS*A_BITS-1:0] a,
    input logic [COLS*B_BITS-1:0] b,
    input logic [ROWS-1:0] row_real,  // clear for padding
    input logic [COLS-1:0] col_real,

    // Each column gives its real results, rows ascending. One leaves when out_valid is set and stall is not.
    output logic [COLS-1:0] out_valid,
    output logic [COLS*OUT_BITS-1:0] out_words,
    output logic [COLS-1:0] out_saturated,

    input logic clear_cycles,
    output logic [47:0] array_cycles  // from the first MAC since the clear to the latest, without stalls
);
  localparam int MAX_DROP = A_BITS + B_BITS - 2;
  localparam int TOTAL_BITS = (ACCUMULATOR_BITS > MAX_DROP ? ACCUMULATOR_BITS : MAX_DROP + 1) + 1;
  localparam int WIDE_BITS = TOTAL_BITS + OUT_BITS - 1;

  logic enable;
  assign enable = !stall;

  // What enters cell (r, c) from the left, from above, and (at r + 1) from below. What leaves the far edges is unused.
  /* verilator lint_off UNUSEDSIGNAL */
  wire [A_BITS:0] a_link[ROWS][COLS+1];
  wire [B_BITS:0] b_link[ROWS+1][COLS];
  wire [ACCUMULATOR_BITS:0] chain_link[ROWS+1][COLS];
  wire result_fresh[ROWS][COLS];
  /* verilator lint_on UNUSEDSIGNAL */

  // The pacer's step, then each cell's, row by row. A step runs down the first column, and from there to the right.
  wire [2:0] step_link[1+ROWS*COLS];

  tile_pacer #(
      .ROWS(ROWS),
      .COLS(COLS)
  ) pacer (
      .clk,
      .reset,
      .enable,
      .overlap_tiles,
      .in_valid,
      .in_last,
      .in_ready,
      .step(step_link[0])
  );

  assign a_link[0][0] = {row_real[0], a[0+:A_BITS]};
  for (genvar r = 1; r < ROWS; r++) begin : left_edge
    delay_line #(
        .BITS  (A_BITS + 1),
        .CYCLES(r)
    ) skew (
        .clk,
        .enable,
        .in ({row_real[r], a[r*A_BITS+:A_BITS]}),
        .out(a_link[r][0])
    );
  end

  assign b_link[0][0] = {col_real[0], b[0+:B_BITS]};
  for (genvar c = 1; c < COLS; c++) begin : top_edge
    delay_line #(
        .BITS  (B_BITS + 1),
        .CYCLES(c)
    ) skew (
        .clk,
        .enable,
        .in ({col_real[c], b[c*B_BITS+:B_BITS]}),
        .out(b_link[0][c])
    );
  end

  logic [5:0] spare_steps, noise_shift;
  logic [MAX_DROP-1:0] noise_mask, below_half;
  logic [MAX_DROP:0] odd_mask;
  logic [6:0] word_shift;
  logic [WIDE_BITS-1:0] sign_mask;
  logic [OUT_BITS-1:0] max_word;
  conversion_decoder #(
      .OUT_BITS (OUT_BITS),
      .MAX_DROP (MAX_DROP),
      .WIDE_BITS(WIDE_BITS)
  ) decoder (
      .*
  );

  for (genvar c = 0; c < COLS; c++) begin : column
    assign chain_link[ROWS][c] = '0;
    for (genvar r = 0; r < ROWS; r++) begin : row
      localparam int HERE = 1 + r * COLS + c;
      localparam int BEFORE = c == 0 && r > 0 ? HERE - COLS : HERE - 1;
      macc_cell #(
          .A_BITS(A_BITS),
          .B_BITS(B_BITS),
          .ACCUMULATOR_BITS(ACCUMULATOR_BITS)
      ) macc (
          .clk,
          .reset,
          .enable,
          .a_in(a_link[r][c]),
          .a_out(a_link[r][c+1]),
          .b_in(b_link[r][c]),
          .b_out(b_link[r+1][c]),
          .step_in(step_link[BEFORE]),
          .step_out(step_link[HERE]),
          .result_fresh(result_fresh[r][c]),
          .chain_load(result_fresh[ROWS-1][c]),
          .chain_in(chain_link[r+1][c]),
          .chain_out(chain_link[r][c])
      );
    end

    column_rounder #(
        .ACCUMULATOR_BITS(ACCUMULATOR_BITS),
        .OUT_BITS(OUT_BITS),
        .MAX_DROP(MAX_DROP),
        .WIDE_BITS(WIDE_BITS),
        .LFSR_BITS(LFSR_BITS),
        .LFSR_TAPS(LFSR_TAPS)
    ) rounder (
        .seed(seeds[c*LFSR_BITS+:LFSR_BITS]),
        .sum_valid(chain_link[0][c][ACCUMULATOR_BITS]),
        .sum(chain_link[0][c][ACCUMULATOR_BITS-1:0]),
        .word_valid(out_valid[c]),
        .word(out_words[c*OUT_BITS+:OUT_BITS]),
        .saturated(out_saturated[c]),
        .*
    );
  end

  // The near corner does the first MAC and the far corner the last.
  span_counter mac_span (
      .clk,
      .clear (reset || clear_cycles),
      .enable,
      .opens (step_link[1][2]),
      .closes(step_link[ROWS*COLS][2]),
      .cycles(array_cycles)
  );
endmodule
