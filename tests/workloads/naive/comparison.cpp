#include "tests/workloads/naive/comparison.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <deque>

#include "tb/config/board_file.h"
#include "tests/support/noise_samples.h"
#include "tests/workloads/naive/trainer.h"
#include "workloads/network/workload_file.h"
#include "workloads/training/hardware_engine.h"
#include "workloads/training/randomness.h"

namespace fxsim::naive {
namespace {

// Only a trial's first difference is reported, since the others follow from it.
struct Difference : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class Word>
void require_same(const std::vector<Word>& model, const std::vector<Word>& naive, const std::string& name) {
  if (model.size() != naive.size()) {
    throw Difference(fmt::format("{} has {} words in the model, not {}", name, model.size(), naive.size()));
  }
  const auto [theirs, ours] = std::ranges::mismatch(model, naive);
  if (theirs == model.end()) return;
  throw Difference(
      fmt::format("word {} of {} is {} in the model, not {}", theirs - model.begin(), name, *theirs, *ours));
}

void require_same(const Score& model, const Outcome& naive) {
  if (model.wrong == naive.wrong && std::abs(model.loss - naive.loss) < 1e-9) return;
  throw Difference(fmt::format("the model has {} wrong and a loss of {}, not {} and {}", model.wrong, model.loss,
                               naive.wrong, naive.loss));
}

BenchOptions on_threads(int threads) {
  BenchOptions options;
  options.threads = threads;
  return options;
}

class Pair {
 public:
  explicit Pair(const Trial& trial)
      : seed_(trial.seed),
        workload_(builtin_workload(trial.workload, trial.workload_sets)),
        board_(builtin_board("paper", trial.board_sets)),
        samples_(noise_samples(workload_, workload_.batch + (workload_.batch + 1) / 2)),
        model_(workload_, board_, seed_, on_threads(trial.threads)),
        naive_(workload_, board_, seed_) {
    if (!trial.real_pixels) return;
    for (const uint8_t byte : samples_.bytes) samples_.reals.push_back(static_cast<float>(byte - 128) / 64);
    samples_.bytes.clear();
  }

  void run() {
    compare_state();
    const std::vector<int32_t> first = order(1), second = order(2);
    step("step 1", std::span(first).first(workload_.batch));
    step("step 2", std::span(first).subspan(workload_.batch));
    stage_ = "the evaluation";
    require_same(model_.evaluate(samples_, {0, samples_.count()}, 2, account_), naive_.evaluate(samples_, 2));
    stage_ = "the start of epoch 2";
    model_.begin_epoch(2);
    naive_.next_epoch();
    compare_state();
    step("step 3", std::span(second).first(workload_.batch));
  }

  const std::string& stage() const { return stage_; }

  bool every_layer_learns() const {
    return std::ranges::all_of(naive_.layers(), [](const LayerState& layer) {
      return layer.weights.words.empty() ||
             std::ranges::any_of(layer.weight_gradient.words, [](int32_t word) { return word != 0; });
    });
  }

 private:
  std::vector<int32_t> order(int epoch) const {
    std::vector<int32_t> samples = epoch_order(static_cast<int>(samples_.count()), seed_, epoch);
    require_same(shuffled_samples(samples_.count(), seed_, epoch), samples, "the order of the samples");
    return samples;
  }

  void step(const char* name, std::span<const int32_t> batch) {
    stage_ = name;
    const Score score = model_.train(samples_, batch, account_);
    const Outcome outcome = naive_.train(samples_, batch);
    const std::vector<LayerTensors>& tensors = model_.runner().step(std::ssize(batch), true).tensors;
    compare_outputs(tensors);
    require_same(score, outcome);
    compare_gradients(tensors);
    compare_state();
  }

  void compare(const std::optional<Tensor>& tensor, const Matrix& matrix, size_t layer, const char* kind) {
    const std::string name = fmt::format("{}'s {}", workload_.layers[layer].name, kind);
    require_same(tensor ? model_.runner().bench().read_tensor(*tensor) : std::vector<int32_t>{}, matrix.words, name);
    if (tensor && tensor->format != matrix.format) throw Difference(name + " is in another format");
  }

  bool is_relu(size_t layer) const {
    return layer < workload_.layers.size() && workload_.layers[layer].type == LayerType::kRelu;
  }

  // A GEMM applies the ReLU that follows it.
  void compare_outputs(const std::vector<LayerTensors>& tensors) {
    for (size_t i = 0; i < tensors.size(); ++i) {
      const bool fused = workload_.layers[i].has_weights() && is_relu(i + 1);
      compare(tensors[i].output, naive_.layers()[fused ? i + 1 : i].output, i, "output");
    }
  }

  // A ReLU's gradient overwrites the errors at its output.
  void compare_gradients(const std::vector<LayerTensors>& tensors) {
    const std::vector<LayerState>& layers = naive_.layers();
    for (size_t i = tensors.size(); i-- > 0;) {
      size_t last_writer = i;
      while (is_relu(last_writer) && !layers[last_writer].errors.words.empty()) --last_writer;
      compare(tensors[i].errors, layers[last_writer].errors, i, "errors");
      compare(tensors[i].weight_gradient, layers[i].weight_gradient, i, "weight gradient");
      compare(tensors[i].bias_gradient, layers[i].bias_gradient, i, "bias gradient");
    }
  }

  void compare_state() const {
    const EngineState state = model_.state();
    for (size_t i = workload_.layers.size(); i-- > 0;) {
      const Layer& layer = workload_.layers[i];
      const LayerState& ours = naive_.layers()[i];
      require_same(state.parameters.at(i).weights, in_pytorch_order(layer, ours.weights), layer.name + "'s weights");
      require_same(state.parameters.at(i).bias, ours.bias.words, layer.name + "'s bias");
      if (workload_.momentum == 0) continue;
      require_same(state.velocities.at(i).weights, in_pytorch_order(layer, ours.weight_velocity),
                   layer.name + "'s weight velocity");
      require_same(state.velocities.at(i).bias, ours.bias_velocity.words, layer.name + "'s bias velocity");
    }
    require_same(state.random.columns, naive_.machine().columns().states(), "the column registers");
    require_same(state.random.lanes, naive_.machine().lanes().states(), "the lanes");
  }

  uint64_t seed_;
  Workload workload_;
  Board board_;
  Samples samples_;
  HardwareEngine model_;
  Trainer naive_;
  Account account_;
  std::string stage_ = "the start";
};

std::string to_text(const Trial& trial) {
  return fmt::format("{} with seed {} on {} threads\n  {}\n  {}", trial.workload, trial.seed, trial.threads,
                     fmt::join(trial.workload_sets, "  "), fmt::join(trial.board_sets, "  "));
}

}  // namespace

double compare_with_model(const std::vector<Trial>& trials) {
  std::deque<Pair> pairs;
  for (const Trial& trial : trials) {
    try {
      pairs.emplace_back(trial);
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what() << "\nin " << to_text(trial);
      return 0;
    }
  }
  double learning = 0;
  for (size_t i = 0; i < trials.size(); ++i) {
    try {
      pairs[i].run();
      learning += pairs[i].every_layer_learns() ? 1 : 0;
    } catch (const std::exception& error) {
      ADD_FAILURE() << "At " << pairs[i].stage() << ", " << error.what() << "\nin " << to_text(trials[i]);
    }
  }
  return learning / static_cast<double>(trials.size());
}

}  // namespace fxsim::naive
