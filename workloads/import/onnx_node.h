// One operator of an ONNX graph, with its inputs looked up.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "workloads/import/onnx_tensor.h"
#include "workloads/network/workload.h"

namespace onnx {
class AttributeProto;
class NodeProto;
}  // namespace onnx

namespace fxsim {

// In ONNX's order: top, left, bottom, right.
using EdgePads = std::array<int64_t, 4>;

// A tensor that depends on the samples: a layer's output, perhaps reshaped or padded since.
struct OnnxActivation {
  int layer = kNetworkInput;
  Dims dims = {};           // the batch first; without `zeros`
  EdgePads zeros = {};      // from a Pad, for the next window to take over
  bool takes_bias = false;  // straight from a layer with weights, and read by nothing else
  bool after_softmax = false;
};

using OnnxValue = std::variant<OnnxConstant, OnnxActivation>;

// Its functions throw InputError with the cause and the cure; the caller adds the file and the node.
class OnnxNode {
 public:
  // An optional input that is left out is null.
  OnnxNode(const onnx::NodeProto& proto, std::vector<const OnnxValue*> inputs, OnnxTensorReader& tensors)
      : proto_(proto), inputs_(std::move(inputs)), tensors_(tensors) {}

  const std::string& op() const;
  const std::string& name() const;

  size_t input_count() const { return inputs_.size(); }
  bool has_input(size_t index) const { return index < inputs_.size() && inputs_[index] != nullptr; }
  bool is_constant(size_t index) const { return std::holds_alternative<OnnxConstant>(input(index)); }
  const OnnxValue& input(size_t index) const;
  const std::string& input_name(size_t index) const;
  const Dims& dims(size_t index) const;
  const OnnxConstant& constant(size_t index) const;
  const OnnxActivation& activation(size_t index) const;
  std::vector<double> numbers(size_t index) const { return tensors_.numbers(constant(index)); }

  // Refuses any attribute that is not among the space-separated `known`.
  void allow_attributes(std::string_view known) const;
  const onnx::AttributeProto* attribute(std::string_view name) const;
  int64_t integer(std::string_view name, int64_t otherwise) const;
  float real(std::string_view name, float otherwise) const;
  double tensor_number(std::string_view name, double otherwise) const;  // a tensor of one value
  std::string text(std::string_view name, std::string_view otherwise) const;
  Dims list(std::string_view name, const Dims& otherwise) const;
  // A list that early opsets give as an attribute and later ones as an input. Empty if there is neither.
  Dims list_or_input(std::string_view name, size_t index) const;

 private:
  const onnx::NodeProto& proto_;
  std::vector<const OnnxValue*> inputs_;
  OnnxTensorReader& tensors_;
};

// An axis counted from 0, from one that may count from the end.
size_t axis_index(int64_t axis, size_t rank);

}  // namespace fxsim
