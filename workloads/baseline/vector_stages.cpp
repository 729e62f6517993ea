#include "workloads/baseline/stage.h"

namespace fxsim {
namespace {

// A stage that takes one sample at a time.
class VectorStage : public Stage, protected StageSetup {
 public:
  explicit VectorStage(const StageSetup& setup) : StageSetup(setup) {}

  void forward(int64_t samples) final { for_each_sample(samples, &VectorStage::forward_sample); }
  void backward(int64_t samples, const loops::UpdateRule& /*rule*/) final {
    for_each_sample(samples, &VectorStage::backward_sample);
  }

 protected:
  // Each takes the indices of the sample's first input and first output.
  virtual void forward_sample(int64_t in, int64_t out) = 0;
  virtual void backward_sample(int64_t in, int64_t out) = 0;

 private:
  void for_each_sample(int64_t samples, void (VectorStage::*pass)(int64_t, int64_t)) {
    const int64_t grain = ceil_div(kCopyGrainBytes / sizeof(float), layer.input.size());
    team.share(samples, grain, [&](const Team::Share& share) {
      for (int64_t sample = share.items.begin; sample < share.items.end; ++sample) {
        (this->*pass)(sample * layer.input.size(), sample * layer.output.size());
      }
    });
  }
};

class ReluStage : public VectorStage {
 public:
  using VectorStage::VectorStage;

 private:
  void forward_sample(int64_t /*in*/, int64_t out) override { loops::relu(output.values + out, layer.output.size()); }
  void backward_sample(int64_t /*in*/, int64_t out) override {
    loops::relu_gradient(output.values + out, layer.output.size(), output.errors + out);
  }
};

class MaxPoolStage : public VectorStage {
 public:
  explicit MaxPoolStage(const StageSetup& setup) : VectorStage(setup), choices_(batch * layer.output.size()) {}

 private:
  void forward_sample(int64_t in, int64_t out) override {
    loops::max_pool(layer, input.values + in, output.values + out, &choices_[out]);
  }
  void backward_sample(int64_t in, int64_t out) override {
    std::fill_n(input.errors + in, layer.input.size(), 0.0F);
    loops::max_pool_gradient(output.errors + out, &choices_[out], layer.output.size(), input.errors + in);
    store(input.errors + in, layer.input.size());
  }

  std::vector<int32_t> choices_;
};

class AveragePoolStage : public VectorStage {
 public:
  using VectorStage::VectorStage;

 private:
  void forward_sample(int64_t in, int64_t out) override {
    loops::average_pool(layer, input.values + in, output.values + out);
    store(output.values + out, layer.output.size());
  }
  void backward_sample(int64_t in, int64_t out) override {
    std::fill_n(input.errors + in, layer.input.size(), 0.0F);
    loops::average_pool_gradient(layer, output.errors + out, input.errors + in);
    store(input.errors + in, layer.input.size());
  }
};

}  // namespace

std::unique_ptr<Stage> make_vector_stage(const StageSetup& setup) {
  if (setup.layer.type == LayerType::kRelu) return std::make_unique<ReluStage>(setup);
  if (setup.layer.type == LayerType::kMaxPool) return std::make_unique<MaxPoolStage>(setup);
  return std::make_unique<AveragePoolStage>(setup);
}

}  // namespace fxsim
