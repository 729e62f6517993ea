#pragma once

#include "model/arith/exact_gemm.h"
#include "model/array/array_unit.h"
#include "model/link/stream.h"

namespace fxsim {

// Says that the last operands of a burst's tiles have entered the array.
struct SumBurst {
  const OperandPass* operands = nullptr;
  const Sums* sums = nullptr;  // of the whole pass; null without values
  Range rows;
  Range cols;
};

// The R x C multiply-accumulate cells and the parked sums, a pass at a time. The sums of a pass are computed in one
// call, and released burst by burst as the tiles take their turns.
//
// Row r enters r cycles late and column c, c cycles late, so A[r][k] meets B[k][c] in cell (r, c) at cycle k + r + c.
// A tile follows the one before after K cycles, or after R if that is more: the drain chain needs that long.
class MaccArray : public sc_core::sc_module {
 public:
  MaccArray(const sc_core::sc_module_name& name, Context& context);

  StreamIn<OperandPass> in;
  StreamOut<SumBurst> out{"out"};
  sc_core::sc_in<bool> blocked{"blocked"};  // the output FIFOs cannot drain

 private:
  void receive(const OperandPass& operands);
  void issue(int64_t tiles, int64_t depth, int64_t gap_cycles);

  Context& context_;
  const ArrayConfig& array_;
  ExactGemm gemm_;
  sc_core::sc_time next_tile_at_;
};

}  // namespace fxsim
