// Shape inference, whatever kind of file the layers came from.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "workloads/network/workload.h"

namespace fxsim {

inline constexpr int kMaxLayers = 4096;
inline constexpr int64_t kMaxSampleValues = int64_t{1} << 30;  // in one layer's input or output
inline constexpr int64_t kMaxLayerWeights = (int64_t{1} << 31) - 1;

// "3x32x32"
std::string to_string(const MapShape& shape);

// Whether there are 1 to kMaxSampleValues values; safe where size() would overflow.
bool within_limits(const MapShape& shape);

// How many places a window takes along `size` inputs; 0 if it does not fit. With `ceil` the last may overhang the
// padding, provided that it starts before the inputs end.
int64_t window_positions(int size, const WindowAxis& axis, bool ceil);

// Sets `input` and `output` of a layer that follows `earlier`. Dense and convolution layers come with
// `output.channels`, and a layer without sources with `input`. Throws InputError; the caller adds the place and the
// layer's name.
void infer_shapes(Layer& layer, const std::vector<Layer>& earlier, const MapShape& network_input);

}  // namespace fxsim
