// Between parameters as real numbers and as an engine's state.
#pragma once

#include <string>

#include "workloads/network/workload.h"

namespace fxsim {

// The nearest words of that epoch's formats or, in floating point, the bit patterns.
Parameters<int32_t> to_words(const Parameters<float>& reals, const Workload& workload, int epoch);
// Exact: a float holds any word of up to 24 bits.
Parameters<float> to_reals(const Parameters<int32_t>& words, const Workload& workload, int epoch);

// Of the words as little-endian int32, layer by layer, weights and then bias.
std::string parameters_sha256(const Parameters<int32_t>& words);

}  // namespace fxsim
