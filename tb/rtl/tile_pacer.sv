// Decides when a step may enter the array.
//
// A drain chain takes ROWS cycles to empty, so tiles end at least ROWS cycles apart. Without overlap, a tile also waits
// until the one before has left the far corner.
module tile_pacer #(
    parameter int ROWS = 28,
    parameter int COLS = 28
) (
    input logic clk,
    input logic reset,
    input logic enable,
    input logic overlap_tiles,
    input logic in_valid,
    input logic in_last,
    output logic in_ready,
    output logic [2:0] step  // {valid, first, last}
);
  localparam int COUNT_BITS = $clog2(ROWS + COLS);

  logic first;
  logic [COUNT_BITS-1:0] wait_cycles;
  assign in_ready = wait_cycles == 0 || overlap_tiles && !in_last;
  assign step = {in_valid && in_ready, first, in_last};

  always_ff @(posedge clk) begin
    if (enable) begin
      if (wait_cycles != 0) wait_cycles <= wait_cycles - 1'b1;
      if (in_valid && in_ready) begin
        first <= in_last;
        if (in_last) wait_cycles <= overlap_tiles ? COUNT_BITS'(ROWS - 1) : COUNT_BITS'(ROWS + COLS - 2);
      end
    end
    if (reset) begin
      first <= 1'b1;
      wait_cycles <= '0;
    end
  end
endmodule
