#include <gtest/gtest.h>

#include "tests/workloads/naive/comparison.h"

namespace fxsim::naive {
namespace {

using Sets = std::vector<std::string>;

// Stride 2, odd sizes, padding beyond the kernel, oblong kernels, both poolings with overlap and overhang, a ReLU
// after a pooling, a layer without bias, and a convolution last.
constexpr const char* kAwkwardLayers = R"(layers=[
    {type: conv, channels: 9, kernel: [3, 2], stride: [2, 1], padding: [1, 3]}, relu,
    {type: max_pool, kernel: 3, stride: 2, padding: 1, ceil: true},
    {type: conv, channels: 33, kernel: [2, 3], stride: 2, padding: [3, 4], bias: false},
    {type: avg_pool, kernel: [3, 2], stride: [2, 1], padding: 1, ceil: true}, relu,
    {type: conv, channels: 3, kernel: 3, stride: [1, 2]}])";

constexpr const char* kConvThenDense = R"(layers=[
    {type: avg_pool, kernel: 2, stride: 1}, {type: conv, channels: 5, kernel: 3}, {type: max_pool, kernel: 2}, relu,
    {type: dense, outputs: 37}, relu, {type: dense, outputs: 6}])";

Trial small(const char* layers, Sets workload_sets = {}, const Sets& board_sets = {}) {
  workload_sets.insert(workload_sets.begin(), {"dataset=npy", "input=[3, 13, 11]", "batch=5", layers});
  return {"mnist-cnn", workload_sets, board_sets};
}

// Both small networks, with each of these changes.
std::vector<Trial> small_trials(const std::vector<Sets>& workload_changes, const std::vector<Sets>& board_changes) {
  std::vector<Trial> trials;
  for (const Sets& workload_sets : workload_changes) {
    for (const Sets& board_sets : board_changes) {
      trials.push_back(small(kAwkwardLayers, workload_sets, board_sets));
      trials.push_back(small(kConvThenDense, workload_sets, board_sets));
    }
  }
  return trials;
}

Sets with_formats(const std::string& weights, const std::string& activations, const std::string& errors,
                  const std::string& gradients) {
  return {"formats.weights=" + weights, "formats.activations=" + activations, "formats.logits=" + activations,
          "formats.errors=" + errors, "formats.gradients=" + gradients};
}

void expect_same_bits(const std::vector<Trial>& trials) {
  EXPECT_EQ(compare_with_model(trials), 1) << "a gradient of zeros shows nothing";
}

const std::vector<Sets> kUnchanged = {Sets{}};

TEST(NaiveTrainer, MatchesMnistDnn) { expect_same_bits({{"mnist-dnn", {"batch=4"}}}); }
TEST(NaiveTrainer, MatchesMnistCnn) { expect_same_bits({{"mnist-cnn", {"batch=30"}}}); }
TEST(NaiveTrainer, MatchesCifar10Cnn) { expect_same_bits({{"cifar10-cnn", {"batch=2"}}}); }

TEST(NaiveTrainer, MatchesOnTwoThreads) {
  expect_same_bits({{"mnist-cnn", {"batch=40"}, {}, 2, 7},
                    {"cifar10-cnn", {"batch=3", "layers.conv1.channels=30", "layers.conv2.channels=9"}, {}, 2, 8}});
}

TEST(NaiveTrainer, MatchesInEveryRoundingMode) {
  expect_same_bits(small_trials(
      {{"rounding=stochastic"}, {"rounding=nearest"}, {"rounding=nearest-even"}, {"rounding=truncate"}}, kUnchanged));
}

TEST(NaiveTrainer, MatchesWithNarrowAndWideWords) {
  expect_same_bits(
      small_trials({with_formats("Q1.7", "Q3.5", "Q1.7", "Q4.4"), with_formats("Q4.16", "Q4.16", "Q4.16", "Q10.10"),
                    with_formats("Q2.22", "Q5.19", "Q1.23", "Q6.18"),
                    with_formats("Q2.6", "Q3.3", "Q2.7", "Q4.20")},  // gradients are shifted left
                   kUnchanged));
}

