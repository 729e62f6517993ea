#include "workloads/baseline/float_engine.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <numeric>

#include "tests/support/noise_samples.h"
#include "workloads/baseline/half.h"
#include "workloads/network/workload_file.h"
#include "workloads/training/randomness.h"

namespace fxsim {
namespace {

constexpr uint64_t kSeed = 5;
constexpr float kSmallNudge = 1.0F / 2048;  // few ReLUs or maxima flip within it, and float32 still resolves the loss

constexpr const char* kEveryLayerType = R"([
    {type: conv, channels: 3, kernel: [3, 2], stride: [2, 1], padding: [1, 2]}, relu,
    {type: max_pool, kernel: 3, stride: 2, padding: 1, ceil: true},
    {type: conv, channels: 5, kernel: 3, stride: [1, 2], padding: 3, bias: false},
    {type: avg_pool, kernel: [3, 2], stride: 2, padding: 1, ceil: true}, relu,
    {type: dense, outputs: 7}, relu, {type: dense, outputs: 4, bias: false}])";
constexpr const char* kPoolFirstAndConvolutionLast = R"([
    {type: avg_pool, kernel: 2, stride: 1}, {type: conv, channels: 2, kernel: 3, stride: 2},
    {type: conv, channels: 3, kernel: [3, 2], stride: 2}])";

Workload float_workload(const std::string& layers, std::vector<std::string> sets = {}) {
  sets.insert(sets.begin(), {"rounding=float", "dataset=npy", "input=[2, 11, 9]", "batch=4", "init.sigma=fan-in",
                             "layers=" + layers});
  return builtin_workload("mnist-dnn", sets);
}

Score train_on_first(Engine& engine, const Samples& samples, int count) {
  std::vector<int32_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  Account account;
  return engine.train(samples, indices, account);
}

Score evaluate_all(Engine& engine, const Samples& samples) {
  Account account;
  return engine.evaluate(samples, {0, samples.count()}, 0, account);
}

template <class Value>
std::vector<float> flat_reals(const Parameters<Value>& parameters) {
  std::vector<float> reals;
  for (const LayerParameters<Value>& layer : parameters) {
    for (const Value value : layer.weights) reals.push_back(std::bit_cast<float>(value));
    for (const Value value : layer.bias) reals.push_back(std::bit_cast<float>(value));
  }
  return reals;
}

// A step subtracts the rate times the gradient of the mean loss. It checks up to `probes` values of each tensor.
void expect_finite_differences(const Workload& workload, int samples_in_batch, size_t probes, float nudge) {
  const Samples samples = noise_samples(workload, samples_in_batch);
  const auto engine = make_float_engine(workload, kSeed, 1);
  train_on_first(*engine, samples, samples_in_batch);  // a bias of 0 would put outputs in the padding on ReLU's kink
  EngineState before = engine->state();
  train_on_first(*engine, samples, samples_in_batch);
  const EngineState after = engine->state();

  const auto check = [&](std::vector<int32_t>& words, const std::vector<int32_t>& stepped, const std::string& name) {
    double steepest = 0;
    for (size_t i = 0; i < words.size(); i += words.size() / probes + 1) {
      const auto value = std::bit_cast<float>(words[i]);
      const auto loss_at = [&](float nudged) {
        words[i] = std::bit_cast<int32_t>(nudged);
        engine->restore(before);
        words[i] = std::bit_cast<int32_t>(value);
        return evaluate_all(*engine, samples).mean_loss();
      };
      const double slope = (loss_at(value + nudge) - loss_at(value - nudge)) / (2 * nudge);
      EXPECT_NEAR((value - std::bit_cast<float>(stepped[i])) / workload.learning_rate.initial, slope, 2e-4)
          << name << '[' << i << ']';
      steepest = std::max(steepest, std::abs(slope));
    }
    EXPECT_TRUE(words.empty() || steepest > 2e-3) << name << " has too little gradient to show anything";
  };
  for (size_t i = 0; i < workload.layers.size(); ++i) {
    check(before.parameters[i].weights, after.parameters[i].weights, workload.layers[i].name + " weights");
    check(before.parameters[i].bias, after.parameters[i].bias, workload.layers[i].name + " bias");
  }
}

TEST(FloatEngine, GradientsOfEveryLayerTypeAgreeWithFiniteDifferences) {
  expect_finite_differences(float_workload(kEveryLayerType), 3, 1000, kSmallNudge);
}

TEST(FloatEngine, GradientsAgreeWithAPoolFirstAndAConvolutionLast) {
  expect_finite_differences(float_workload(kPoolFirstAndConvolutionLast), 4, 1000, kSmallNudge);
}

// The second convolution has 4 shares of 2 blocks. The dense layers have 2 shares, and the first has 2 blocks in each.
TEST(FloatEngine, GradientsAgreeWhenTheWorkIsCutIntoSharesAndBlocks) {
  const std::string layers = R"([
      {type: conv, channels: 90, kernel: 1, padding: [0, 1]}, {type: conv, channels: 11, kernel: 5, padding: [3, 4]},
      {type: dense, outputs: 400}, {type: dense, outputs: 3}])";
  expect_finite_differences(float_workload(layers, {"learning_rate=0.0078125"}), 4, 7, 1.0F / 64);
}

