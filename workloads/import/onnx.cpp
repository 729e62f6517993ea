#include "workloads/import/onnx.h"

#include <fmt/core.h>
#include <onnx.pb.h>

#include <algorithm>
#include <map>

#include "model/error.h"
#include "tb/io/text.h"
#include "workloads/import/onnx_constants.h"
#include "workloads/import/onnx_graph.h"
#include "workloads/network/shapes.h"

namespace fxsim {
namespace {

constexpr int64_t kMaxExportedBatch = 1 << 20;

// A size that is left open is 0.
Dims declared_dims(const onnx::ValueInfoProto& value) {
  Dims dims;
  for (const auto& dim : value.type().tensor_type().shape().dim())
    dims.push_back(std::max<int64_t>(dim.dim_value(), 0));
  return dims;
}

// [batch, values], [batch, height, width] or [batch, channels, height, width]. An open batch is taken as 1.
Dims sample_input_dims(const onnx::ValueInfoProto& value, const std::optional<MapShape>& given) {
  Dims dims = declared_dims(value);
  if (given) {
    const int64_t batch = dims.empty() ? 1 : dims[0];
    dims = dims.size() == 2 ? Dims{batch, given->size()} : Dims{batch, given->channels, given->height, given->width};
    if (declared_dims(value).size() == 3 && given->channels == 1) dims.erase(dims.begin() + 1);
  }
  const auto refuse = [&](std::string_view cause) {
    return InputError(fmt::format("the input {} has shape {}{}", in_quotes(value.name()), dims_text(dims), cause));
  };
  if (dims.size() < 2 || dims.size() > 4) throw refuse(": export with a batch of vectors or of 2-D maps");
  dims[0] = std::max<int64_t>(dims[0], 1);
  if (element_count(dims) == 0) throw refuse(", where 0 is left open: add --set 'input=[channels, height, width]'");
  if (dims[0] > kMaxExportedBatch || element_count(dims) / dims[0] > kMaxSampleValues)
    throw refuse(": make it smaller");
  return dims;
}

MapShape sample_shape(const Dims& dims) {
  const auto size = [&](size_t axis) { return static_cast<int>(dims[axis]); };
  if (dims.size() == 2) return {size(1), 1, 1};
  return dims.size() == 3 ? MapShape{1, size(1), size(2)} : MapShape{size(1), size(2), size(3)};
}

// Goes through the nodes, which ONNX keeps in the order of their use, and keeps each tensor by name.
class OnnxWalk {
 public:
  OnnxWalk(const onnx::GraphProto& proto, OnnxTensorReader& tensors) : proto_(proto), tensors_(tensors) {
    for (const onnx::TensorProto& tensor : proto.initializer())
      values_[tensor.name()] = OnnxConstant{{tensor.dims().begin(), tensor.dims().end()}, &tensor};
    for (const onnx::NodeProto& node : proto.node()) {
      for (const std::string& name : node.input()) ++readers_[name];
    }
  }

  // The first input takes the samples. Any others are parameters that the export left out.
  Dims declare_inputs(const std::optional<MapShape>& given) {
    Dims dims;
    for (const onnx::ValueInfoProto& input : proto_.input()) {
      if (values_.contains(input.name())) continue;
      if (dims.empty()) {
        dims = sample_input_dims(input, given);
        values_[input.name()] = OnnxActivation{kNetworkInput, dims};
      } else {
        values_[input.name()] = OnnxConstant{declared_dims(input)};
      }
    }
    if (dims.empty()) throw InputError("the model has no input: export it again");
    return dims;
  }

  void build(OnnxGraph& graph) {
    for (const onnx::NodeProto& node : proto_.node()) {
      try {
        visit(node, graph);
      } catch (const InputError& error) {
        const std::string& name = node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name();
        throw InputError(fmt::format("{} node {}: {}", printable(node.op_type()), in_quotes(name), error.what()));
      }
    }
    if (graph.layers().empty()) throw InputError("the model has no layers: export one that has");
    const auto is_last_layer = [&](const onnx::ValueInfoProto& output) {
      const auto found = values_.find(output.name());
      const auto* result = found == values_.end() ? nullptr : std::get_if<OnnxActivation>(&found->second);
      return result && result->layer + 1 == std::ssize(graph.layers()) && result->zeros == EdgePads{};
    };
    if (std::none_of(proto_.output().begin(), proto_.output().end(), is_last_layer)) {
      throw InputError(fmt::format("no output of the model is that of its last layer, '{}': export one that ends there",
                                   graph.layers().back().name));
    }
  }

 private:
  const OnnxValue* look_up(const std::string& name) const {
    if (name.empty()) return nullptr;
    if (const auto found = values_.find(name); found != values_.end()) return &found->second;
    throw InputError(fmt::format("its input {} is not the first output of an earlier node, which is not supported",
                                 in_quotes(name)));
  }

