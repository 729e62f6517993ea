#include "workloads/import/onnx_node.h"

#include <fmt/core.h>
#include <onnx.pb.h>

#include <cmath>

#include "model/error.h"
#include "tb/io/text.h"

namespace fxsim {

const std::string& OnnxNode::op() const { return proto_.op_type(); }
const std::string& OnnxNode::name() const { return proto_.name(); }
const std::string& OnnxNode::input_name(size_t index) const { return proto_.input(static_cast<int>(index)); }

const OnnxValue& OnnxNode::input(size_t index) const {
  if (!has_input(index)) throw InputError(fmt::format("its input {} is missing: export the model again", index + 1));
  return *inputs_[index];
}

const Dims& OnnxNode::dims(size_t index) const {
  return is_constant(index) ? constant(index).dims : activation(index).dims;
}

const OnnxConstant& OnnxNode::constant(size_t index) const {
  if (is_constant(index)) return std::get<OnnxConstant>(input(index));
  throw InputError(fmt::format("its input {} depends on the samples, and only a constant is supported there",
                               in_quotes(input_name(index))));
}

const OnnxActivation& OnnxNode::activation(size_t index) const {
  if (!is_constant(index)) return std::get<OnnxActivation>(input(index));
  throw InputError(fmt::format("its input {} does not come from the model's first input, which is not supported there",
                               in_quotes(input_name(index))));
}

void OnnxNode::allow_attributes(std::string_view known) const {
  const std::string words = fmt::format(" {} ", known);
  for (const onnx::AttributeProto& given : proto_.attribute()) {
    if (words.find(' ' + given.name() + ' ') != std::string::npos) continue;
    throw InputError(fmt::format("the attribute {} is not supported: export without it", in_quotes(given.name())));
  }
}

const onnx::AttributeProto* OnnxNode::attribute(std::string_view name) const {
  for (const onnx::AttributeProto& given : proto_.attribute()) {
    if (given.name() == name) return &given;
  }
  return nullptr;
}

int64_t OnnxNode::integer(std::string_view name, int64_t otherwise) const {
  const onnx::AttributeProto* given = attribute(name);
  return given ? given->i() : otherwise;
}

float OnnxNode::real(std::string_view name, float otherwise) const {
  const onnx::AttributeProto* given = attribute(name);
  if (given && !std::isfinite(given->f())) throw InputError(fmt::format("its {} is not a finite number", name));
  return given ? given->f() : otherwise;
}

double OnnxNode::tensor_number(std::string_view name, double otherwise) const {
  const onnx::AttributeProto* given = attribute(name);
  return given ? tensors_.numbers({.stored = &given->t()}).front() : otherwise;
}

std::string OnnxNode::text(std::string_view name, std::string_view otherwise) const {
  const onnx::AttributeProto* given = attribute(name);
  return given ? given->s() : std::string(otherwise);
}

Dims OnnxNode::list(std::string_view name, const Dims& otherwise) const {
  const onnx::AttributeProto* given = attribute(name);
  return given ? Dims(given->ints().begin(), given->ints().end()) : otherwise;
}

Dims OnnxNode::list_or_input(std::string_view name, size_t index) const {
  return has_input(index) ? tensors_.integers(constant(index)) : list(name, {});
}

size_t axis_index(int64_t axis, size_t rank) {
  const auto axes = static_cast<int64_t>(rank);
  if (axis < -axes || axis >= axes)
    throw InputError(fmt::format("a tensor of {} axes has no axis {}: export the model again", rank, axis));
  return axis < 0 ? axis + axes : axis;
}

}  // namespace fxsim
