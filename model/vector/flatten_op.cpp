#include "model/vector/ops.h"
#include "model/vector/vector_op.h"

namespace fxsim {
namespace {

// A chunk's items are samples.
class FlattenOp : public VectorOp {
 public:
  FlattenOp(const Tensor& maps, const Tensor& flat, bool forward)
      : maps_(maps), flat_(flat), pixels_(maps.rows / flat.rows), forward_(forward) {}

  std::vector<Chunk> plan(int64_t budget_bytes) const override {
    std::vector<Chunk> chunks;
    cut_to_budget(flat_.rows, 2 * flat_.cols * flat_.format.bytes(), budget_bytes, 1, [&](Range samples) {
      Chunk& chunk = chunks.emplace_back(Chunk{.items = samples, .ops = samples.size() * flat_.cols});
      add_rows(maps_, {samples.begin * pixels_, samples.end * pixels_}, forward_ ? chunk.reads : chunk.writes);
      add_rows(flat_, samples, forward_ ? chunk.writes : chunk.reads);
    });
    return chunks;
  }

  void compute(const Chunk& chunk, const ChunkData& data, VectorLanes& lanes) const override {
    with_word_type(flat_.format.bytes(), [&]<class Word>(Word) {
      lanes.workers.split(chunk.items.size(), kCopyGrainBytes / (4 * flat_.cols), [&](Range samples) {
        std::vector<Word> row(flat_.cols);
        for (int64_t sample = samples.begin; sample < samples.end; ++sample) {
          const auto gather = [&](size_t strip, int64_t from, int64_t to) {
            row[to] = reinterpret_cast<const Word*>(data.in[strip])[from];
          };
          const auto scatter = [&](size_t strip, int64_t to, int64_t from) {
            reinterpret_cast<Word*>(data.out[strip])[to] = row[from];
          };
          forward_ ? visit(maps_, pixels_, sample, gather) : visit(flat_, 1, sample, gather);
          forward_ ? visit(flat_, 1, sample, scatter) : visit(maps_, pixels_, sample, scatter);
        }
      });
    });
  }

 private:
  // Calls move(strip, index in the chunk's part of it, index in the flat row) for each word of a sample.
  template <class Move>
  static void visit(const Tensor& tensor, int64_t pixels, int64_t sample, const Move& move) {
    for (int64_t strip = 0; strip < tensor.strips(); ++strip) {
      const Range cols = tensor.strip(strip);
      for (int64_t pixel = 0; pixel < pixels; ++pixel) {
        const int64_t first = (sample * pixels + pixel) * cols.size();
        for (int64_t col = 0; col < cols.size(); ++col) move(strip, first + col, (cols.begin + col) * pixels + pixel);
      }
    }
  }

  Tensor maps_, flat_;
  int64_t pixels_;
  bool forward_;
};

}  // namespace

VectorCommand flatten_op(const Tensor& maps, const Tensor& flat) {
  return std::make_shared<FlattenOp>(maps, flat, true);
}

VectorCommand unflatten_op(const Tensor& flat, const Tensor& maps) {
  return std::make_shared<FlattenOp>(maps, flat, false);
}

}  // namespace fxsim
