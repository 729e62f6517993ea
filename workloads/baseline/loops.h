// The float baseline's loops. Feature maps have a row for each (sample, y, x) and a column for each channel. Every
// instruction set gives the same bits, since no loop reorders a sum.
#pragma once

#include <cstdint>

#include "workloads/network/workload.h"

namespace fxsim::loops {

void round_to_halves(float* values, int64_t count);

void add_to_each_row(const float* row, int64_t rows, int64_t cols, float* matrix);
void sum_rows(const float* matrix, int64_t rows, int64_t cols, float* sums);

void relu(float* values, int64_t count);
void relu_gradient(const float* outputs, int64_t count, float* errors);

// Some rows of a convolution's patch matrix. Both arrays must be Buffers: it reads and writes past their ends.
void gather_patches(const Layer& layer, const float* inputs, Range rows, float* patches);
// Adds each value to the input that gather_patches() would take it from.
void scatter_patches(const Layer& layer, const float* patches, Range rows, float* inputs);

// These take one sample. A choice is the input's index. The gradients add to `input_errors`.
void max_pool(const Layer& layer, const float* inputs, float* outputs, int32_t* choices);
void max_pool_gradient(const float* errors, const int32_t* choices, int64_t count, float* input_errors);
void average_pool(const Layer& layer, const float* inputs, float* outputs);
void average_pool_gradient(const Layer& layer, const float* errors, float* input_errors);

// V = momentum V - gradient G - decay W, then W = W + V.
struct UpdateRule {
  float momentum = 0;
  float gradient = 0;
  float decay = 0;
  bool half = false;  // G, V and W are rounded to halves
};
// `velocities` is null without momentum.
void update(UpdateRule rule, const float* gradients, int64_t count, float* velocities, float* weights);

}  // namespace fxsim::loops
