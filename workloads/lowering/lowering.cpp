#include "workloads/lowering/lowering.h"

#include <algorithm>
#include <utility>

#include "model/vector/ops.h"
#include "workloads/lowering/step_builder.h"

namespace fxsim {
namespace {

// If only dense layers read the input, the host sends it flat.
void place_host_data(StepBuilder& builder) {
  const Workload& workload = builder.workload;
  const bool flat = std::ranges::all_of(workload.layers, [](const Layer& layer) {
    return layer.type == LayerType::kDense || std::ranges::count(layer.sources, kNetworkInput) == 0;
  });
  const MapShape shape = flat ? MapShape{static_cast<int>(workload.input.size())} : workload.input;
  const int64_t samples = builder.request.samples;
  builder.step.host = {
      .input = builder.allocate_maps(0, shape, formats_at(workload, builder.request.epoch).activations),
      .labels = builder.allocate_bytes("labels", samples * int64_t{sizeof(int32_t)}),
      .verdicts = builder.allocate_bytes("loss", samples * int64_t{sizeof(Verdict)}),
      .upload_part = builder.begin_part({"input", PassKind::kForward})};
}

void lower_loss(StepBuilder& builder) {
  const size_t last = builder.workload.layers.size() - 1;
  const MapShape& shape = builder.layer(last).output;
  Step::HostData& host = *builder.step.host;
  host.download_part = builder.begin_part({"loss", PassKind::kForward});
  const auto flat_tensor = [&](Format format) {
    return builder.allocate(last, builder.request.samples, shape.size(), format);
  };

  Tensor logits = builder.step.tensors[last].output;
  if (shape.pixels() > 1) {
    const Tensor maps = std::exchange(logits, flat_tensor(logits.format));
    builder.emit(flatten_op(maps, logits));
  }
  const Rounding rounding = builder.workload.rounding;
  const std::optional<Format> format = builder.error_format(last);
  if (!builder.request.training || !format)
    return builder.emit(softmax_op(logits, host.labels, host.verdicts, {}, rounding));

  Tensor errors = flat_tensor(*format);
  builder.emit(softmax_op(logits, host.labels, host.verdicts, errors, rounding),
               {.results = TensorName{"loss", "errors", *format}});
  if (shape.pixels() > 1) {
    const Tensor flat = std::exchange(errors, builder.allocate_maps(last, shape, *format));
    builder.emit(unflatten_op(flat, errors));
  }
  builder.step.tensors[last].errors = errors;
}

}  // namespace

std::vector<LayerStorage> place_parameters(const Workload& workload, int epoch, MemoryMap& map) {
  std::vector<LayerStorage> storage(workload.layers.size());
  for (size_t index = 0; index < storage.size(); ++index) {
    const Layer& layer = workload.layers[index];
    if (!layer.has_weights()) continue;
    const auto place = [&](int64_t rows) {
      const auto allocate = [&] {
        return map.allocate(layer.name, rows, layer.output.channels, formats_at(workload, epoch, index).weights);
      };
      return Trained{allocate(), workload.momentum != 0 ? std::optional(allocate()) : std::nullopt};
    };
    storage[index].weights = place(layer.fan_in());
    if (layer.bias) storage[index].bias = place(1);
  }
  return storage;
}

int64_t weight_row(const Layer& layer, int64_t index) {
  if (layer.type == LayerType::kDense) return index;
  const int64_t taps = layer.window.taps();
  return index % taps * (layer.fan_in() / taps) + index / taps;
}

Step lower_step(const Workload& workload, const Board& board, const std::vector<LayerStorage>& storage,
                const StepRequest& request, MemoryMap& map) {
  StepBuilder builder(workload, board, storage, request, map);
  const bool connected = !workload.layers.front().sources.empty();
  if (connected) place_host_data(builder);
  for (size_t index = 0; index < workload.layers.size(); ++index) {
    workload.layers[index].has_weights() ? lower_gemm_forward(builder, index) : lower_vector_forward(builder, index);
  }
  if (connected) lower_loss(builder);

  for (size_t index = workload.layers.size(); request.training && index-- > 0;) {
    const Layer& layer = workload.layers[index];
    const std::optional<Format> format = builder.error_format(index);
    if (!format) continue;
    std::optional<Tensor>& errors = builder.step.tensors[index].errors;
    if (!errors) errors = builder.allocate_maps(index, layer.output, *format);  // nothing follows this layer
    layer.has_weights() ? lower_gemm_backward(builder, index) : lower_vector_backward(builder, index);
  }
  return std::move(builder.step);
}

}  // namespace fxsim
