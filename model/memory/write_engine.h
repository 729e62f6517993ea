#pragma once

#include <array>

#include "model/array/array_unit.h"
#include "model/link/memory_port.h"
#include "model/link/stream.h"

namespace fxsim {

// The paper's WRITE: moves results to DDR3. One half of its buffer fills while the other is written.
class WriteEngine : public sc_core::sc_module {
 public:
  WriteEngine(const sc_core::sc_module_name& name, Context& context);

  bool idle() const { return memory.idle(); }

  StreamIn<ResultBurst> results;
  MemoryPort memory;
  sc_core::sc_out<uint64_t> gemms_done{"gemms_done"};

 private:
  void receive(const ResultBurst& burst);
  void finish(size_t half);

  Context& context_;
  std::array<Transfer, 2> halves_;
  std::array<std::optional<sc_core::sc_time>, 2> busy_since_;
  size_t filling_ = 0;
  sc_core::sc_time last_finish_;
  uint64_t gemms_ = 0;
};

}  // namespace fxsim
