#pragma once

#include <optional>
#include <string>
#include <vector>

#include "workloads/network/workload.h"

namespace fxsim {

// What a reader makes of another tool's network file.
struct ImportedNetwork {
  MapShape input;
  std::vector<Layer> layers;
  std::optional<int> batch;                  // replaces the default
  std::optional<Parameters<float>> weights;  // only of a network that can be trained
  std::string weights_fault;                 // why they could not be read; an estimate does without them
  std::string sha256;                        // of the file, followed by the bytes read from files that it names
  std::vector<std::string> notes;            // what the file says and the layers do not
};

}  // namespace fxsim
