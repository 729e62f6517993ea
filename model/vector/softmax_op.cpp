#include <cstring>
#include <numeric>

#include "model/vector/ops.h"
#include "model/vector/vector_op.h"

namespace fxsim {
namespace {

constexpr int64_t kOne = int64_t{1} << kProbabilityBits;
constexpr int64_t kLog2E = 1549082005;  // times 2^30, to nearest
constexpr int64_t kLn2 = 744261118;
constexpr int kSeriesTerms = 12;  // the next is below 2^-39

// 2^30 exp(-distance / 2^fl), as a power of two times a Taylor series.
int64_t exp_of_minus(int64_t distance, int fl) {
  const int64_t exponent = distance * kLog2E >> fl;
  const int64_t halvings = exponent >> kProbabilityBits;
  if (halvings > kProbabilityBits) return 0;
  const int64_t x = (exponent & (kOne - 1)) * kLn2 >> kProbabilityBits;
  int64_t series = kOne;
#pragma GCC unroll 12
  for (int term = kSeriesTerms; term >= 1; --term) series = kOne - (series * x >> kProbabilityBits) / term;
  return series >> halvings;
}

// A chunk's items are samples. It reads the logits' strips and the labels, and writes the verdicts and the errors'
// strips.
class SoftmaxOp : public VectorOp {
 public:
  SoftmaxOp(const Tensor& logits, Span labels, Span verdicts, const std::optional<Tensor>& errors, Rounding rounding)
      : logits_(logits), labels_(labels), verdicts_(verdicts), errors_(errors), rounding_(rounding) {}

  std::vector<Chunk> plan(int64_t budget_bytes) const override {
    constexpr int64_t kOpsPerLogit = kSeriesTerms + 4;  // the maximum, the exponent's two parts and the division
    const auto entries = [](Span all, Range samples, int64_t bytes) {
      return Span{all.address + samples.begin * bytes, samples.size() * bytes};
    };
    std::vector<Chunk> chunks;
    cut_to_budget(logits_.rows, 2 * logits_.cols * logits_.format.bytes(), budget_bytes, 1, [&](Range samples) {
      Chunk& chunk = chunks.emplace_back(Chunk{.items = samples, .ops = samples.size() * logits_.cols * kOpsPerLogit});
      add_rows(logits_, samples, chunk.reads);
      chunk.reads.push_back(entries(labels_, samples, sizeof(int32_t)));
      if (errors_) add_rows(*errors_, samples, chunk.writes);
      chunk.writes.push_back(entries(verdicts_, samples, sizeof(Verdict)));
    });
    return chunks;
  }

  void compute(const Chunk& chunk, const ChunkData& data, VectorLanes& lanes) const override {
    std::vector<int64_t>& values = lanes.sums;
    values.resize(logits_.cols);
    for (int64_t sample = 0; sample < chunk.items.size(); ++sample) {
      for_each_class(sample, [&](int64_t label, size_t strip, int64_t index) {
        values[label] = read_word(data.in[strip], logits_.format.bytes(), index);
      });
      const auto prediction = static_cast<int32_t>(std::ranges::max_element(values) - values.begin());
      const int64_t largest = values[prediction];
      for (int64_t& value : values) value = exp_of_minus(largest - value, logits_.format.fl);
      const int64_t total = std::accumulate(values.begin(), values.end(), int64_t{0});
      for (int64_t& value : values) value = (value << kProbabilityBits) / total;

      const int32_t truth = read_word(data.in.back(), sizeof(int32_t), sample);
      const Verdict verdict{static_cast<int32_t>(values.at(truth)), prediction};
      std::memcpy(data.out.back() + sample * sizeof verdict, &verdict, sizeof verdict);
      if (!errors_) continue;
      values[truth] -= kOne;
      const Conversion conversion = lanes.conversion(errors_->format, kProbabilityBits - errors_->format.fl, rounding_);
      for_each_class(sample, [&](int64_t label, size_t strip, int64_t index) {
        const int32_t error =
            lanes.round(values[label], conversion, (chunk.items.begin + sample) * logits_.cols + label);
        write_word(data.out[strip], errors_->format.bytes(), index, error);
      });
    }
  }

 private:
  template <class Visitor>
  void for_each_class(int64_t sample, const Visitor& visit) const {
    for (int64_t strip = 0; strip < logits_.strips(); ++strip) {
      const Range cols = logits_.strip(strip);
      for (int64_t col = cols.begin; col < cols.end; ++col) visit(col, strip, sample * cols.size() + col - cols.begin);
    }
  }

  Tensor logits_;
  Span labels_, verdicts_;
  std::optional<Tensor> errors_;
  Rounding rounding_;
};

}  // namespace

VectorCommand softmax_op(const Tensor& logits, Span labels, Span verdicts, const std::optional<Tensor>& errors,
                         Rounding rounding) {
  return std::make_shared<SoftmaxOp>(logits, labels, verdicts, errors, rounding);
}

}  // namespace fxsim
