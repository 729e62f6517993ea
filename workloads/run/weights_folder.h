// Trained parameters as .npy files of real numbers, in PyTorch's shapes: LAYER.weight.npy and LAYER.bias.npy.
#pragma once

#include <filesystem>

#include "workloads/network/workload.h"

namespace fxsim {

struct SavedWeights {
  Parameters<float> parameters;
  // Where training stood, from about.json if that is there. They choose the formats and the random streams, so that
  // evaluating again gives the same error.
  std::optional<int> epoch;
  int64_t steps = 0;
};

void write_weights(const std::filesystem::path& folder, const Workload& workload, const SavedWeights& weights);

// `folder` may also be that of the run. Throws InputError for a missing file or a wrong shape.
SavedWeights read_weights(const std::filesystem::path& folder, const Workload& workload);

}  // namespace fxsim
