#include "workloads/training/hints.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <optional>

namespace fxsim {
namespace {

// The thresholds are assumed. A clipped activation is only a bounded ReLU, so more of those are let pass.
constexpr double kHarmfulSaturation = 0.02;
constexpr double kHarmfulActivationSaturation = 0.1;
constexpr double kHeavySaturation = 0.1;
constexpr double kHarmfulLoss = 0.75;
constexpr double kHarmfulTruncation = 0.25;
constexpr int kFewestStochasticBits = 8;  // Gupta et al., section 4.1.1
constexpr size_t kMostHints = 3;

struct Hint {
  double severity = 0;
  std::string text;
};

double share_of(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

// Where the user set a tensor's format: in its layer, in the schedule, or under `formats`.
std::string format_key(const TensorName& name, const Workload& workload, int epoch) {
  using Member = std::optional<Format> FormatOverrides::*;
  constexpr std::array<std::pair<std::string_view, Member>, 5> kKeys = {{{"activations", &FormatOverrides::activations},
                                                                         {"logits", &FormatOverrides::logits},
                                                                         {"errors", &FormatOverrides::errors},
                                                                         {"gradients", &FormatOverrides::gradients},
                                                                         {"weights", &FormatOverrides::weights}}};
  const auto& [key, member] = *std::find_if(kKeys.begin(), kKeys.end() - 1,
                                            [&](const auto& entry) { return name.tensor.ends_with(entry.first); });

  // Errors are in the format of the nearest earlier layer with weights.
  const auto named = std::ranges::find(workload.layers, name.layer, &Layer::name);
  const auto end = key == "errors" || named == workload.layers.end() ? named : named + 1;
  const auto owner = std::find_if(std::reverse_iterator(end), workload.layers.rend(), std::mem_fn(&Layer::has_weights));
  if (owner != workload.layers.rend() && (owner->formats.*member || (key == "logits" && owner->formats.activations))) {
    return fmt::format("layers.{}.formats.{}", owner->name, key);
  }
  for (const FormatChange& change : workload.format_schedule) {
    if (change.from_epoch <= epoch && change.formats.*member) return fmt::format("{} in format_schedule", key);
  }
  return fmt::format("formats.{}", key);
}

// A word of 16 bits or more trades fractional bits for integer ones; a shorter one grows.
std::optional<Hint> saturation_hint(const TensorProfile& tensor, const std::string& key) {
  const TensorName& name = tensor.name;
  const double share = share_of(tensor.stats.saturated, tensor.stats.values);
  if (share < (name.tensor == "activations" ? kHarmfulActivationSaturation : kHarmfulSaturation)) return std::nullopt;
  const int il = std::min(name.format.il + (share < kHeavySaturation ? 2 : 4), kMaxWordBits);
  const Format wider{il, std::clamp(std::max(name.format.bits(), 16) - il, 0, name.format.fl)};
  // Saturated logits starve every layer of errors, so they come first.
  return Hint{share + (name.tensor == "logits" ? 2 : 0),
              fmt::format("{} {} saturate in {:.0f}% of values: try {} for {}", name.layer, name.tensor, 100 * share,
                          to_string(wider), key)};
}

// Stochastic rounding also turns most small values into zero, but it is right on average, down to about 8 bits.
// Truncation loses only the positive ones, and rounds the negative ones away from zero.
std::optional<Hint> loss_hint(const TensorProfile& tensor, const std::string& key, Rounding rounding) {
  const TensorName& name = tensor.name;
  const double share = share_of(tensor.stats.lost, tensor.stats.nonzero);
  const bool stochastic = rounding == Rounding::kStochastic;
  if (stochastic && (name.tensor != "updates" || name.format.fl >= kFewestStochasticBits)) return std::nullopt;
  if (share < (rounding == Rounding::kTruncate ? kHarmfulTruncation : kHarmfulLoss) || name.tensor.starts_with("bias"))
    return std::nullopt;
  const Format finer{name.format.il,
                     std::min(std::max(name.format.fl + 4, kFewestStochasticBits), kMaxWordBits - name.format.il)};
  return Hint{share,
              fmt::format("{:.0f}% of the non-zero {} {} round to zero: try {}{} for {}", 100 * share, name.layer,
                          name.tensor, stochastic ? "" : "--rounding stochastic, or ", to_string(finer), key)};
}

}  // namespace

std::vector<std::string> format_hints(const std::vector<TensorProfile>& tensors, const Workload& workload, int epoch) {
  std::vector<Hint> hints;
  for (const TensorProfile& tensor : tensors) {
    const std::string key = format_key(tensor.name, workload, epoch);
    for (const auto& hint : {saturation_hint(tensor, key), loss_hint(tensor, key, workload.rounding)}) {
      if (hint) hints.push_back(*hint);
    }
  }
  std::ranges::stable_sort(hints, std::greater<>(), &Hint::severity);
  std::vector<std::string> lines;
  for (size_t i = 0; i < std::min(hints.size(), kMostHints); ++i) lines.push_back(hints[i].text);
  return lines;
}

}  // namespace fxsim
