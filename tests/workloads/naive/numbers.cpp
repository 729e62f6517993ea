#include "tests/workloads/naive/numbers.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace fxsim::naive {
namespace {

uint64_t mix(uint64_t z) {
  z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
  z = (z ^ z >> 27) * 0x94D049BB133111EB;
  return z ^ z >> 31;
}

// Of the widths that the tests use.
std::vector<int> taps_of(int width) {
  const std::map<int, std::vector<int>> taps = {{8, {8, 6, 5, 4}},      {16, {16, 15, 13, 4}}, {17, {17, 14}},
                                                {31, {31, 25}},         {32, {32, 22, 2, 1}},  {33, {33, 20}},
                                                {48, {48, 47, 21, 20}}, {64, {64, 63, 61, 60}}};
  return taps.at(width);
}

double series_ln(double w) {
  int e = 0;
  const double m = std::frexp(w, &e), t = (m - 1) / (m + 1);
  double a = 0;
  for (int i = 35; i >= 1; i -= 2) a = a * (t * t) + 1.0 / i;
  return e * 0.6931471805599453 + 2 * t * a;
}

}  // namespace

int32_t clamp_to(Wide value, Format format) {
  const Wide limit = Wide{1} << (format.il + format.fl - 1);
  return static_cast<int32_t>(std::clamp(value, -limit, limit - 1));
}

int32_t nearest_word(double real, Format format) {
  return clamp_to(static_cast<int64_t>(std::ceil(std::ldexp(real, format.fl) - 0.5)), format);
}

uint64_t SplitMix::next() { return mix(x += 0x9E3779B97F4A7C15); }

uint64_t derive(uint64_t seed, uint64_t stream, uint64_t index) { return mix(mix(mix(seed) + stream) + index); }

Bank::Bank(int registers, uint64_t seed, RounderConfig config, Rounding mode)
    : config_(config), mode_(mode), all_bits_(~uint64_t{0} >> (64 - config.lfsr_bits)), states_(registers) {
  for (const int tap : taps_of(config.lfsr_bits)) taps_ |= uint64_t{1} << (tap - 1);
  SplitMix random{seed};
  for (uint64_t& state : states_) state = 1 + random.next() % all_bits_;
}

Wide Bank::draw(uint64_t& state, int bits) const {
  Wide value = 0;
  uint64_t now = state;
  for (int step = 0; step < bits; ++step) {
    const uint64_t bit = __builtin_parityll(now & taps_);
    now = (now << 1 | bit) & all_bits_;
    value = value << 1 | bit;
  }
  state = now;
  return value;
}

int32_t Bank::convert(Wide z, int s, Format format, int64_t number) {
  if (s <= 0) return clamp_to(z << -s, format);
  const Wide half = Wide{1} << (s - 1);
  Wide added = 0;
  if (mode_ == Rounding::kNearest) added = half - 1;
  if (mode_ == Rounding::kNearestEven) added = half - 1 + (z >> s & 1);
  if (mode_ == Rounding::kStochastic) {
    const int b = config_.random_bits > 0 && config_.random_bits < s ? config_.random_bits : s;
    added = draw(states_[number % states_.size()], b) << (s - b);
  }
  return clamp_to((z + added) >> s, format);
}

std::vector<int32_t> epoch_order(int count, uint64_t seed, int epoch) {
  std::vector<int32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  SplitMix random{derive(seed, 3, epoch)};
  for (int i = count - 1; i >= 1; --i) std::swap(order[i], order[random.next() % (i + 1)]);
  return order;
}

std::vector<float> normal_weights(int64_t count, double sigma, SplitMix random) {
  std::vector<float> weights;
  while (std::ssize(weights) < count) {
    const double u = static_cast<double>(random.next() >> 11) / 0x1p52 - 1;
    const double v = static_cast<double>(random.next() >> 11) / 0x1p52 - 1;
    const double w = u * u + v * v;
    if (w <= 0 || w >= 1) continue;
    const double f = std::sqrt(-2 * series_ln(w) / w);
    weights.push_back(static_cast<float>(u * f * sigma));
    weights.push_back(static_cast<float>(v * f * sigma));
  }
  weights.resize(count);
  return weights;
}

}  // namespace fxsim::naive
