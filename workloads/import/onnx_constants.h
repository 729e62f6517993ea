// The operators that make no layer: they change a shape, or work one out, as x.view(x.size(0), -1) and F.pad do.
#pragma once

#include <optional>

#include "workloads/import/onnx_node.h"

namespace fxsim {

// The shape that Flatten, Reshape, Squeeze or Unsqueeze gives its first input; none for other operators.
std::optional<Dims> reshaped_dims(const OnnxNode& node);

// The result of a Shape, or of an operator whose inputs are all constants; none if it is not supported.
std::optional<OnnxConstant> fold_constant(const OnnxNode& node);

}  // namespace fxsim
