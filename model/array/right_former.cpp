#include <algorithm>

#include "model/arith/simd/pack.h"
#include "model/array/panel_former.h"

namespace fxsim {
namespace {

// Packs what a block of a transposed operand has of some pairs. Its rows are B's columns, and its first column is
// depth `first_k` of the pass.
void pack_transposed(const Block& block, const int16_t* words, int64_t first_k, const std::vector<int32_t>& starts,
                     Range pairs, Rows<int32_t> to) {
  const int64_t width = block.cols.size();
  const int64_t cols = block.rows.size();
  const Range ks = Range{first_k, first_k + width}.intersect({starts[pairs.begin], starts[pairs.end]});
  if (ks.empty()) return;
  int64_t pair = std::upper_bound(starts.begin(), starts.end(), ks.begin) - starts.begin() - 1;
  for (int64_t k = ks.begin; k < ks.end;) {
    const int16_t* from = words + block.offset_words + k - first_k;
    int32_t* row = to.first + pair * to.stride;
    int64_t whole = 0;
    while (k + 2 * whole + 2 <= ks.end && starts[pair + whole] == k + 2 * whole &&
           starts[pair + whole + 1] == k + 2 * whole + 2) {
      ++whole;
    }
    if (whole > 0) {
      transpose_pairs({from, width}, cols, whole, {row, to.stride});
      k += 2 * whole;
      pair += whole;
      continue;
    }
    // A pair of one word, or one that straddles two blocks. Blocks come by ascending depth, so its low half is first.
    const bool low = k == starts[pair];
    for (int64_t col = 0; col < cols; ++col) {
      const int32_t word = from[col * width];
      row[col] = low ? word & 0xFFFF : row[col] | word * 65536;
    }
    if (++k == starts[pair + 1]) ++pair;
  }
}

}  // namespace

void RightFormer::form(const RightOperand& b, Range cols, Range depth, const uint8_t* words,
                       const std::vector<int32_t>& pair_starts) {
  const Footprint footprint = footprint_of(b, cols, depth);
  image_.load(words, b.tensor.format.bytes(), footprint.words, workers_);
  pair_starts_ = pair_starts;
  panel_.reshape(image_.limbs().size(), static_cast<int64_t>(pair_starts.size()) - 1, cols.size());
  const int64_t stride = panel_.stride();
  for (size_t i = 0; i < panel_.limbs.size(); ++i) {
    RightPanel::Limb& limb = panel_.limbs[i];
    const int16_t* image = image_.limbs()[i].words;
    limb.shift = image_.limbs()[i].shift;
    workers_.split(panel_.segments(), kCopyGrainBytes / (4 * kSegmentPairs * stride), [&](Range all) {
      // A few segments at a time, so that they are still in the first-level cache when they are measured.
      const int64_t batch = b.transposed ? all.size() : 4;
      for (int64_t first = all.begin; first < all.end; first += batch) {
        const Range segments = all.slice(first, batch);
        const Range pairs = panel_.pairs_in(segments);
        int64_t first_k = 0;
        for (const Block& block : footprint.blocks) {
          const int64_t width = block.cols.size();
          if (b.transposed) {
            pack_transposed(block, image, first_k, pair_starts, pairs, {limb.pairs.data(), stride});
            first_k += width;
          } else {
            pack_pairs({image + block.offset_words, width}, width, pair_starts.data(), pairs,
                       {limb.pairs.data() + block.cols.begin - cols.begin, stride});
          }
        }
        measure_loads(panel_, limb, segments);
      }
    });
  }
}

}  // namespace fxsim
