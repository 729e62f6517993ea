#pragma once

#include "workloads/import/onnx_node.h"

namespace fxsim {

// Sets `window` and `ceil` of a convolution or pooling layer, whose `type` and `input` are set, so that it computes
// what the node does after a Pad of `zeros`. Throws InputError if none does.
void read_onnx_window(const OnnxNode& node, const Dims& kernel, const EdgePads& zeros, Layer& layer);

}  // namespace fxsim
