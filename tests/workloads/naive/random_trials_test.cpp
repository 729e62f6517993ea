#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "tests/workloads/naive/comparison.h"

namespace fxsim::naive {
namespace {

// Makes small networks, recipes and boards. The draws stand in braces, where their order is defined.
class TrialMaker {
 public:
  explicit TrialMaker(int seed) : random_(seed) {}

  Trial make() {
    height_ = between(1, 14);
    width_ = between(1, 14);
    std::vector<std::string> sets = {
        "dataset=npy",
        fmt::format("input=[{}, {}, {}]", between(1, 4), height_, width_),
        layers(),
        fmt::format("batch={}", between(1, 9)),
        "rounding=" + one_of({"stochastic", "stochastic", "stochastic", "nearest", "nearest-even", "truncate"}),
        "learning_rate=" + one_of({"0.5", "0.07", "0.001"}),
        "momentum=" + one_of({"0", "0.5", "0.9"}),
        "weight_decay=" + one_of({"0", "0.0005", "0.1"})};
    for (const char* kind : kKinds) sets.push_back(fmt::format("formats.{}={}", kind, format()));
    if (between(0, 2) == 0) sets.push_back(fmt::format("format_schedule=[{{from_epoch: 2, {}}}]", some_format()));
    return {"mnist-cnn", sets, board(), between(1, 2), random_(), between(0, 1) == 1};
  }

 private:
  static constexpr std::array kKinds = {"weights", "activations", "errors", "gradients", "logits"};

  int between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }
  std::string one_of(const std::vector<std::string>& texts) { return texts[random_() % texts.size()]; }

  std::string format() {
    const int bits = std::array{8, 16, 16, between(7, 24)}[random_() % 4], il = between(1, bits / 3);
    return fmt::format("Q{}.{}", il, bits - il);
  }

  std::string some_format() {
    const char* kind = kKinds[between(0, 3)];
    return fmt::format("formats: {{{}: {}}}", kind, format());
  }

  // Shrinks the maps to what the window leaves, or to one less if a pooling rounds up.
  std::string window(bool pooling) {
    std::array<int, 2> kernel{}, stride{}, padding{};
    for (const int axis : {0, 1}) {
      int& size = axis == 0 ? height_ : width_;
      padding[axis] = between(0, 1) == 0 ? 0 : between(1, 3);
      kernel[axis] = between(1, std::min(5, size + 2 * padding[axis]));
      if (pooling) padding[axis] = std::min(padding[axis], kernel[axis] - 1);
      stride[axis] = between(0, 1) == 0 ? 1 : between(2, 3);
      size = (size + 2 * padding[axis] - kernel[axis]) / stride[axis] + 1;
    }
    return fmt::format("kernel: [{}], stride: [{}], padding: [{}]", fmt::join(kernel, ", "), fmt::join(stride, ", "),
                       fmt::join(padding, ", "));
  }

  std::string layer_with_weights(bool dense) {
    const int outputs = between(2, between(0, 3) == 0 ? 40 : 9);
    std::string keys = dense ? fmt::format("type: dense, outputs: {}", outputs)
                             : fmt::format("type: conv, channels: {}, {}", outputs, window(false));
    if (dense) height_ = width_ = 1;
    if (between(0, 3) == 0) keys += ", bias: false";
    if (between(0, 2) == 0) keys += ", " + some_format();
    return "{" + keys + "}";
  }

  std::string layer_without_weights() {
    const std::string type = one_of({"relu", "relu", "max_pool", "avg_pool"});
    if (type == "relu") return "relu";
    const bool ceil = between(0, 1) == 1;
    return fmt::format("{{type: {}, ceil: {}, {}}}", type, ceil, window(true));
  }

  std::string layers() {
    std::vector<std::string> list;
    if (between(0, 3) == 0) list.push_back(layer_without_weights());
    for (int left = between(1, 3); left > 0; --left) {
      list.push_back(layer_with_weights(between(0, left + 1) <= 0));
      for (int more = between(left == 1 ? -3 : 0, 3); more > 0; --more) list.push_back(layer_without_weights());
    }
    return fmt::format("layers=[{}]", fmt::join(list, ", "));
  }

  std::vector<std::string> board() {
    return {fmt::format("array.rows={}", between(1, between(0, 1) == 0 ? 6 : 34)),
            fmt::format("array.cols={}", between(1, between(0, 1) == 0 ? 6 : 34)),
            "array.accumulator_bits=" + one_of({"48", "48", "64", "33"}),
            "array.partial_sums=" + one_of({"0", "40", "1024"}),
            "l2.kib=" + one_of({"4", "7", "16", "1024"}),
            "l2.panel_cols=" + one_of({"1", "10", "112"}),
            "rounder.lfsr_bits=" + one_of({"31", "31", "31", "8", "16", "17", "32", "33", "48", "64"}),
            "rounder.random_bits=" + one_of({"0", "0", "3", "17"}),
            "write.buffer_kib=" + one_of({"1", "32"}),
            "vector.placement=" + one_of({"host", "chip"}),
            "vector.chunk_kib=" + one_of({"1", "64"})};
  }

  std::mt19937_64 random_;
  int height_ = 0;
  int width_ = 0;
};

class NaiveTrainerBySeed : public testing::TestWithParam<int> {};

TEST_P(NaiveTrainerBySeed, MatchesRandomNetworksOnRandomBoards) {
  TrialMaker maker(GetParam());
  std::vector<Trial> trials(25);
  for (Trial& trial : trials) trial = maker.make();
  EXPECT_GT(compare_with_model(trials), 0.5) << "gradients of zeros show nothing";
}

INSTANTIATE_TEST_SUITE_P(, NaiveTrainerBySeed, testing::Range(0, 16));

}  // namespace
}  // namespace fxsim::naive
