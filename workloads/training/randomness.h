// The random choices of a run that are not roundings. They are the same in every number system and on every machine.
#pragma once

#include <cstdint>
#include <vector>

#include "workloads/network/workload.h"

namespace fxsim {

// The workload's given weights, or else normal ones with biases of 0.
Parameters<float> initial_parameters(const Workload& workload, uint64_t seed);

// The order in which an epoch takes `count` samples.
std::vector<int32_t> shuffled_samples(int64_t count, uint64_t seed, int epoch);

// The natural logarithm from IEEE arithmetic alone, whose last bit, unlike libm's, is the same everywhere.
double portable_log(double x);

}  // namespace fxsim
