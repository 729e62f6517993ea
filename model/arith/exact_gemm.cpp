#include "model/arith/exact_gemm.h"

#include <cstdlib>

#include "model/arith/simd/multiply.h"
#include "model/arith/simd/pack.h"

namespace fxsim {
namespace {

// Lane-pairs that are worth a thread of their own: about two microseconds.
constexpr int64_t kMultiplyGrain = int64_t{1} << 18;

template <class Sum>
const Sum* padded_start(std::span<const int64_t> bias, int64_t stride, Buffer<Sum>& buffer) {
  Sum* start = buffer.reserve(stride);
  std::fill(std::copy(bias.begin(), bias.end(), start), start + stride, 0);
  return start;
}

}  // namespace

Range Sums::rows_of(int part) const {
  const auto boundary = [&](int index) {
    const int64_t nearest_step = (rows * index / parts + kKernelRowStep / 2) / kKernelRowStep * kKernelRowStep;
    return index == parts ? rows : std::min(rows, nearest_step);
  };
  return {boundary(part), boundary(part + 1)};
}

Sums ExactGemm::accumulate(const LeftPanel& a, const RightPanel& b, std::span<const int64_t> bias, Piece piece) {
  Sums sums{.values = {}, .rows = a.rows(), .cols = b.cols, .stride = b.stride()};
  // Storing a sum costs about as much as eight pairs.
  sums.parts = workers_.parts_for(sums.rows * sums.stride * (b.pairs + 8), kMultiplyGrain);
  if (!piece.first) bias = {};

  int64_t bias_peak = 0;
  for (const int64_t value : bias) bias_peak = std::max(bias_peak, std::abs(value));
  const bool may_be_narrow = piece.first && piece.last && bias_peak < (1 << 30);
  if (!plan_terms(a, b, INT32_MAX - (may_be_narrow ? bias_peak : 0))) {
    cut_into_bytes(b);
    plan_terms(a, bytes_, INT32_MAX);
  } else if (may_be_narrow && terms_.size() == 1 && terms_[0].chunk_ends.size() == 1) {
    sums.values = multiply(a, sums, padded_start(bias, sums.stride, narrow_start_), narrow_);
    return sums;
  }

  const bool restart = piece.first || piece.may_pass_64_bits;
  const int64_t* wide = multiply(a, sums, restart ? padded_start(bias, sums.stride, wide_start_) : nullptr, wide_);
  sums.values = wide;
  if (piece.may_pass_64_bits) {
    if (piece.first) unbounded_.assign(sums.rows * sums.stride, 0);
    for (size_t i = 0; i < unbounded_.size(); ++i) unbounded_[i] += wide[i];
    sums.values = unbounded_.data();
  }
  return sums;
}

bool ExactGemm::plan_terms(const LeftPanel& a, const RightPanel& b, int64_t headroom) {
  terms_.resize(a.limbs.size() * b.limbs.size());
  auto term = terms_.begin();
  for (const LeftPanel::Limb& left : a.limbs) {
    for (const RightPanel::Limb& right : b.limbs) {
      term->a = &left;
      term->b = &right;
      plan_chunks(b, right, static_cast<int32_t>(headroom / std::max(left.peak, 1)), term->chunk_ends);
      if ((term++)->chunk_ends.empty()) return false;
    }
  }
  return true;
}

void ExactGemm::cut_into_bytes(const RightPanel& b) {
  bytes_.reshape(2 * b.limbs.size(), b.pairs, b.cols);
  for (size_t i = 0; i < b.limbs.size(); ++i) {
    RightPanel::Limb& low = bytes_.limbs[2 * i];
    RightPanel::Limb& high = bytes_.limbs[2 * i + 1];
    low.shift = b.limbs[i].shift;
    high.shift = low.shift + 8;
    workers_.split(b.segments(), kCopyGrainBytes / (4 * kSegmentPairs * b.stride()), [&](Range segments) {
      const Range pairs = b.pairs_in(segments);
      const int64_t first = pairs.begin * b.stride();
      split_bytes(b.limbs[i].pairs.data() + first, pairs.size() * b.stride(), low.pairs.data() + first,
                  high.pairs.data() + first);
      measure_loads(bytes_, low, segments);
      measure_loads(bytes_, high, segments);
    });
  }
}

template <class Sum>
const Sum* ExactGemm::multiply(const LeftPanel& a, const Sums& shape, const Sum* start, Buffer<Sum>& sums) {
  Sum* values = sums.reserve(round_up(shape.rows, kKernelRowStep) * shape.stride);
  workers_.run(shape.parts, [&](int part) {
    for (const Term& term : terms_) {
      const LimbProduct product{&a,           term.a->words,   term.b->pairs.data(),
                                shape.stride, term.chunk_ends, term.a->shift + term.b->shift};
      if constexpr (std::is_same_v<Sum, int32_t>) {
        multiply_narrow(product, shape.rows_of(part), start, values);
      } else {
        multiply_wide(product, shape.rows_of(part), &term == terms_.data() ? start : nullptr, values);
      }
    }
  });
  return values;
}

}  // namespace fxsim
