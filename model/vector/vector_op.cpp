#include "model/vector/vector_op.h"

namespace fxsim {

std::vector<Chunk> plan_elementwise(const std::vector<Tensor>& reads, const std::vector<Tensor>& writes,
                                    int64_t ops_per_word, int64_t budget_bytes) {
  int64_t word_bytes = 0;
  for (const Tensor& tensor : reads) word_bytes += tensor.format.bytes();
  for (const Tensor& tensor : writes) word_bytes += tensor.format.bytes();
  std::vector<Chunk> chunks;
  cut_to_budget(reads.front().words(), word_bytes, budget_bytes, 2 * kVectorLanes, [&](Range words) {
    Chunk& chunk = chunks.emplace_back(Chunk{.items = words, .ops = ops_per_word * words.size()});
    for (const Tensor& tensor : reads) chunk.reads.push_back(tensor.span(words));
    for (const Tensor& tensor : writes) chunk.writes.push_back(tensor.span(words));
  });
  return chunks;
}

void add_rows(const Tensor& tensor, Range rows, std::vector<Span>& spans) {
  for (int64_t strip = 0; strip < tensor.strips(); ++strip) spans.push_back(tensor.span(strip, rows));
}

}  // namespace fxsim
