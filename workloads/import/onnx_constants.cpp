#include "workloads/import/onnx_constants.h"

#include <fmt/core.h>
#include <onnx.pb.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/error.h"

namespace fxsim {
namespace {

Dims flatten_dims(const OnnxNode& node) {
  const Dims& from = node.dims(0);
  const auto split = from.begin() + static_cast<ptrdiff_t>(axis_index(node.integer("axis", 1), from.size()));
  return {element_count({from.begin(), split}), element_count({split, from.end()})};
}

// A 0 keeps that axis's size, and a -1 takes what is left.
Dims reshape_dims(const OnnxNode& node) {
  const Dims& from = node.dims(0);
  const Dims asked = node.list_or_input("shape", 1);
  Dims to = asked;
  for (size_t i = 0; i < std::min(to.size(), from.size()); ++i) {
    if (to[i] == 0 && node.integer("allowzero", 0) == 0) to[i] = from[i];
  }
  if (const auto rest = std::ranges::find(to, -1); rest != to.end()) {
    *rest = 1;
    *rest = element_count(from) / std::max<int64_t>(element_count(to), 1);
  }
  if (element_count(to) == element_count(from)) return to;
  throw InputError(fmt::format("{} cannot be reshaped to {}: give the input the size that the model was made for",
                               dims_text(from), dims_text(asked)));
}

Dims squeeze_dims(const OnnxNode& node) {
  const Dims& from = node.dims(0);
  const Dims axes = node.list_or_input("axes", 1);
  Dims to;
  for (size_t i = 0; i < from.size(); ++i) {
    const auto is_this = [&](int64_t axis) { return axis_index(axis, from.size()) == i; };
    if (from[i] != 1 || (!axes.empty() && std::ranges::none_of(axes, is_this))) to.push_back(from[i]);
  }
  return to;
}

Dims unsqueeze_dims(const OnnxNode& node) {
  Dims to = node.dims(0);
  Dims axes = node.list_or_input("axes", 1);
  if (to.size() + axes.size() > kMaxShapeValues) throw InputError("it adds too many axes: export the model again");
  for (int64_t& axis : axes) axis = static_cast<int64_t>(axis_index(axis, to.size() + axes.size()));
  std::ranges::sort(axes);
  for (const int64_t axis : axes) to.insert(to.begin() + std::min(axis, std::ssize(to)), 1);
  return to;
}

OnnxConstant constant_list(std::vector<double> values) { return {{std::ssize(values)}, nullptr, std::move(values)}; }

std::optional<OnnxConstant> fold_literal(const OnnxNode& node) {
  if (const onnx::AttributeProto* value = node.attribute("value")) {
    return OnnxConstant{{value->t().dims().begin(), value->t().dims().end()}, &value->t()};
  }
  if (node.attribute("value_int")) return OnnxConstant{.computed = {static_cast<double>(node.integer("value_int", 0))}};
  if (node.attribute("value_float")) return OnnxConstant{.computed = {node.real("value_float", 0)}};
  if (!node.attribute("value_ints")) return std::nullopt;
  const Dims values = node.list("value_ints", {});
  return constant_list({values.begin(), values.end()});
}

// A place in a list of `size`, which may count from the end or lie beyond either.
int64_t clamped_place(int64_t place, int64_t size, int64_t min, int64_t max) {
  return std::max(min, std::min(place < 0 ? place + size : place, max));
}

OnnxConstant fold_shape(const OnnxNode& node) {
  const Dims& dims = node.dims(0);
  const int64_t rank = std::ssize(dims);
  const int64_t start = clamped_place(node.integer("start", 0), rank, 0, rank);
  const int64_t end = clamped_place(node.integer("end", rank), rank, start, rank);
  return constant_list({dims.begin() + start, dims.begin() + end});
}

std::optional<OnnxConstant> fold_gather(const OnnxNode& node) {
  if (node.dims(0).size() != 1) return std::nullopt;
  const std::vector<double> from = node.numbers(0);
  OnnxConstant picked{node.dims(1)};
  for (const int64_t index : node.list_or_input("indices", 1))
    picked.computed.push_back(from[axis_index(index, from.size())]);
  return picked;
}

std::optional<OnnxConstant> fold_concat(const OnnxNode& node) {
  std::vector<double> joined;
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.dims(i).size() != 1 || joined.size() > kMaxShapeValues) return std::nullopt;
    for (const double value : node.numbers(i)) joined.push_back(value);
  }
  return constant_list(std::move(joined));
}

