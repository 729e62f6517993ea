#include "workloads/network/workload.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/error.h"

namespace fxsim {
namespace {

void apply_overrides(const FormatOverrides& overrides, Formats& formats) {
  formats.weights = overrides.weights.value_or(formats.weights);
  formats.activations = overrides.activations.value_or(formats.activations);
  formats.logits = overrides.logits.value_or(formats.logits);
  formats.errors = overrides.errors.value_or(formats.errors);
  formats.gradients = overrides.gradients.value_or(formats.gradients);
}

bool any_with_weights(const std::vector<Layer>& layers, size_t from) {
  return std::any_of(layers.begin() + from, layers.end(), [](const Layer& layer) { return layer.has_weights(); });
}

// Empty if nothing keeps the layer from running with values.
std::string_view obstacle_to_training(const Layer& layer, int index) {
  if (layer.type == LayerType::kBatchNorm) return "is a batch normalisation";
  if (layer.type == LayerType::kAdd || layer.type == LayerType::kConcat) return "joins branches";
  if (layer.groups != 1) return "is a grouped convolution";
  const int previous = index == 0 ? kNetworkInput : index - 1;
  if (layer.sources != std::vector{previous}) return "is not fed by the layer before it";
  return "";
}

}  // namespace

double learning_rate_at(const LearningRate& schedule, int epoch) {
  double rate = schedule.initial;
  for (int finished = 1; finished < epoch; ++finished) {
    rate *= schedule.epoch_factor;
    for (const int milestone : schedule.milestones) {
      if (milestone == finished) rate *= schedule.milestone_factor;
    }
  }
  return rate;
}

Formats formats_at(const Workload& workload, int epoch) {
  Formats formats = workload.formats;
  for (const FormatChange& change : workload.format_schedule) {
    if (change.from_epoch <= epoch) apply_overrides(change.formats, formats);
  }
  return formats;
}

Formats formats_at(const Workload& workload, int epoch, size_t layer) {
  Formats formats = formats_at(workload, epoch);
  const FormatOverrides& own = workload.layers.at(layer).formats;
  apply_overrides(own, formats);
  if (workload.layers[layer].has_weights() && !any_with_weights(workload.layers, layer + 1)) {
    formats.logits = own.logits.value_or(own.activations.value_or(formats.logits));
    formats.activations = formats.logits;
  }
  return formats;
}

bool is_trainable(const std::vector<Layer>& layers) {
  for (size_t i = 0; i < layers.size(); ++i) {
    if (!obstacle_to_training(layers[i], static_cast<int>(i)).empty()) return false;
  }
  return any_with_weights(layers, 0);
}

void require_trainable(const Workload& workload) {
  for (size_t i = 0; i < workload.layers.size(); ++i) {
    const std::string_view obstacle = obstacle_to_training(workload.layers[i], static_cast<int>(i));
    if (obstacle.empty()) continue;
    throw InputError(fmt::format(
        "{}: layer '{}' {}: only chains of dense, conv, pooling and relu layers run with values; use 'fxsim estimate'",
        workload.name, workload.layers[i].name, obstacle));
  }
  if (!any_with_weights(workload.layers, 0)) {
    throw InputError(fmt::format("{}: no layer has weights: add a dense or conv layer", workload.name));
  }
  if (!workload.network.weights_fault.empty())
    throw InputError(workload.network.weights_fault + "; or do without its weights: --set init.weights=random");
}

}  // namespace fxsim
