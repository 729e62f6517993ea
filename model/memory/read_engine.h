#pragma once

#include <vector>

#include "model/link/memory_port.h"
#include "model/link/stream.h"
#include "model/memory/l2_buffer.h"

namespace fxsim {

// Fills one buffer of L2.
struct LoadJob {
  // Whole rows of a strip are fetched, since they are about as long as a burst; only the bytes wanted are kept.
  struct Move {
    Span from;
    int64_t row_bytes = 0;
    Range kept_bytes;  // of each row

    int64_t rows() const { return from.bytes / row_bytes; }
  };

  const char* operand = "";  // for the timeline
  std::vector<Move> moves;   // they land one after the other
  Span to;
  bool split_by_moves = false;  // how the host's threads share the copy: else by rows
};

// The paper's READ: moves operands from DDR3 to L2, one job at a time and in order.
class ReadEngine : public sc_core::sc_module {
 public:
  ReadEngine(const sc_core::sc_module_name& name, Context& context);

  bool idle() const { return queue_.empty() && memory.idle(); }

  StreamIn<LoadJob> jobs;
  MemoryPort memory;
  L2Port l2;
  sc_core::sc_out<uint64_t> loads_done{"loads_done"};

 private:
  void run();
  void gather(const LoadJob& job, uint8_t* to);

  Context& context_;
  JobQueue<LoadJob> queue_;
  Transfer transfer_;
  std::vector<const uint8_t*> fetched_;
  Buffer<uint8_t> staging_;
};

}  // namespace fxsim
