#pragma once

#include "model/array/array_unit.h"
#include "model/link/stream.h"

namespace fxsim {

// The FIFOs on the array's left and top edges, a pass at a time. They fill as fast as they drain, so all that shows
// of them is the time that a GEMM's first words take to get through.
class EdgeFifos : public sc_core::sc_module {
 public:
  EdgeFifos(const sc_core::sc_module_name& name, const Context& context)
      : sc_module(name), in("in", [this, &context](const OperandPass& operands) {
          if (operands.pass.starts_gemm) context.wait_cycles(kLatencyCycles);
          out.send(operands);
        }) {}

  StreamIn<OperandPass> in;
  StreamOut<OperandPass> out{"out"};

 private:
  static constexpr int kLatencyCycles = 2;  // assumed: one to write a word and one to read it
};

}  // namespace fxsim
