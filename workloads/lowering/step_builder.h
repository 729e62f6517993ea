#pragma once

#include "workloads/lowering/lowering.h"

namespace fxsim {

// What the lowerings of the layers share: the step so far, and how the layers are joined.
class StepBuilder {
 public:
  StepBuilder(const Workload& network, const Board& target, const std::vector<LayerStorage>& parameters,
              const StepRequest& wanted, MemoryMap& map);

  const Layer& layer(size_t index) const { return workload.layers[index]; }
  Formats formats(size_t index) const { return formats_at(workload, request.epoch, index); }

  // Maps of one shape for each sample.
  Tensor allocate_maps(size_t index, const MapShape& shape, Format format);
  Tensor allocate(size_t index, int64_t rows, int64_t cols, Format format) {
    return map_.allocate(layer(index).name, rows, cols, format);
  }
  Span allocate_bytes(std::string_view what, int64_t bytes) { return map_.allocate(what, bytes); }

  // Commands go to the part that was begun last. Beginning that one again goes on with it.
  size_t begin_part(Part part);
  void emit(Command command, Step::Label label = {});

  // The output of one of a layer's sources, or the network's input.
  const Tensor& input_of(size_t index, size_t source = 0);
  // Whether the layer is a ReLU that the GEMM before it does on the way out of the array, or is that GEMM.
  bool is_fused_relu(size_t index) const;
  bool has_fused_relu(size_t index) const;
  // Whether the layer's first source is a ReLU that feeds nothing else.
  bool follows_own_relu(size_t index) const;

  // The format of the errors at a layer's output, and of those that it passes to a source; none if nothing from there
  // back to the input has weights.
  std::optional<Format> error_format(size_t index) const { return error_formats_[index]; }
  std::optional<Format> input_error_format(size_t index, size_t source = 0) const;
  // Where branches meet, the errors are added.
  void pass_errors(size_t index, size_t source, const Tensor& errors);

  const Workload& workload;
  const Board& board;
  const std::vector<LayerStorage>& storage;
  const StepRequest request;
  Step step;
  // For each layer: what the backward pass needs of the forward one.
  std::vector<std::optional<Tensor>> saved;

 private:
  MemoryMap& map_;
  std::vector<int> consumers_;
  std::vector<std::optional<Format>> error_formats_;  // at each layer's output
  std::vector<std::optional<Tensor>> own_inputs_;     // of layers that stand alone
};

// Each kind of layer, forward beside backward.
void lower_gemm_forward(StepBuilder& builder, size_t index);
void lower_gemm_backward(StepBuilder& builder, size_t index);
void lower_vector_forward(StepBuilder& builder, size_t index);
void lower_vector_backward(StepBuilder& builder, size_t index);

}  // namespace fxsim
