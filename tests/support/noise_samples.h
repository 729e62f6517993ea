#pragma once

#include <random>

#include "workloads/data/dataset.h"
#include "workloads/network/workload.h"

namespace fxsim {

// Random pixels with random labels, the same on every machine.
inline Samples noise_samples(const Workload& workload, int count) {
  std::mt19937 random(count);
  Samples samples;
  samples.shape = workload.input;
  samples.bytes.resize(count * workload.input.size());
  samples.labels.resize(count);
  for (uint8_t& pixel : samples.bytes) pixel = static_cast<uint8_t>(random());
  for (int32_t& label : samples.labels) label = static_cast<int32_t>(random() % workload.classes());
  return samples;
}

}  // namespace fxsim
