#include "workloads/network/shapes.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/error.h"

namespace fxsim {
namespace {

// Anything larger fails within_limits() just the same.
int clamp_extent(int64_t extent) { return static_cast<int>(std::min(extent, kMaxSampleValues + 1)); }

MapShape windowed_shape(const Layer& layer, int channels) {
  const Window& window = layer.window;
  const int64_t height = window_positions(layer.input.height, window.y, layer.ceil);
  const int64_t width = window_positions(layer.input.width, window.x, layer.ceil);
  if (height == 0 || width == 0) {
    throw InputError(fmt::format("its {}x{} kernel is larger than its {}x{} input: shrink the kernel or add padding",
                                 window.y.kernel, window.x.kernel, layer.input.height, layer.input.width));
  }
  return {channels, clamp_extent(height), clamp_extent(width)};
}

MapShape conv_shape(const Layer& layer) {
  if (layer.input.channels % layer.groups != 0 || layer.output.channels % layer.groups != 0) {
    throw InputError(fmt::format("{} groups do not divide its {} input and {} output channels: change 'groups'",
                                 layer.groups, layer.input.channels, layer.output.channels));
  }
  return windowed_shape(layer, layer.output.channels);
}

MapShape pool_shape(const Layer& layer) {
  for (const WindowAxis& axis : {layer.window.y, layer.window.x}) {
    if (axis.padding < axis.kernel) continue;
    throw InputError(fmt::format("with padding {}, a window of {} would hold no input: use less padding", axis.padding,
                                 axis.kernel));
  }
  return windowed_shape(layer, layer.input.channels);
}

// An addition may broadcast a source along its axes of size 1.
MapShape joined_shape(LayerType type, const std::vector<MapShape>& sources) {
  MapShape joined = sources.front();
  for (size_t i = 1; i < sources.size(); ++i) {
    const MapShape& next = sources[i];
    const auto join = [&](int a, int b) {
      if (a == b || (type == LayerType::kAdd && std::min(a, b) == 1)) return std::max(a, b);
      throw InputError(fmt::format("cannot join maps of {} and {}: make their sizes agree", to_string(sources.front()),
                                   to_string(next)));
    };
    joined = {type == LayerType::kConcat ? clamp_extent(int64_t{joined.channels} + next.channels)
                                         : join(joined.channels, next.channels),
              join(joined.height, next.height), join(joined.width, next.width)};
  }
  return joined;
}

MapShape output_shape(const Layer& layer, const std::vector<MapShape>& sources) {
  switch (layer.type) {
    case LayerType::kDense:
      return {layer.output.channels, 1, 1};
    case LayerType::kConv:
      return conv_shape(layer);
    case LayerType::kMaxPool:
    case LayerType::kAvgPool:
      return pool_shape(layer);
    case LayerType::kAdd:
    case LayerType::kConcat:
      return joined_shape(layer.type, sources);
    case LayerType::kRelu:
    case LayerType::kBatchNorm:
      break;
  }
  return layer.input;
}

void require_within_limits(const MapShape& shape, std::string_view role) {
  if (within_limits(shape)) return;
  throw InputError(fmt::format("its {} of {} is not within 1 to {} values a sample: change its size", role,
                               to_string(shape), kMaxSampleValues));
}

}  // namespace

std::string to_string(const MapShape& shape) {
  return fmt::format("{}x{}x{}", shape.channels, shape.height, shape.width);
}

bool within_limits(const MapShape& shape) {
  return std::min({shape.channels, shape.height, shape.width}) >= 1 &&
         shape.pixels() <= kMaxSampleValues / shape.channels;
}

int64_t window_positions(int size, const WindowAxis& axis, bool ceil) {
  const int64_t travel = size + int64_t{2} * axis.padding - axis.kernel + (ceil ? axis.stride - 1 : 0);
  if (travel < 0) return 0;
  const int64_t last = travel / axis.stride;
  return ceil && last * axis.stride >= int64_t{size} + axis.padding ? last : last + 1;
}

void infer_shapes(Layer& layer, const std::vector<Layer>& earlier, const MapShape& network_input) {
  std::vector<MapShape> sources;
  sources.reserve(layer.sources.size());
  for (const int source : layer.sources)
    sources.push_back(source == kNetworkInput ? network_input : earlier.at(source).output);
  if (sources.empty()) sources.push_back(layer.input);
  if (sources.size() > 1 && layer.type != LayerType::kAdd && layer.type != LayerType::kConcat) {
    throw InputError("only add and concat layers take several sources: give one");
  }

  layer.input = sources.front();
  require_within_limits(layer.input, "input");
  layer.output = output_shape(layer, sources);
  require_within_limits(layer.output, "output");
  if (!layer.has_weights()) return;
  if (layer.window.taps() > kMaxLayerWeights || layer.fan_in() > kMaxLayerWeights / layer.output.channels) {
    throw InputError(fmt::format("it has over {} weights: make it smaller", kMaxLayerWeights));
  }
}

}  // namespace fxsim
