#include "workloads/baseline/float_engine.h"

#include <bit>
#include <cmath>
#include <deque>
#include <numeric>

#include "workloads/baseline/stage.h"
#include "workloads/training/randomness.h"

namespace fxsim {
namespace {

// The loss takes no probability below this, as in fixed point.
constexpr double kLeastProbability = 0x1p-30;

// Visits (index in PyTorch's order, index with channels last) for `maps` feature maps, one after the other.
template <class Visitor>
void for_each_place(int64_t maps, int64_t channels, int64_t pixels, const Visitor& visit) {
  int64_t index = 0;
  for (int64_t map = 0; map < maps; ++map) {
    for (int64_t channel = 0; channel < channels; ++channel) {
      for (int64_t pixel = 0; pixel < pixels; ++pixel) visit(index++, (map * pixels + pixel) * channels + channel);
    }
  }
}

enum class Reorder { kToChannelsLast, kToPyTorch };

// Copies the bits of parameters from one order to the other.
template <class To, class From>
void reorder(const Workload& workload, Reorder direction, const Parameters<From>& from, Parameters<To>& to) {
  to.resize(from.size());
  for (size_t i = 0; i < from.size(); ++i) {
    if (from[i].weights.empty()) continue;
    const Layer& layer = workload.layers[i];
    to[i].weights.resize(from[i].weights.size());
    for_each_place(layer.output.channels, layer.input.channels, layer.fan_in() / layer.input.channels,
                   [&](int64_t target, int64_t source) {
                     if (direction == Reorder::kToChannelsLast) std::swap(target, source);
                     to[i].weights[target] = std::bit_cast<To>(from[i].weights[source]);
                   });
    to[i].bias.resize(from[i].bias.size());
    std::ranges::transform(from[i].bias, to[i].bias.begin(), [](From value) { return std::bit_cast<To>(value); });
  }
}

class FloatEngine : public Engine {
 public:
  FloatEngine(const Workload& workload, uint64_t seed, int threads)
      : workload_(workload),
        half_(workload.numbers == NumberSystem::kFloat16),
        team_(threads),
        learning_rate_(learning_rate_at(workload.learning_rate, 1)),
        velocities_(workload.layers.size()),
        probabilities_(workload.classes()),
        evaluated_(workload.batch) {
    reorder(workload, Reorder::kToChannelsLast, initial_parameters(workload, seed), parameters_);
    round_parameters();
    input_ = logits_ = {allocate(workload.input), nullptr};
    for (size_t i = 0; i < workload.layers.size(); ++i) add_stage(i);
  }

  void begin_epoch(int epoch) override { learning_rate_ = learning_rate_at(workload_.learning_rate, epoch); }

  Score train(const Samples& samples, std::span<const int32_t> indices, Account& /*account*/) override {
    [[maybe_unused]] const FlushSubnormals flush;
    const Score score = forward(samples, indices);
    const loops::UpdateRule rule{static_cast<float>(workload_.momentum),
                                 static_cast<float>(learning_rate_ / static_cast<double>(indices.size())),
                                 static_cast<float>(learning_rate_ * workload_.weight_decay), half_};
    for (size_t i = stages_.size(); i-- > untrained_stages_;) stages_[i]->backward(std::ssize(indices), rule);
    return score;
  }

  Score evaluate(const Samples& samples, Range range, int64_t /*steps*/, Account& /*account*/) override {
    [[maybe_unused]] const FlushSubnormals flush;
    Score score;
    for (int64_t first = range.begin; first < range.end; first += workload_.batch) {
      const auto indices = std::span(evaluated_).first(range.slice(first, workload_.batch).size());
      std::iota(indices.begin(), indices.end(), static_cast<int32_t>(first));
      score += forward(samples, indices);
    }
    return score;
  }

  EngineState state() const override {
    EngineState state;
    reorder(workload_, Reorder::kToPyTorch, parameters_, state.parameters);
    if (workload_.momentum != 0) reorder(workload_, Reorder::kToPyTorch, velocities_, state.velocities);
    return state;
  }

  void restore(const EngineState& state) override {
    reorder(workload_, Reorder::kToChannelsLast, state.parameters, parameters_);
    if (!state.velocities.empty()) reorder(workload_, Reorder::kToChannelsLast, state.velocities, velocities_);
    round_parameters();
  }

