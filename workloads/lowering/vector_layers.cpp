// The layers that the vector unit does.
#include "model/vector/ops.h"
#include "workloads/lowering/step_builder.h"

namespace fxsim {
namespace {

Pooling pooling_of(const Layer& layer) { return {layer.input, layer.output, layer.window}; }

// The part of a concatenation that comes from one source, taken to be stored as a tensor of its own.
Tensor share_of(const Tensor& joined, const Tensor& source, int64_t first_col) {
  return {joined.span({first_col * joined.rows, joined.words()}).address, source.rows, source.cols, joined.strip_cols,
          joined.format};
}

// Max pooling does the gradient of a ReLU before it, by choosing nothing where the maximum is 0.
bool pool_does_gradient(const StepBuilder& builder, size_t relu) {
  const size_t next = relu + 1;
  return next < builder.workload.layers.size() && builder.layer(next).type == LayerType::kMaxPool &&
         builder.follows_own_relu(next);
}

}  // namespace

void lower_vector_forward(StepBuilder& builder, size_t index) {
  const Layer& layer = builder.layer(index);
  const Tensor input = builder.input_of(index);
  Tensor& output = builder.step.tensors[index].output;
  if (builder.is_fused_relu(index)) {
    output = input;
    return;
  }
  output = builder.allocate_maps(index, layer.output, input.format);
  builder.begin_part({layer.name, PassKind::kForward});
  std::vector<Tensor> inputs;
  for (size_t source = 0; source < layer.sources.size(); ++source) {
    const Tensor& from = builder.input_of(index, source);
    if (layer.type == LayerType::kConcat || from.words() == output.words()) inputs.push_back(from);  // else broadcast
  }

  switch (layer.type) {
    case LayerType::kRelu:
      return builder.emit(relu_op(input, output));
    case LayerType::kMaxPool:
      if (builder.request.training && builder.input_error_format(index)) {
        builder.saved[index] = builder.allocate_maps(index, layer.output, choice_format(layer.window));
      }
      return builder.emit(
          max_pool_op(pooling_of(layer), input, output, builder.saved[index], builder.follows_own_relu(index)));
    case LayerType::kAvgPool:
      return builder.emit(avg_pool_op(pooling_of(layer), input, output, builder.workload.rounding));
    case LayerType::kBatchNorm:  // one pass for the sums of x and x^2, and one for a x + b
      if (builder.request.training) builder.emit(unmodelled_op({input}, {}, 2));
      return builder.emit(unmodelled_op({input}, {output}, 1));
    case LayerType::kAdd:
      return builder.emit(unmodelled_op(inputs.empty() ? std::vector{output} : inputs, {output}, 1));
    case LayerType::kConcat:
      for (int64_t col = 0; const Tensor& from : inputs) {
        builder.emit(unmodelled_op({from}, {share_of(output, from, col)}, 1));
        col += from.cols;
      }
      return;
    case LayerType::kDense:
    case LayerType::kConv:
      break;
  }
}

void lower_vector_backward(StepBuilder& builder, size_t index) {
  const Layer& layer = builder.layer(index);
  const LayerTensors& tensors = builder.step.tensors[index];
  const Tensor errors = *tensors.errors;
  const Part part{layer.name, PassKind::kInputGrad};

  if (layer.type == LayerType::kAdd || layer.type == LayerType::kConcat) {  // each source takes its errors as they are
    int64_t col = 0;
    for (size_t source = 0; source < layer.sources.size(); ++source) {
      const Tensor& from = builder.input_of(index, source);
      if (builder.input_error_format(index, source)) {
        if (builder.step.tensors[layer.sources[source]].errors) builder.begin_part(part);  // they are added to those
        builder.pass_errors(index, source, share_of(errors, from, col));
      }
      if (layer.type == LayerType::kConcat) col += from.cols;
    }
    return;
  }
  if (!builder.input_error_format(index)) return;
  if (layer.type == LayerType::kRelu) {
    if (!pool_does_gradient(builder, index)) {
      builder.begin_part(part);
      builder.emit(relu_grad_op(tensors.output, errors));
    }
    return builder.pass_errors(index, 0, errors);
  }

  builder.begin_part(part);
  const Tensor input_errors = builder.allocate_maps(index, layer.input, errors.format);
  if (layer.type == LayerType::kMaxPool) {
    builder.emit(max_pool_grad_op(pooling_of(layer), errors, *builder.saved[index], input_errors));
  } else if (layer.type == LayerType::kAvgPool) {
    builder.emit(avg_pool_grad_op(pooling_of(layer), errors, input_errors, builder.workload.rounding));
  } else {  // batch normalisation: one pass for the sums of e and e x, and one for a e + b x + c
    builder.emit(unmodelled_op({builder.input_of(index), errors}, {}, 2));
    builder.emit(unmodelled_op({builder.input_of(index), errors}, {input_errors}, 2));
  }
  builder.pass_errors(index, 0, input_errors);
}

}  // namespace fxsim
