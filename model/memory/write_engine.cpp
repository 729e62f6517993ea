#include "model/memory/write_engine.h"

namespace fxsim {

WriteEngine::WriteEngine(const sc_core::sc_module_name& name, Context& context)
    : sc_module(name),
      results("results", [this](const ResultBurst& burst) { receive(burst); }),
      memory("memory", context, kLongTransactionBytes),
      context_(context) {}

void WriteEngine::receive(const ResultBurst& burst) {
  const Span span = burst.out->span(burst.cols.begin / burst.out->strip_cols, burst.rows);
  Transfer& transfer = halves_[filling_];
  memory.reuse(transfer);
  uint8_t* staged = memory.stage(transfer, span);
  if (context_.with_values) std::memcpy(staged, burst.words, span.bytes);
  context_.counters.buffered_bytes += span.bytes;
  busy_since_[filling_] = sc_core::sc_time_stamp();
  memory.write(transfer, span, staged);

  filling_ ^= 1;
  finish(filling_);
  if (burst.ends_gemm) {
    finish(filling_ ^ 1);
    gemms_done = ++gemms_;
  }
}

void WriteEngine::finish(size_t half) {
  if (!busy_since_[half]) return;
  memory.wait(halves_[half]);
  context_.report("WRITE", "results", std::max(*busy_since_[half], last_finish_), halves_[half].done_at());
  last_finish_ = halves_[half].done_at();
  busy_since_[half].reset();
}

}  // namespace fxsim
