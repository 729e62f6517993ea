#include "workloads/training/hints.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

namespace fxsim {
namespace {

// The thresholds are assumed. A clipped activation is only a bounded ReLU, so more of those are let pass.
constexpr double kHarmfulSaturation = 0.02;
constexpr double kHarmfulActivationSaturation = 0.1;
constexpr double kHeavySaturation = 0.1;
constexpr double kHarmfulLoss = 0.75;
constexpr size_t kMostHints = 3;

struct Hint {
  double severity = 0;
  std::string text;
};

double share_of(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::string_view format_key(const std::string& tensor) {
  for (const std::string_view key : {"activations", "logits", "errors", "gradients"}) {
    if (tensor.ends_with(key)) return key;
  }
  return "weights";
}

std::optional<Hint> saturation_hint(const TensorName& name, const ConvertStats& stats) {
  const double share = share_of(stats.saturated, stats.values);
  if (share < (name.tensor == "activations" ? kHarmfulActivationSaturation : kHarmfulSaturation)) return std::nullopt;
  const int il = std::min(name.format.il + (share < kHeavySaturation ? 2 : 4), kMaxWordBits);
  const Format wider{il, std::max(name.format.bits() - il, 0)};
  // Saturated logits starve every layer of errors, so they come first.
  return Hint{share + (name.tensor == "logits" ? 2 : 1),
              fmt::format("{} {} saturate in {:.0f}% of values: try {} for formats.{}", name.layer, name.tensor,
                          100 * share, to_string(wider), format_key(name.tensor))};
}

// Stochastic rounding also turns most small values into zero, but it is right on average.
std::optional<Hint> loss_hint(const TensorName& name, const ConvertStats& stats, Rounding rounding) {
  const double share = share_of(stats.lost, stats.nonzero);
  if (rounding == Rounding::kStochastic || share < kHarmfulLoss || name.tensor.starts_with("bias")) return std::nullopt;
  const Format finer{name.format.il, std::min(name.format.fl + 4, kMaxWordBits - name.format.il)};
  return Hint{
      share, fmt::format("{:.0f}% of the non-zero {} {} round to zero: try --rounding stochastic, or {} for formats.{}",
                         100 * share, name.layer, name.tensor, to_string(finer), format_key(name.tensor))};
}

}  // namespace

std::vector<std::string> format_hints(const std::vector<TensorProfile>& tensors, Rounding rounding) {
  std::vector<Hint> hints;
  for (const TensorProfile& tensor : tensors) {
    for (auto& hint : {saturation_hint(tensor.name, tensor.stats), loss_hint(tensor.name, tensor.stats, rounding)}) {
      if (hint) hints.push_back(*hint);
    }
  }
  std::ranges::stable_sort(hints, std::greater<>(), &Hint::severity);
  std::vector<std::string> lines;
  for (size_t i = 0; i < std::min(hints.size(), kMostHints); ++i) lines.push_back(hints[i].text);
  return lines;
}

}  // namespace fxsim