// Along the first axis only.
std::optional<OnnxConstant> fold_slice(const OnnxNode& node) {
  const Dims starts = node.list_or_input("starts", 1);
  const Dims ends = node.list_or_input("ends", 2);
  const Dims axes = node.list_or_input("axes", 3);
  const Dims steps = node.list_or_input("steps", 4);
  const int64_t step = steps.empty() ? 1 : steps[0];
  const std::vector<double> from = node.numbers(0);
  OnnxConstant slice{node.dims(0)};
  if (starts.size() != 1 || ends.size() != 1 || (step != 1 && step != -1) || from.empty() ||
      axis_index(axes.empty() ? 0 : axes[0], slice.dims.size()) != 0) {
    return std::nullopt;
  }
  const int64_t rows = std::exchange(slice.dims[0], 0);
  const int64_t width = std::ssize(from) / rows;
  const int64_t last = step > 0 ? rows : rows - 1;
  const int64_t end = clamped_place(ends[0], rows, step > 0 ? 0 : -1, last);
  for (int64_t row = clamped_place(starts[0], rows, 0, last); (end - row) * step > 0; row += step, ++slice.dims[0]) {
    slice.computed.insert(slice.computed.end(), from.begin() + row * width, from.begin() + (row + 1) * width);
  }
  return slice;
}

std::optional<OnnxConstant> fold_transpose(const OnnxNode& node) {
  OnnxConstant matrix = node.constant(0);
  if (matrix.dims.size() != 2 || node.list("perm", {1, 0}) != Dims{1, 0}) return std::nullopt;
  matrix.computed = transposed_matrix(matrix.computed, matrix.dims[0]);
  matrix.transposed = matrix.stored && !matrix.transposed;
  std::swap(matrix.dims[0], matrix.dims[1]);
  return matrix;
}

std::optional<OnnxConstant> fold_fill(const OnnxNode& node) {
  OnnxConstant filled{node.list_or_input("shape", 0)};
  if (element_count(filled.dims) > kMaxShapeValues) return std::nullopt;
  filled.computed.assign(element_count(filled.dims), node.tensor_number("value", 0));
  return filled;
}

// Of whole numbers, as sizes are.
std::optional<OnnxConstant> fold_arithmetic(const OnnxNode& node) {
  const std::vector<double> left = node.numbers(0);
  const std::vector<double> right = node.numbers(1);
  if (left.size() != 1 && right.size() != 1 && node.dims(0) != node.dims(1)) return std::nullopt;
  const bool like_left = right.size() == 1 && (left.size() != 1 || node.dims(0).size() > node.dims(1).size());
  OnnxConstant result{node.dims(like_left ? 0 : 1)};
  for (size_t i = 0; i < (like_left ? left : right).size(); ++i) {
    const double a = left[i % left.size()];
    const double b = right[i % right.size()];
    const std::string& op = node.op();
    if (a != std::trunc(a) || b != std::trunc(b) || (op == "Div" && b == 0)) return std::nullopt;
    const double value = op == "Add" ? a + b : op == "Sub" ? a - b : op == "Mul" ? a * b : std::trunc(a / b);
    if (std::abs(value) > 0x1p52) return std::nullopt;
    result.computed.push_back(value);
  }
  return result;
}

}  // namespace

std::optional<Dims> reshaped_dims(const OnnxNode& node) {
  if (node.op() == "Flatten") return flatten_dims(node);
  if (node.op() == "Reshape") return reshape_dims(node);
  if (node.op() == "Squeeze") return squeeze_dims(node);
  if (node.op() == "Unsqueeze") return unsqueeze_dims(node);
  return std::nullopt;
}

std::optional<OnnxConstant> fold_constant(const OnnxNode& node) {
  const std::string& op = node.op();
  if (op == "Constant") return fold_literal(node);
  if (op == "Shape") return fold_shape(node);
  if (op == "Identity" || op == "Cast") return node.constant(0);
  if (op == "Gather") return fold_gather(node);
  if (op == "Concat") return fold_concat(node);
  if (op == "Slice") return fold_slice(node);
  if (op == "Transpose") return fold_transpose(node);
  if (op == "ConstantOfShape") return fold_fill(node);
  if (op == "Add" || op == "Sub" || op == "Mul" || op == "Div") return fold_arithmetic(node);
  std::optional<Dims> dims = reshaped_dims(node);
  if (!dims) return std::nullopt;
  OnnxConstant reshaped = node.constant(0);
  if (reshaped.transposed) reshaped = {.computed = node.numbers(0)};
  reshaped.dims = std::move(*dims);
  return reshaped;
}

}  // namespace fxsim
