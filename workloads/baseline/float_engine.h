#pragma once

#include <memory>

#include "workloads/training/engine.h"

namespace fxsim {

// Trains in float32 or, with NumberSystem::kFloat16, with float32 sums and every tensor rounded to IEEE halves. The
// graph, the recipe and the initial weights are those of fixed point. The workload must be trainable, and outlive it.
//
// Its bits do not depend on `threads`, of which it uses at most 8. They do depend on the processor and on OpenBLAS's
// version, which decide the order of a product's sums.
std::unique_ptr<Engine> make_float_engine(const Workload& workload, uint64_t seed, int threads);

}  // namespace fxsim
