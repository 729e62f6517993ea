#pragma once

#include "tests/fuzz/fuzz.h"
#include "workloads/import/imported_network.h"
#include "workloads/network/layer_list.h"

namespace fxsim {

inline void check_imported(const ImportedNetwork& network) {
  for (size_t i = 0; network.weights && i < network.layers.size(); ++i) {
    const Layer& layer = network.layers[i];
    const int64_t count = layer.has_weights() ? layer.fan_in() * layer.output.channels : 0;
    require(std::ssize(network.weights->at(i).weights) == count, "the weights fit their layer");
  }
  const std::vector<Layer> again = read_layers(write_layers(network.layers), {}, network.input);
  for (size_t i = 0; i < again.size(); ++i) {
    const Layer& layer = network.layers[i];
    require(again[i].name == layer.name && again[i].sources == layer.sources && again[i].output == layer.output,
            "a layer list gives the same layers");
  }
}

}  // namespace fxsim
