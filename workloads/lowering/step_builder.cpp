#include "workloads/lowering/step_builder.h"

#include "model/control/tiling.h"
#include "model/vector/ops.h"

namespace fxsim {

StepBuilder::StepBuilder(const Workload& network, const Board& target, const std::vector<LayerStorage>& parameters,
                         const StepRequest& wanted, MemoryMap& map)
    : workload(network),
      board(target),
      storage(parameters),
      request(wanted),
      saved(network.layers.size()),
      map_(map),
      consumers_(network.layers.size()),
      error_formats_(network.layers.size()),
      own_inputs_(network.layers.size()) {
  step.tensors.resize(workload.layers.size());
  for (size_t index = 0; index < workload.layers.size(); ++index) {
    for (const int source : layer(index).sources) {
      if (source == kNetworkInput) continue;
      ++consumers_[source];
      if (!error_formats_[index]) error_formats_[index] = error_formats_[source];
    }
    if (layer(index).has_weights()) error_formats_[index] = formats(index).errors;
  }
}

Tensor StepBuilder::allocate_maps(size_t index, const MapShape& shape, Format format) {
  return allocate(index, request.samples * shape.pixels(), shape.channels, format);
}

size_t StepBuilder::begin_part(Part part) {
  if (step.parts.empty() || step.parts.back() != part) step.parts.push_back(std::move(part));
  return step.parts.size() - 1;
}

void StepBuilder::emit(Command command, Step::Label label) {
  if (const auto* gemm = std::get_if<GemmCommand>(&command)) require_tileable(board, *gemm);
  label.part = step.parts.size() - 1;
  step.commands.push_back(std::move(command));
  step.labels.push_back(std::move(label));
  step.names.push_back(step.parts.back().name + ' ' + std::string(to_string(step.parts.back().pass)));
}

const Tensor& StepBuilder::input_of(size_t index, size_t source) {
  if (layer(index).sources.empty()) {
    std::optional<Tensor>& own = own_inputs_[index];
    if (!own) own = allocate_maps(index, layer(index).input, formats_at(workload, request.epoch).activations);
    return *own;
  }
  const int from = layer(index).sources[source];
  return from == kNetworkInput ? step.host->input : step.tensors[from].output;
}

bool StepBuilder::is_fused_relu(size_t index) const {
  if (layer(index).type != LayerType::kRelu || layer(index).sources.empty()) return false;
  const int source = layer(index).sources[0];
  return source == static_cast<int>(index) - 1 && source >= 0 && layer(source).has_weights() && consumers_[source] == 1;
}

bool StepBuilder::has_fused_relu(size_t index) const {
  return index + 1 < workload.layers.size() && is_fused_relu(index + 1);
}

bool StepBuilder::follows_own_relu(size_t index) const {
  const int source = layer(index).sources.empty() ? kNetworkInput : layer(index).sources[0];
  return index > 0 && source == static_cast<int>(index) - 1 && layer(source).type == LayerType::kRelu &&
         consumers_[source] == 1;
}

std::optional<Format> StepBuilder::input_error_format(size_t index, size_t source) const {
  if (layer(index).sources.empty()) return index > 0 ? std::optional(formats(index).errors) : std::nullopt;
  const int from = layer(index).sources[source];
  return from == kNetworkInput ? std::nullopt : error_formats_[from];
}

void StepBuilder::pass_errors(size_t index, size_t source, const Tensor& errors) {
  if (layer(index).sources.empty()) return;
  std::optional<Tensor>& there = step.tensors[layer(index).sources[source]].errors;
  if (!there) {
    there = errors;
    return;
  }
  const Tensor sum = allocate(index, errors.rows, errors.cols, errors.format);
  emit(unmodelled_op({*there, errors}, {sum}, 1));
  there = sum;
}

}  // namespace fxsim