TEST(NaiveTrainer, MatchesWithEachLayersOwnFormats) {
  expect_same_bits({small(kAwkwardLayers, {"layers.conv1.formats.weights=Q1.7", "layers.conv1.formats.errors=Q2.20",
                                           "layers.conv2.formats.activations=Q3.17", "layers.conv2.formats.errors=Q1.7",
                                           "layers.conv3.formats.gradients=Q7.17", "layers.conv3.formats.logits=Q4.4"}),
                    small(kConvThenDense, {"layers.conv1.formats.activations=Q3.5", "layers.fc1.formats.weights=Q2.22",
                                           "layers.fc1.formats.gradients=Q4.4", "layers.fc2.formats.errors=Q3.18",
                                           "layers.fc2.formats.activations=Q5.15"})});
}

TEST(NaiveTrainer, MatchesAcrossAChangeOfFormats) {
  expect_same_bits(small_trials(
      {{"format_schedule=[{from_epoch: 2, formats: {weights: Q4.16, activations: Q4.16, gradients: Q10.10}}]"},
       {"format_schedule=[{from_epoch: 2, formats: {weights: Q1.7, logits: Q4.4, errors: Q1.11}}]",
        "layers.conv1.formats.weights=Q3.9"}},
      kUnchanged));
}

TEST(NaiveTrainer, MatchesWithOtherRecipes) {
  expect_same_bits(small_trials({{"momentum=0", "weight_decay=0"},
                                 {"momentum=0", "learning_rate.milestones=[1]"},
                                 {"momentum=0.999999", "weight_decay=1e-9"},  // m reaches 2^17; h reaches 38
                                 {"weight_decay=1e-12"},                      // m is 0
                                 {"batch=1"}},
                                kUnchanged));
}

TEST(NaiveTrainer, MatchesWhenWordsSaturateAndSumsWrap) {
  Sets sets = with_formats("Q1.15", "Q1.15", "Q1.15", "Q1.15");
  sets.insert(sets.end(), {"init.sigma=1", "learning_rate=0.3"});
  expect_same_bits(small_trials({sets}, {{}, {"array.accumulator_bits=32"}}));
}

TEST(NaiveTrainer, MatchesOnOddArrays) {
  expect_same_bits(small_trials(
      kUnchanged,
      {{"array.rows=3", "array.cols=7"}, {"array.rows=1", "array.cols=1"}, {"array.rows=32", "array.cols=8"}}));
}

TEST(NaiveTrainer, MatchesWithASmallL2) {
  std::vector<Sets> boards;
  for (const std::string kib : {"4", "9", "40"}) {
    boards.push_back({"l2.kib=" + kib, "array.partial_sums=0"});
    boards.push_back({"l2.kib=" + kib});
    boards.push_back({"l2.kib=" + kib, "array.rows=3", "array.cols=7", "array.partial_sums=12"});
  }
  expect_same_bits(small_trials(kUnchanged, boards));
}

TEST(NaiveTrainer, MatchesWithOtherRandomNumbers) {
  expect_same_bits(small_trials(kUnchanged, {{"rounder.random_bits=1"},
                                             {"rounder.random_bits=15"},
                                             {"rounder.lfsr_bits=8"},
                                             {"rounder.lfsr_bits=32"},
                                             {"rounder.lfsr_bits=17", "rounder.random_bits=4"},
                                             {"rounder.lfsr_bits=64"}}));
}

TEST(NaiveTrainer, MatchesWithASmallVectorUnitOnTheChip) {
  expect_same_bits(small_trials(kUnchanged, {{"vector.placement=chip", "vector.chunk_kib=1", "write.buffer_kib=1"}}));
}

}  // namespace
}  // namespace fxsim::naive
