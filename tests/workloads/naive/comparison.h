// Trains through the model and with the naive trainer, side by side.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace fxsim::naive {

struct Trial {
  std::string workload;  // a built-in one
  std::vector<std::string> workload_sets;
  std::vector<std::string> board_sets = {};
  int threads = 1;
  uint64_t seed = 1;
  bool real_pixels = false;  // of either sign, in place of bytes
};

// Takes three steps of each trial: a full batch and a smaller one in epoch 1, an evaluation, and a full batch in epoch
// 2. Any word that differs fails the test. Returns the share of the trials in whose last step every layer's weight
// gradient had a word other than 0. SystemC elaborates once, so a process can call this once.
double compare_with_model(const std::vector<Trial>& trials);

}  // namespace fxsim::naive
