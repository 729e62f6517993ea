#include "workloads/import/onnx_graph.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/error.h"
#include "tb/io/text.h"
#include "workloads/import/onnx_constants.h"
#include "workloads/import/onnx_window.h"
#include "workloads/network/layer_list.h"
#include "workloads/network/shapes.h"

namespace fxsim {
namespace {

// Anything larger fails the layer's limits just the same.
int layer_extent(int64_t size) {
  if (size < 1) throw InputError(fmt::format("it has a size of {}: export the model again", size));
  return static_cast<int>(std::min(size, kMaxSampleValues + 1));
}

Layer layer_after(LayerType type, const OnnxActivation& from) {
  Layer layer;
  layer.type = type;
  layer.sources = {from.layer};
  return layer;
}

// The PyTorch module in a node's name: "/layer1/layer1.0/conv1/Conv" gives "layer1.0.conv1".
std::string module_path(std::string_view node_name) {
  if (!node_name.starts_with('/')) return "";
  std::string path;
  std::string_view outer;
  for (size_t start = 1, end = 0; (end = node_name.find('/', start)) != std::string::npos; start = end + 1) {
    const std::string_view scope = node_name.substr(start, end - start);
    const bool repeats_outer =
        !outer.empty() && scope.starts_with(outer) && scope.substr(outer.size()).starts_with('.');
    if (!path.empty() && !repeats_outer) path += '.';
    path += repeats_outer ? scope.substr(outer.size()) : scope;
    outer = scope;
  }
  return path;
}

// A layer with parameters is named as in the model's state_dict; another as its module, with its kind if need be.
std::string wanted_name(const OnnxNode& node, const Layer& layer, const std::string& stem) {
  constexpr std::string_view kSuffix = ".weight";
  std::string name = module_path(node.name());
  if (layer.has_weights() || layer.type == LayerType::kBatchNorm) {
    const std::string weights = node.has_input(1) ? node.input_name(1) : "";
    if (weights.ends_with(kSuffix)) name = weights.substr(0, weights.size() - kSuffix.size());
  } else if (!name.empty() && lower_case(name).find(stem) == std::string::npos && (name[0] < '0' || name[0] > '9')) {
    name += '.' + stem;
  }
  return !name.empty() && name[0] >= '0' && name[0] <= '9' ? stem + '_' + name : name;
}

// One value, or one for each channel when broadcast against a tensor of `rank` axes.
void require_bias_shape(const Dims& dims, int channels, size_t rank) {
  const bool along_channels =
      dims.size() + 1 >= rank && dims.size() <= rank && dims[dims.size() + 1 - rank] == channels;
  if (element_count(dims) == 1 || (along_channels && element_count(dims) == channels)) return;
  throw InputError(fmt::format("a bias of shape {} is not supported: give one value for each of the {} outputs",
                               dims_text(dims), channels));
}

OnnxActivation padded_maps(const OnnxNode& node) {
  node.allow_attributes("mode pads value");
  OnnxActivation maps = node.activation(0);
  const Dims pads = node.list_or_input("pads", 1);
  if (std::ranges::count(pads, 0) == std::ssize(pads)) return maps;
  if (const std::string mode = node.text("mode", "constant"); mode != "constant")
    throw InputError(fmt::format("mode {} is not supported: pad with zeros", in_quotes(mode)));
  if (node.has_input(2) ? node.numbers(2) != std::vector{0.0} : node.real("value", 0) != 0)
    throw InputError("a constant_value other than 0 is not supported: pad with zeros");
  const auto in_range = [](int64_t pad) { return pad >= 0 && pad <= kMaxSampleValues / 8; };
  if (node.has_input(3) || pads.size() != 8 || !std::ranges::all_of(pads, in_range) ||
      pads[0] + pads[1] + pads[4] + pads[5] != 0) {
    throw InputError(fmt::format("pads {} is not supported: only add rows and columns", dims_text(pads)));
  }
  maps.zeros = {pads[2], pads[3], pads[6], pads[7]};
  return maps;
}

OnnxActivation final_softmax(const OnnxNode& node) {
  node.allow_attributes("axis");
  OnnxActivation scores = node.activation(0);
  const int64_t axis = node.integer("axis", -1);
  if (scores.dims[axis_index(axis, scores.dims.size())] != element_count(scores.dims) / scores.dims[0] || axis == 0)
    throw InputError(fmt::format("axis {} is not supported: take it over all of a sample's outputs", axis));
  scores.after_softmax = true;
  return scores;
}

// A Pad and a Softmax make no layer, so only some operators can follow them.
void require_no_pending_step(const OnnxNode& node) {
  const std::string& op = node.op();
  for (size_t i = 0; i < node.input_count() && op != "Identity"; ++i) {
    if (!node.has_input(i) || node.is_constant(i)) continue;
    if (node.activation(i).after_softmax)
      throw InputError("it follows a Softmax or LogSoftmax, which is supported only at the end: remove one of them");
    if (node.activation(i).zeros != EdgePads{} && op != "Conv" && op != "MaxPool" && op != "AveragePool")
      throw InputError("it follows a Pad, which is supported only before Conv, MaxPool and AveragePool: move the Pad");
  }
}

}  // namespace

std::optional<OnnxActivation> OnnxGraph::add(const OnnxNode& node) {
  require_no_pending_step(node);
  if (!node.is_constant(0)) batch_ = node.dims(0).front();
  const std::string& op = node.op();
  if (op == "Conv") return conv(node);
  if (op == "Gemm" || op == "MatMul") return dense(node);
  if (op == "MaxPool" || op == "AveragePool") return pool(node);
  if (op == "GlobalAveragePool" || op == "GlobalMaxPool" || op == "ReduceMean") return global_pool(node);
  if (op == "Relu") return relu(node);
  if (op == "BatchNormalization") return batch_norm(node);
  if (op == "Add" && (node.is_constant(0) || node.is_constant(1))) return add_bias(node);
  if (op == "Add" || op == "Mul" || op == "Concat") return join(node);
  if (op == "Dropout") return dropout(node);
  if (op == "Identity") return node.activation(0);
  if (op == "Pad") return padded_maps(node);
  if (op == "Softmax" || op == "LogSoftmax") return final_softmax(node);

  std::optional<Dims> dims = reshaped_dims(node);
  if (!dims) return std::nullopt;
  if (dims->size() < 2 || dims->front() != batch_) {
    throw InputError(fmt::format("reshaping {} to {} is not supported: keep the batch as the first axis",
                                 dims_text(node.dims(0)), dims_text(*dims)));
  }
  return OnnxActivation{node.activation(0).layer, std::move(*dims)};
}

Layer OnnxGraph::layer_on_maps(LayerType type, const OnnxActivation& from) {
  if (from.dims.size() != 4)
    throw InputError(fmt::format("an input of shape {} is not supported: use 2-D maps", dims_text(from.dims)));
  Layer layer = layer_after(type, from);
  layer.input = {layer_extent(from.dims[1]), layer_extent(from.dims[2]), layer_extent(from.dims[3])};
  if (layers_.empty()) input_ = layer.input;  // a model may begin by giving flat samples their shape
  const MapShape& stored = from.layer == kNetworkInput ? input_ : layers_[from.layer].output;
  if (stored == layer.input) return layer;
  throw InputError(fmt::format("its input was reshaped from {} to {}, which is not supported: only flatten",
                               to_string(stored), to_string(layer.input)));
}

OnnxActivation OnnxGraph::append(const OnnxNode& node, Layer layer, size_t rank, OnnxParameters parameters) {
  if (layers_.size() == kMaxLayers) throw InputError(fmt::format("there are over {} layers: use fewer", kMaxLayers));
  const std::string stem = node.op() == "Mul" ? "mul" : layer_name_stem(layer.type);
  layer.name = names_.take(wanted_name(node, layer, stem), stem);
  if (layer.has_weights()) {
    layer.bias = !parameters.biases.empty();
    if (!used_weights_.insert(node.input_name(1)).second)
      notes_.insert("layers that share weights each get a copy, which is updated by itself");
  }
  infer_shapes(layer, layers_, input_);
  const MapShape& shape = layer.output;
  OnnxActivation output{.layer = static_cast<int>(layers_.size()), .takes_bias = layer.has_weights()};
  output.dims = rank == 4 ? Dims{batch_, shape.channels, shape.height, shape.width} : Dims{batch_, shape.size()};
  layers_.push_back(std::move(layer));
  parameters_.push_back(std::move(parameters));
  return output;
}

OnnxActivation OnnxGraph::conv(const OnnxNode& node) {
  node.allow_attributes("auto_pad dilations group kernel_shape pads strides");
  Layer layer = layer_on_maps(LayerType::kConv, node.activation(0));
  const Dims& filters = node.constant(1).dims;
  layer.groups = layer_extent(node.integer("group", 1));
  if (filters.size() != 4 || filters[1] != layer.input.channels / layer.groups) {
    throw InputError(fmt::format("weights of shape {} do not fit an input of {}: change the workload's 'input'",
                                 dims_text(filters), to_string(layer.input)));
  }
  layer.output.channels = layer_extent(filters[0]);
  read_onnx_window(node, {filters[2], filters[3]}, node.activation(0).zeros, layer);
  OnnxParameters parameters{{{node.constant(1)}}, false, {}};
  if (node.has_input(2)) {
    require_bias_shape(node.dims(2), layer.output.channels, 2);
    parameters.biases.push_back({node.constant(2)});
  }
  return append(node, std::move(layer), 4, std::move(parameters));
}

OnnxActivation OnnxGraph::dense(const OnnxNode& node) {
  node.allow_attributes("alpha beta broadcast transA transB");
  if (node.integer("transA", 0) != 0) throw InputError("transA is not supported: keep the batch as the first axis");
  const OnnxActivation& from = node.activation(0);
  if (from.dims.size() != 2)
    throw InputError(fmt::format("an input of shape {} is not supported: flatten it first", dims_text(from.dims)));
  const Dims& matrix = node.constant(1).dims;
  OnnxParameters parameters{{{node.constant(1), node.real("alpha", 1)}}, node.integer("transB", 0) == 0, {}};
  if (matrix.size() != 2 || matrix[parameters.inputs_first ? 0 : 1] != from.dims[1]) {
    throw InputError(fmt::format("weights of shape {} do not fit {} inputs: change the workload's 'input'",
                                 dims_text(matrix), from.dims[1]));
  }
  Layer layer = layer_after(LayerType::kDense, from);
  layer.output.channels = layer_extent(matrix[parameters.inputs_first ? 1 : 0]);
  if (node.has_input(2)) {
    require_bias_shape(node.dims(2), layer.output.channels, 2);
    parameters.biases.push_back({node.constant(2), node.real("beta", 1)});
  }
  return append(node, std::move(layer), 2, std::move(parameters));
}

OnnxActivation OnnxGraph::add_bias(const OnnxNode& node) {
  node.allow_attributes("");
  const size_t bias = node.is_constant(0) ? 0 : 1;
  const OnnxActivation& from = node.activation(1 - bias);
  if (!from.takes_bias)
    throw InputError("adding a constant is supported only as the bias of a Conv, Gemm or MatMul: fold it into one");
  require_bias_shape(node.dims(bias), layers_[from.layer].output.channels, from.dims.size());
  layers_[from.layer].bias = true;
  parameters_[from.layer].biases.push_back({node.constant(bias)});
  return from;
}

OnnxActivation OnnxGraph::pool(const OnnxNode& node) {
  node.allow_attributes("auto_pad ceil_mode count_include_pad dilations kernel_shape pads storage_order strides");
  const OnnxActivation& from = node.activation(0);
  Layer layer = layer_on_maps(node.op() == "MaxPool" ? LayerType::kMaxPool : LayerType::kAvgPool, from);
  const bool after_relu = from.layer != kNetworkInput && layers_[from.layer].type == LayerType::kRelu;
  if (layer.type == LayerType::kMaxPool && from.zeros != EdgePads{} && !after_relu)
    throw InputError("a Pad's zeros may be the maximum here, which is not supported: give the pooling the padding");
  read_onnx_window(node, node.list("kernel_shape", {}), from.zeros, layer);
  return append(node, std::move(layer), 4);
}

OnnxActivation OnnxGraph::global_pool(const OnnxNode& node) {
  node.allow_attributes("axes keepdims noop_with_empty_axes");
  Layer layer =
      layer_on_maps(node.op() == "GlobalMaxPool" ? LayerType::kMaxPool : LayerType::kAvgPool, node.activation(0));
  if (node.op() == "ReduceMean") {
    const Dims axes = node.list_or_input("axes", 1);
    if (axes.size() != 2 || axis_index(axes[0], 4) * axis_index(axes[1], 4) != 6)
      throw InputError(fmt::format("axes {} is not supported: average over both height and width", dims_text(axes)));
  }
  layer.window = {{layer.input.height, layer.input.height, 0}, {layer.input.width, layer.input.width, 0}};
  return append(node, std::move(layer), node.integer("keepdims", 1) != 0 ? 4 : 2);
}

OnnxActivation OnnxGraph::relu(const OnnxNode& node) {
  node.allow_attributes("");
  const OnnxActivation& from = node.activation(0);
  Layer layer = layers_.empty() && from.dims.size() == 4 ? layer_on_maps(LayerType::kRelu, from)
                                                         : layer_after(LayerType::kRelu, from);
  return {append(node, std::move(layer), 2).layer, from.dims};
}

OnnxActivation OnnxGraph::batch_norm(const OnnxNode& node) {
  node.allow_attributes("epsilon is_test momentum spatial training_mode");
  const OnnxActivation& from = node.activation(0);
  return {append(node, layer_after(LayerType::kBatchNorm, from), 2).layer, from.dims};
}

OnnxActivation OnnxGraph::join(const OnnxNode& node) {
  const bool concat = node.op() == "Concat";
  node.allow_attributes(concat ? "axis" : "");
  Layer layer;
  layer.type = concat ? LayerType::kConcat : LayerType::kAdd;
  const size_t rank = node.dims(0).size();
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.is_constant(i)) throw InputError("a constant operand is not supported: fold it into a layer's weights");
    if (node.dims(i).size() != rank) throw InputError("operands with different numbers of axes are not supported");
    if (rank != 2) layer_on_maps(layer.type, node.activation(i));
    layer.sources.push_back(node.activation(i).layer);
  }
  if (const int64_t axis = node.integer("axis", 1); axis_index(axis, rank) != 1)
    throw InputError(fmt::format("axis {} is not supported: join along the channels", axis));
  return append(node, std::move(layer), rank);
}

OnnxActivation OnnxGraph::dropout(const OnnxNode& node) {
  node.allow_attributes("is_test ratio seed");
  notes_.insert("Dropout is left out: it drops nothing and costs nothing");
  return node.activation(0);
}

}  // namespace fxsim
