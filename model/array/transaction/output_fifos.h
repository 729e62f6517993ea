#pragma once

#include "model/array/transaction/column_rounders.h"

namespace fxsim {

// The FIFOs below the rounders, a burst at a time. They hand each burst to WRITE when its last word is through, and
// tell the array when WRITE has no room.
class OutputFifos : public sc_core::sc_module {
 public:
  OutputFifos(const sc_core::sc_module_name& name, const Context& context)
      : sc_module(name), in("in", [this](const RoundedBurst& rounded) { queue_.push(rounded); }), context_(context) {
    SC_HAS_PROCESS(OutputFifos);
    SC_THREAD(run);
  }

  StreamIn<RoundedBurst> in;
  StreamOut<ResultBurst> out{"out"};
  sc_core::sc_out<bool> blocked{"blocked"};

 private:
  void run() {
    while (true) {
      const RoundedBurst& rounded = queue_.front();
      if (rounded.complete_at > sc_core::sc_time_stamp()) wait(rounded.complete_at - sc_core::sc_time_stamp());
      const sc_core::sc_time start = sc_core::sc_time_stamp();
      blocked = true;  // undone within this delta cycle unless WRITE waits
      out.send(rounded.burst);
      blocked = false;
      if (sc_core::sc_time_stamp() > start) context_.report("output FIFOs", "waiting for WRITE", start);
      queue_.pop();
    }
  }

  const Context& context_;
  JobQueue<RoundedBurst> queue_;
};

}  // namespace fxsim
