// With X the input or its patches, W the weights (a row for each output) and E the errors at the output:
//
//     output = X W^T + bias        errors at X = E W        gradient = E^T X
#include "workloads/baseline/blas.h"
#include "workloads/baseline/stage.h"

namespace fxsim {
namespace {

// The part of a patch matrix or a gradient that is made and used in one go: 1 MiB, to stay in the cache.
constexpr int64_t kBlockFloats = int64_t{1} << 18;
// BLAS repacks the other factor in each call, which fewer rows or columns than this would not repay.
constexpr int64_t kLeastPanel = 128;

class GemmStage : public Stage, protected StageSetup {
 protected:
  explicit GemmStage(const StageSetup& setup) : StageSetup(setup) {}

  int64_t block_rows() const { return std::max(kBlockFloats / depth, kLeastPanel); }
  Blas::Factor weights(int64_t row = 0, int64_t col = 0) const {
    return {parameters.weights.data() + row * depth + col, depth};
  }

  void finish_outputs(Range rows) const {
    float* values = output.values + rows.begin * width;
    if (layer.bias) loops::add_to_each_row(parameters.bias.data(), rows.size(), width, values);
    store(values, rows.size() * width);
  }

  void update_weights(const loops::UpdateRule& rule, Range rows, const float* gradients) const {
    const int64_t first = rows.begin * depth;
    loops::update(rule, gradients, rows.size() * depth,
                  velocities.weights.empty() ? nullptr : &velocities.weights[first], &parameters.weights[first]);
  }

  void update_bias(const loops::UpdateRule& rule, const float* gradients) const {
    loops::update(rule, gradients, width, velocities.bias.empty() ? nullptr : velocities.bias.data(),
                  parameters.bias.data());
  }

  const Blas& blas = Blas::load();
  const int64_t depth = layer.fan_in();
  const int64_t width = layer.output.channels;
};

// Threads share the weights.
class DenseStage : public GemmStage {
 public:
  explicit DenseStage(const StageSetup& setup) : GemmStage(setup), bias_gradient_(width) {
    team.reserve_scratch(std::min(block_rows(), width) * depth);
  }

  void forward(int64_t samples) override {
    team.share(width, kGrain, [&](const Team::Share& share) {
      const Range cols = share.items;
      blas.multiply({input.values, depth}, weights(cols.begin).transpose(), depth,
                    {output.values + cols.begin, width, samples, cols.size()});
    });
    finish_outputs({0, samples});
  }

  void backward(int64_t samples, const loops::UpdateRule& rule) override {
    if (input.errors != nullptr) make_input_errors(samples);
    team.share(width, kGrain, [&](const Team::Share& share) {
      for (int64_t first = share.items.begin; first < share.items.end; first += block_rows()) {
        const Range rows = share.items.slice(first, block_rows());
        blas.multiply(Blas::Factor{output.errors + first, width}.transpose(), {input.values, depth}, samples,
                      {share.scratch, depth, rows.size(), depth});
        update_weights(rule, rows, share.scratch);
      }
    });
    if (!layer.bias) return;
    loops::sum_rows(output.errors, samples, width, bias_gradient_.data());
    update_bias(rule, bias_gradient_.data());
  }

 private:
  static constexpr int64_t kGrain = 3 * kLeastPanel / 2;

  void make_input_errors(int64_t samples) {
    team.share(depth, kGrain, [&](const Team::Share& share) {
      const Range cols = share.items;
      blas.multiply({output.errors, width}, weights(0, cols.begin), width,
                    {input.errors + cols.begin, depth, samples, cols.size()});
    });
    store(input.errors, samples * depth);
  }

  std::vector<float> bias_gradient_;
};

// Threads share the samples. Each share has a gradient of its own, and these are added in order.
class ConvStage : public GemmStage {
 public:
  explicit ConvStage(const StageSetup& setup)
      : GemmStage(setup), partial_gradients_(Team::shares(batch, grain_) * gradient_size_), gradient_(gradient_size_) {
    team.reserve_scratch(std::min(block_rows(), batch * layer.output.pixels()) * depth);
  }

  void forward(int64_t samples) override {
    team.share(samples, grain_, [&](const Team::Share& share) {
      const Range all = rows_of(share.items);
      for (int64_t first = all.begin; first < all.end; first += block_rows()) {
        const Range rows = all.slice(first, block_rows());
        loops::gather_patches(layer, input.values, rows, share.scratch);
        blas.multiply({share.scratch, depth}, weights().transpose(), depth,
                      {output.values + first * width, width, rows.size(), width});
        finish_outputs(rows);
      }
    });
  }

  void backward(int64_t samples, const loops::UpdateRule& rule) override {
    team.share(samples, grain_, [&](const Team::Share& share) {
      if (input.errors != nullptr) make_input_errors(share);
      make_gradient(share);
    });
    loops::sum_rows(partial_gradients_.data(), Team::shares(samples, grain_), gradient_size_, gradient_.data());
    update_weights(rule, {0, width}, gradient_.data());
    if (layer.bias) update_bias(rule, &gradient_[width * depth]);
  }

 private:
  Range rows_of(Range samples) const {
    return {samples.begin * layer.output.pixels(), samples.end * layer.output.pixels()};
  }

  void make_input_errors(const Team::Share& share) {
    float* errors = input.errors + share.items.begin * layer.input.size();
    const int64_t count = share.items.size() * layer.input.size();
    std::fill_n(errors, count, 0.0F);
    const Range all = rows_of(share.items);
    for (int64_t first = all.begin; first < all.end; first += block_rows()) {
      const Range rows = all.slice(first, block_rows());
      blas.multiply({output.errors + first * width, width}, weights(), width,
                    {share.scratch, depth, rows.size(), depth});
      loops::scatter_patches(layer, share.scratch, rows, input.errors);
    }
    store(errors, count);
  }

  void make_gradient(const Team::Share& share) {
    float* gradient = &partial_gradients_[share.index * gradient_size_];
    const Range all = rows_of(share.items);
    for (int64_t first = all.begin; first < all.end; first += block_rows()) {
      const Range rows = all.slice(first, block_rows());
      loops::gather_patches(layer, input.values, rows, share.scratch);
      blas.multiply(Blas::Factor{output.errors + first * width, width}.transpose(), {share.scratch, depth}, rows.size(),
                    {gradient, depth, width, depth, first != all.begin});
    }
    if (layer.bias) loops::sum_rows(output.errors + all.begin * width, all.size(), width, gradient + width * depth);
  }

  const int64_t grain_ = ceil_div(kLeastPanel, layer.output.pixels());  // in samples
  const int64_t gradient_size_ = width * depth + width;                 // the weights', then the bias's
  std::vector<float> partial_gradients_;
  std::vector<float> gradient_;
};

}  // namespace

std::unique_ptr<Stage> make_gemm_stage(const StageSetup& setup) {
  if (setup.layer.type == LayerType::kDense) return std::make_unique<DenseStage>(setup);
  return std::make_unique<ConvStage>(setup);
}

}  // namespace fxsim