TEST(FloatEngine, TheLossAndThePredictionFollowPyTorchsOrder) {
  Workload workload = float_workload("[{type: conv, channels: 2, kernel: 1}]", {"input=[2, 1, 2]"});
  workload.given_weights = {{{1, 0, 0, 2}, {0, 1}}};
  const Samples samples{workload.input, {}, {1, 4, 0.5, -1, 1, 4, 0.5, -1}, {1, 2}};  // the logits are 1, 4, 2, -1
  const Score score = evaluate_all(*make_float_engine(workload, kSeed, 1), samples);
  EXPECT_EQ(score.samples, 2);
  EXPECT_EQ(score.wrong, 1);
  EXPECT_NEAR(score.loss, 2 * std::log(std::exp(1) + std::exp(4) + std::exp(2) + std::exp(-1)) - 4 - 2, 1e-12);
}

TEST(FloatEngine, MomentumDecayAndTheEpochsRateEnterTheUpdate) {
  const Workload plain = float_workload(kEveryLayerType, {"learning_rate=1"});
  const Workload full = float_workload(
      kEveryLayerType, {"learning_rate=0.5", "learning_rate.epoch_factor=0.5", "momentum=0.75", "weight_decay=0.125"});
  const Samples samples = noise_samples(full, 4);
  const auto engine = make_float_engine(full, kSeed, 1), probe = make_float_engine(plain, kSeed, 1);
  train_on_first(*engine, samples, 4);
  const EngineState before = engine->state();
  engine->begin_epoch(2);
  train_on_first(*engine, samples, 3);
  probe->restore({before.parameters, {}, {}});
  train_on_first(*probe, samples, 3);

  const auto w = flat_reals(before.parameters), v = flat_reals(before.velocities);
  const auto next_w = flat_reals(engine->state().parameters), next_v = flat_reals(engine->state().velocities);
  const auto descended = flat_reals(probe->state().parameters);
  ASSERT_EQ(next_v.size(), w.size());
  for (size_t i = 0; i < w.size(); ++i) {
    EXPECT_NEAR(next_v[i], 0.75 * v[i] - 0.25 * (w[i] - descended[i]) - 0.25 * 0.125 * w[i], 1e-6) << i;
    EXPECT_EQ(next_w[i], w[i] + next_v[i]) << i;
  }
}

TEST(FloatEngine, StartsFromTheInitialWeightsOfFixedPoint) {
  const Workload workload = float_workload(kEveryLayerType);
  const EngineState state = make_float_engine(workload, kSeed, 1)->state();
  EXPECT_EQ(flat_reals(state.parameters), flat_reals(initial_parameters(workload, kSeed)));
  EXPECT_TRUE(state.velocities.empty());
}

TEST(FloatEngine, GoesOnFromAStateToTheSameBitsOnAnyNumberOfThreads) {
  for (const std::string rounding : {"float", "float16"}) {
    const Workload workload =
        builtin_workload("mnist-cnn", {"rounding=" + rounding, "batch=19", "layers.fc1.outputs=600"});
    const Samples samples = noise_samples(workload, 30);
    const auto first = make_float_engine(workload, kSeed, 1), second = make_float_engine(workload, kSeed + 1, 3);
    train_on_first(*first, samples, 19);
    ASSERT_NE(first->state(), second->state());
    second->restore(first->state());
    EXPECT_EQ(evaluate_all(*second, samples).samples, 30);
    for (const int count : {19, 7}) {
      EXPECT_EQ(train_on_first(*first, samples, count), train_on_first(*second, samples, count));
    }
    EXPECT_TRUE(first->state() == second->state()) << rounding;
  }
}

TEST(FloatEngine, Float16KeepsHalvesThatStayNearFloat32) {
  std::vector<std::vector<float>> runs;
  for (const std::string rounding : {"float16", "float"}) {
    const Workload workload = float_workload(kEveryLayerType, {"rounding=" + rounding, "momentum=0.9"});
    const auto engine = make_float_engine(workload, kSeed, 1);
    train_on_first(*engine, noise_samples(workload, 4), 4);
    runs.push_back(flat_reals(engine->state().parameters));
    for (const float velocity : flat_reals(engine->state().velocities)) runs.back().push_back(velocity);
  }
  EXPECT_NE(runs[0], runs[1]);
  for (size_t i = 0; i < runs[0].size(); ++i) {
    EXPECT_EQ(runs[0][i], round_to_half(runs[0][i])) << i;
    EXPECT_NEAR(runs[0][i], runs[1][i], 0x1p-9) << i;  // two units of a half near 1
  }
}

TEST(FloatEngine, Float16SumsInFloat32AndRoundsTheOutput) {
  Workload workload = float_workload("[{type: dense, outputs: 2}]", {"rounding=float16", "input=3"});
  workload.given_weights = {{{2048, 1, 1, 2048, 1, 0}, {0, 0}}};  // 2050, and 2049, which goes to 2048
  const Samples samples{workload.input, {255, 255, 255}, {}, {0}};
  EXPECT_NEAR(evaluate_all(*make_float_engine(workload, kSeed, 1), samples).loss, std::log1p(std::exp(-2)), 1e-12);
}

TEST(FloatEngine, OpenBlasStartsNoThreadAndLeavesTheEnvironmentAlone) {
  const auto threads = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); };
  const auto threads_before = threads();
  setenv("OPENBLAS_NUM_THREADS", "2", 1);
  const Workload workload = builtin_workload("mnist-dnn", {"rounding=float"});
  train_on_first(*make_float_engine(workload, kSeed, 1), noise_samples(workload, 100), 100);
  EXPECT_EQ(threads(), threads_before);
  EXPECT_STREQ(std::getenv("OPENBLAS_NUM_THREADS"), "2");
}

}  // namespace
}  // namespace fxsim
