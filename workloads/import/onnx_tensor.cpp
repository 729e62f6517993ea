#include "workloads/import/onnx_tensor.h"

#include <fmt/core.h>
#include <onnx.pb.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <fstream>
#include <limits>

#include "model/error.h"
#include "tb/io/number.h"
#include "tb/io/text.h"

namespace fxsim {
namespace {

using onnx::TensorProto;

static_assert(std::endian::native == std::endian::little);

[[noreturn]] void refuse_tensor(const TensorProto& tensor, std::string_view cause) {
  throw InputError(fmt::format("tensor {} {}", in_quotes(tensor.name()), cause));
}

double half_value(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  if (exponent == 31) return std::numeric_limits<double>::infinity();  // or NaN: both are refused
  const double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  return bits >> 15 ? -size : size;
}

double bfloat_value(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

// Calls visit(the type of a raw value, the field that lists values otherwise, what such a value stands for).
template <class Visit>
auto with_element_type(const TensorProto& tensor, const Visit& visit) {
  const auto plain = [](auto value) { return static_cast<double>(value); };
  switch (tensor.data_type()) {
    case TensorProto::FLOAT:
      return visit(float{}, tensor.float_data(), plain);
    case TensorProto::DOUBLE:
      return visit(double{}, tensor.double_data(), plain);
    case TensorProto::FLOAT16:
      return visit(uint16_t{}, tensor.int32_data(), half_value);
    case TensorProto::BFLOAT16:
      return visit(uint16_t{}, tensor.int32_data(), bfloat_value);
    case TensorProto::INT32:
      return visit(int32_t{}, tensor.int32_data(), plain);
    case TensorProto::INT64:
      return visit(int64_t{}, tensor.int64_data(), plain);
    default:
      refuse_tensor(tensor, fmt::format("has element type {}: export the model in float32", tensor.data_type()));
  }
}

}  // namespace

std::string dims_text(const Dims& dims) {
  std::string text;
  for (size_t i = 0; i < std::min<size_t>(dims.size(), kMaxShapeValues); ++i)
    text += fmt::format("{}{}", i > 0 ? ", " : "", dims[i]);
  return '[' + text + ']';
}

int64_t element_count(const Dims& dims) {
  constexpr int64_t kMostValues = int64_t{1} << 50;
  int64_t count = 1;
  for (const int64_t size : dims) {
    if (size < 0 || size > kMostValues / std::max<int64_t>(count, 1) || dims.size() > kMaxShapeValues)
      throw InputError(fmt::format("no tensor can have the shape {}: export the model again", dims_text(dims)));
    count *= size;
  }
  return count;
}

std::string OnnxTensorReader::external_bytes(const TensorProto& tensor, int64_t count) {
  std::filesystem::path location;
  uint64_t offset = 0;
  for (const auto& entry : tensor.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if (entry.key() == "offset") offset = parse_unsigned(entry.value());
  }
  if (location.is_absolute() || std::find(location.begin(), location.end(), "..") != location.end()) {
    refuse_tensor(tensor, fmt::format("lies in {}, outside the model's folder: export the model again",
                                      in_quotes(location.string())));
  }
  const std::filesystem::path path = folder_ / location;
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path, error);
  if (error || offset > size || size - offset < static_cast<uint64_t>(count)) {
    refuse_tensor(tensor, fmt::format("lies in {}, which is {}: copy that file along with the model",
                                      printable(path.string()), error ? "missing" : "cut short"));
  }
  std::string bytes(count, '\0');
  if (!std::ifstream(path, std::ios::binary).seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), count))
    refuse_tensor(tensor, fmt::format("lies in {}, which cannot be read: check its mode", printable(path.string())));
  checksum_.update(bytes);
  return bytes;
}

template <class Value>
std::vector<Value> OnnxTensorReader::values(const OnnxConstant& constant) {
  const size_t count = element_count(constant.dims);
  if (!constant.stored) {
    if (constant.computed.size() != count)
      throw InputError("a parameter has no values: export with export_params=True");
    return {constant.computed.begin(), constant.computed.end()};
  }
  const TensorProto& tensor = *constant.stored;
  std::vector<Value> all = with_element_type(tensor, [&](auto raw, const auto& listed, const auto& value_of) {
    const bool external = tensor.data_location() == TensorProto::EXTERNAL;
    const std::string outside = external ? external_bytes(tensor, static_cast<int64_t>(count * sizeof raw)) : "";
    const std::string& bytes = external ? outside : tensor.raw_data();
    if (bytes.empty() ? static_cast<size_t>(listed.size()) != count : bytes.size() != count * sizeof raw)
      refuse_tensor(tensor, fmt::format("does not hold the {} values of its shape: export the model again", count));
    std::vector<Value> decoded(count);
    for (size_t i = 0; i < count; ++i) {
      if (bytes.empty()) {
        raw = static_cast<decltype(raw)>(listed[static_cast<int>(i)]);
      } else {
        std::memcpy(&raw, &bytes[i * sizeof raw], sizeof raw);
      }
      const double value = value_of(raw);
      if (!(std::abs(value) <= std::numeric_limits<float>::max()))
        refuse_tensor(tensor, "holds an infinity or a NaN: export a model whose training has not diverged");
      decoded[i] = static_cast<Value>(value);
    }
    return decoded;
  });
  if (constant.transposed) return transposed_matrix(all, constant.dims.back());
  return all;
}

std::vector<float> OnnxTensorReader::parameters(const OnnxConstant& constant) { return values<float>(constant); }

std::vector<double> OnnxTensorReader::numbers(const OnnxConstant& constant) {
  if (element_count(constant.dims) > kMaxShapeValues) {
    throw InputError(fmt::format("it computes with a constant of shape {}: export with do_constant_folding=True",
                                 dims_text(constant.dims)));
  }
  return values<double>(constant);
}

Dims OnnxTensorReader::integers(const OnnxConstant& constant) {
  constexpr double kHuge = 0x1p52;
  Dims all;
  for (const double number : numbers(constant)) all.push_back(static_cast<int64_t>(std::clamp(number, -kHuge, kHuge)));
  return all;
}

}  // namespace fxsim
