// The values of ONNX tensors, in whichever of the format's ways they are stored.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "tb/io/sha256.h"

namespace onnx {
class TensorProto;
}

namespace fxsim {

using Dims = std::vector<int64_t>;

// "[1, 3, 32, 32]"
std::string dims_text(const Dims& dims);
// Throws InputError for a negative size or a count beyond any layer's.
int64_t element_count(const Dims& dims);

// A tensor that is known without running the network: a parameter, or a step in working out a shape.
struct OnnxConstant {
  Dims dims = {};
  const onnx::TensorProto* stored = nullptr;  // read only when needed
  std::vector<double> computed = {};          // with neither, it is a parameter that was left out of the file
  bool transposed = false;                    // `stored` is a matrix with `dims` the other way round
};

class OnnxTensorReader {
 public:
  // External data lies in `folder`, and is added to `checksum` as it is read.
  OnnxTensorReader(std::filesystem::path folder, Sha256& checksum) : folder_(std::move(folder)), checksum_(checksum) {}

  // These give the values in row-major order, or throw InputError.
  std::vector<float> parameters(const OnnxConstant& constant);
  std::vector<double> numbers(const OnnxConstant& constant);  // of a small tensor
  Dims integers(const OnnxConstant& constant);                // likewise; huge ones are clamped

 private:
  template <class Value>
  std::vector<Value> values(const OnnxConstant& constant);
  std::string external_bytes(const onnx::TensorProto& tensor, int64_t count);

  std::filesystem::path folder_;
  Sha256& checksum_;
};

// The most values in a tensor that serves to work out a shape.
inline constexpr int64_t kMaxShapeValues = 64;

template <class Value>
std::vector<Value> transposed_matrix(const std::vector<Value>& values, size_t rows) {
  std::vector<Value> turned(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t cols = values.size() / rows;
    turned[i % cols * rows + i / cols] = values[i];
  }
  return turned;
}

}  // namespace fxsim