  void visit(const onnx::NodeProto& proto, OnnxGraph& graph) {
    if (!proto.domain().empty() && proto.domain() != "ai.onnx")
      throw InputError(
          fmt::format("the domain {} is not supported: use standard operators", in_quotes(proto.domain())));
    if (proto.output_size() == 0) throw InputError("it has no output: export the model again");
    std::vector<const OnnxValue*> inputs;
    for (const std::string& name : proto.input()) inputs.push_back(look_up(name));
    const bool constant = proto.op_type() == "Shape" || std::ranges::all_of(inputs, [](const OnnxValue* value) {
                            return !value || std::holds_alternative<OnnxConstant>(*value);
                          });
    const OnnxNode node(proto, std::move(inputs), tensors_);
    if (constant) {
      std::optional<OnnxConstant> result = fold_constant(node);
      if (!result) throw InputError("this operator is not supported on constants: export with constant folding");
      values_[proto.output(0)] = std::move(*result);
      return;
    }
    std::optional<OnnxActivation> result = graph.add(node);
    if (!result) {
      throw InputError(
          "this operator is not supported: build the model from Conv, Gemm, MatMul, Relu, pooling and reshaping, and "
          "for estimates also BatchNormalization, Add, Mul and Concat");
    }
    result->takes_bias &= readers_[proto.output(0)] == 1;
    values_[proto.output(0)] = std::move(*result);
  }

  const onnx::GraphProto& proto_;
  OnnxTensorReader& tensors_;
  std::map<std::string, OnnxValue> values_;
  std::map<std::string, int> readers_;
};

LayerParameters<float> read_onnx_parameters(const Layer& layer, const OnnxParameters& stored,
                                            OnnxTensorReader& tensors) {
  LayerParameters<float> parameters;
  if (!stored.weights) return parameters;
  parameters.weights = tensors.parameters(stored.weights->values);
  if (stored.inputs_first) parameters.weights = transposed_matrix(parameters.weights, layer.fan_in());
  for (float& weight : parameters.weights) weight *= stored.weights->scale;
  parameters.bias.resize(layer.bias ? layer.output.channels : 0);
  for (const OnnxParameters::Scaled& term : stored.biases) {
    const std::vector<float> values = tensors.parameters(term.values);
    for (size_t i = 0; i < parameters.bias.size(); ++i) parameters.bias[i] += term.scale * values[i % values.size()];
  }
  return parameters;
}

void read_onnx_weights(const OnnxGraph& graph, OnnxTensorReader& tensors, ImportedNetwork& network) {
  try {
    Parameters<float> weights;
    for (size_t i = 0; i < graph.layers().size(); ++i)
      weights.push_back(read_onnx_parameters(graph.layers()[i], graph.parameters()[i], tensors));
    network.weights = std::move(weights);
  } catch (const InputError& error) {
    network.weights_fault = error.what();
  }
}

ImportedNetwork read_onnx_model(std::string_view bytes, const std::filesystem::path& folder,
                                const std::optional<MapShape>& input) {
  onnx::ModelProto model;
  if (bytes.size() > kMaxOnnxBytes || !model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      !model.has_graph()) {
    if (bytes.starts_with("PK")) throw InputError("is a zip file, as torch.save writes: use torch.onnx.export");
    if (bytes.starts_with("version https:")) throw InputError("is a Git LFS pointer: run 'git lfs pull'");
    throw InputError("is not an ONNX model, or is cut short: export or copy it again");
  }
  Sha256 checksum;
  checksum.update(bytes);
  OnnxTensorReader tensors(folder, checksum);
  OnnxWalk walk(model.graph(), tensors);
  const Dims dims = walk.declare_inputs(input);
  OnnxGraph graph(sample_shape(dims));
  walk.build(graph);

  ImportedNetwork network;
  network.input = graph.input();
  network.layers = graph.layers();
  network.notes = {graph.notes().begin(), graph.notes().end()};
  if (is_trainable(network.layers)) {
    read_onnx_weights(graph, tensors, network);
  } else {
    network.batch = static_cast<int>(dims[0]);
  }
  network.sha256 = checksum.hex();
  return network;
}

}  // namespace

ImportedNetwork import_onnx(std::string_view bytes, const std::filesystem::path& path,
                            const std::optional<MapShape>& input) {
  const std::string place = printable(path.string()) + ": ";
  try {
    ImportedNetwork network = read_onnx_model(bytes, path.parent_path(), input);
    for (std::string& note : network.notes) note.insert(0, place);
    if (!network.weights_fault.empty()) network.weights_fault.insert(0, place);
    return network;
  } catch (const InputError& error) {
    throw InputError(place + error.what());
  }
}

}  // namespace fxsim
