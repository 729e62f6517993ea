// A Fibonacci LFSR that takes up to MAX_STEPS steps in one cycle. A step shifts the state up and puts the XOR of the
// taps in the lowest bit.
module leap_lfsr #(
    parameter int BITS = 31,
    parameter logic [63:0] TAPS = 64'h4100_0000,  // bit t-1 is set for tap t
    parameter int MAX_STEPS = 30
) (
    input logic clk,
    input logic load,
    input logic [BITS-1:0] seed,
    input logic leap,
    input logic [5:0] spare_steps,  // a leap is MAX_STEPS - spare_steps steps
    output logic [MAX_STEPS-1:0] upcoming  // the new bits of the next steps, the first one most significant
);
  logic [BITS-1:0] state;

  // The state, followed by the bits that will enter it. Every later state is a window on this.
  logic [BITS+MAX_STEPS-1:0] stream;
  always_comb begin
    stream = {state, MAX_STEPS'(0)};
    for (int i = MAX_STEPS - 1; i >= 0; i--) stream[i] = ^(stream[i+1+:BITS] & TAPS[BITS-1:0]);
  end
  assign upcoming = stream[MAX_STEPS-1:0];

  always_ff @(posedge clk) begin
    if (load) state <= seed;
    else if (leap) state <= BITS'(stream >> spare_steps);
  end
endmodule
