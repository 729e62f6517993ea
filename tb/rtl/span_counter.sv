// Counts the enabled cycles from the first `opens` to the latest `closes`, both included.
module span_counter #(
    parameter int BITS = 48
) (
    input logic clk,
    input logic clear,
    input logic enable,
    input logic opens,
    input logic closes,
    output logic [BITS-1:0] cycles
);
  logic open;
  logic [BITS-1:0] elapsed, with_this_cycle;
  assign with_this_cycle = elapsed + 1'b1;

  always_ff @(posedge clk) begin
    if (clear) begin
      open <= 1'b0;
      elapsed <= '0;
      cycles <= '0;
    end else if (enable && (open || opens)) begin
      open <= 1'b1;
      elapsed <= with_this_cycle;
      if (closes) cycles <= with_this_cycle;
    end
  end
endmodule