 private:
  float* allocate(const MapShape& shape) { return buffers_.emplace_back().reserve(workload_.batch * shape.size()); }

  void store(float* values, int64_t count) const {
    if (half_) loops::round_to_halves(values, count);
  }

  void round_parameters() {
    for (StageParameters& layer : parameters_) {
      store(layer.weights.data(), std::ssize(layer.weights));
      store(layer.bias.data(), std::ssize(layer.bias));
    }
  }

  void add_stage(size_t index) {
    const Layer& layer = workload_.layers[index];
    const Maps input = logits_;
    const bool trained = layer.has_weights() || input.errors != nullptr;
    if (!trained) ++untrained_stages_;
    if (layer.type != LayerType::kRelu) logits_ = {allocate(layer.output), trained ? allocate(layer.output) : nullptr};
    if (workload_.momentum != 0) {
      velocities_[index].weights.resize(parameters_[index].weights.size());
      velocities_[index].bias.resize(parameters_[index].bias.size());
    }
    const StageSetup setup{layer, team_,   workload_.batch,    half_,
                           input, logits_, parameters_[index], velocities_[index]};
    stages_.push_back(layer.has_weights() ? make_gemm_stage(setup) : make_vector_stage(setup));
  }

  // Leaves the errors at the logits.
  Score forward(const Samples& samples, std::span<const int32_t> indices) {
    const int64_t count = std::ssize(indices);
    for (int64_t i = 0; i < count; ++i) load_sample(samples, indices[i], input_.values + i * workload_.input.size());
    for (const auto& stage : stages_) stage->forward(count);
    Score score;
    for (int64_t i = 0; i < count; ++i) score += softmax(i * workload_.classes(), samples.labels[indices[i]]);
    return score;
  }

  void load_sample(const Samples& samples, int64_t sample, float* values) const {
    const MapShape shape = workload_.input;
    if (samples.bytes.empty()) {
      const float* reals = &samples.reals[sample * shape.size()];
      for_each_place(1, shape.channels, shape.pixels(), [&](int64_t from, int64_t to) { values[to] = reals[from]; });
    } else {
      const uint8_t* bytes = &samples.bytes[sample * shape.size()];
      for_each_place(1, shape.channels, shape.pixels(),
                     [&](int64_t from, int64_t to) { values[to] = static_cast<float>(bytes[from]) / 255; });
    }
    store(values, shape.size());
  }

  // Of the sample whose logits start at `first`.
  Score softmax(int64_t first, int32_t label) {
    const MapShape shape = workload_.layers.back().output;
    std::vector<double>& p = probabilities_;
    for_each_place(1, shape.channels, shape.pixels(),
                   [&](int64_t category, int64_t place) { p[category] = logits_.values[first + place]; });
    const int64_t prediction = std::ranges::max_element(p) - p.begin();
    const double largest = p[prediction];
    double sum = 0;
    for (double& value : p) sum += value = std::exp(value - largest);
    for (double& value : p) value /= sum;
    for_each_place(1, shape.channels, shape.pixels(), [&](int64_t category, int64_t place) {
      logits_.errors[first + place] = static_cast<float>(p[category] - (category == label ? 1 : 0));
    });
    store(logits_.errors + first, shape.size());
    // fmax() passes over a NaN, so a run that has diverged has the largest loss.
    return {1, prediction == label ? 0 : 1, -std::log(std::fmax(p[label], kLeastProbability))};
  }

  const Workload& workload_;
  bool half_;
  Team team_;
  double learning_rate_;
  std::vector<StageParameters> parameters_;
  std::vector<StageParameters> velocities_;
  std::deque<Buffer<float>> buffers_;
  Maps input_;
  Maps logits_;  // the last stage's output
  std::vector<std::unique_ptr<Stage>> stages_;
  size_t untrained_stages_ = 0;  // before the first with weights
  std::vector<double> probabilities_;
  std::vector<int32_t> evaluated_;
};

}  // namespace

std::unique_ptr<Engine> make_float_engine(const Workload& workload, uint64_t seed, int threads) {
  return std::make_unique<FloatEngine>(workload, seed, threads);
}

}  // namespace fxsim
