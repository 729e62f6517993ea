#include "workloads/import/onnx_window.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/error.h"
#include "tb/io/text.h"
#include "workloads/network/shapes.h"

namespace fxsim {
namespace {

// ONNX pads each end of an axis by itself. A layer has one padding, and `ceil` to reach further at the end.
struct OnnxAxis {
  int size = 0;
  WindowAxis window;
  int64_t positions = 0;
  Range averaged;  // the inputs and padding that count in an average's divisor

  bool is_matched(LayerType type, bool ceil) const {
    if (window_positions(size, window, ceil) != positions) return false;
    const auto same_divisor = [&](int64_t index) {
      const Range under = window.under(index);
      return under.intersect(averaged).size() == under.intersect({-window.padding, size + window.padding}).size();
    };
    return type != LayerType::kAvgPool || (same_divisor(0) && same_divisor(positions - 1));
  }
};

void require_window_sizes(std::string_view name, const Dims& sizes, size_t count, int64_t min) {
  const auto in_range = [&](int64_t size) { return size >= min && size <= kMaxSampleValues / 8; };
  if (sizes.size() == count && std::ranges::all_of(sizes, in_range)) return;
  throw InputError(
      fmt::format("{} {} is not supported: use a 2-D window with sizes from {}", name, dims_text(sizes), min));
}

Dims window_pads(const OnnxNode& node, const Dims& sizes, const Dims& kernel, const Dims& strides) {
  const std::string mode = node.text("auto_pad", "NOTSET");
  Dims pads(4);
  if (mode == "NOTSET") return node.list("pads", pads);
  if (mode == "VALID") return pads;
  if (mode != "SAME_UPPER" && mode != "SAME_LOWER")
    throw InputError(fmt::format("auto_pad {} is not supported: give pads", in_quotes(mode)));
  for (size_t i = 0; i < 2; ++i) {
    const int64_t total = std::max<int64_t>((sizes[i] - 1) / strides[i] * strides[i] + kernel[i] - sizes[i], 0);
    pads[i] = mode == "SAME_UPPER" ? total / 2 : total - total / 2;
    pads[i + 2] = total - pads[i];
  }
  return pads;
}

}  // namespace

void read_onnx_window(const OnnxNode& node, const Dims& kernel, const EdgePads& zeros, Layer& layer) {
  require_window_sizes("kernel_shape", kernel, 2, 1);
  const Dims strides = node.list("strides", {1, 1});
  require_window_sizes("strides", strides, 2, 1);
  if (const Dims dilations = node.list("dilations", {1, 1}); dilations != Dims{1, 1})
    throw InputError(fmt::format("dilations {} is not supported: use a dilation of 1", dims_text(dilations)));
  const Dims padded = {layer.input.height + zeros[0] + zeros[2], layer.input.width + zeros[1] + zeros[3]};
  Dims pads = window_pads(node, padded, kernel, strides);
  require_window_sizes("pads", pads, 4, 0);
  const bool ceil = layer.type != LayerType::kConv && node.integer("ceil_mode", 0) != 0;
  const bool counts_pads = node.integer("count_include_pad", 0) != 0;

  std::array<OnnxAxis, 2> axes;
  for (size_t i = 0; i < 2; ++i) {
    OnnxAxis& axis = axes[i];
    const int64_t travel = padded[i] + pads[i] + pads[i + 2] - kernel[i] + (ceil ? strides[i] - 1 : 0);
    axis.positions = travel < 0 ? 0 : travel / strides[i] + 1;
    if (ceil && (axis.positions - 1) * strides[i] >= padded[i] + pads[i]) --axis.positions;
    pads[i] += zeros[i];
    pads[i + 2] += zeros[i + 2];
    axis.size = i == 0 ? layer.input.height : layer.input.width;
    axis.window = {static_cast<int>(kernel[i]), static_cast<int>(strides[i]), static_cast<int>(pads[i])};
    axis.averaged = counts_pads ? Range{-pads[i], axis.size + pads[i + 2]} : Range{-zeros[i], axis.size + zeros[i + 2]};
  }
  layer.window = {axes[0].window, axes[1].window};
  for (const bool rounds_up : {ceil, !ceil && layer.type != LayerType::kConv}) {
    layer.ceil = rounds_up;
    if (axes[0].is_matched(layer.type, rounds_up) && axes[1].is_matched(layer.type, rounds_up)) return;
  }
  if (pads[0] != pads[2] || pads[1] != pads[3])
    throw InputError(fmt::format("the asymmetric pads {} are not supported: pad both sides alike", dims_text(pads)));
  if (layer.type == LayerType::kAvgPool && !counts_pads)
    throw InputError(
        "count_include_pad = 0 is not supported with padding: count the padding, as PyTorch does by default");
  throw InputError("ceil_mode is not supported after this Pad: give the padding to the pooling itself");
}

}  // namespace fxsim
