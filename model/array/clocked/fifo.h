#pragma once

#include <deque>
#include <stdexcept>

#include "model/array/clocked/wires.h"

namespace fxsim {

// An edge or output FIFO. Its flags are registered, so one of a single word passes a word every other cycle.
template <class Value>
class ClockedFifo final : public ClockedModule {
 public:
  ClockedFifo(const sc_core::sc_module_name& name, const Wire<bool>& clock, int depth_words, const Wire<Value>& in,
              const Wire<bool>& push, const Wire<bool>& pop)
      : ClockedModule(name, clock), depth_words_(depth_words), in_(in), push_(push), pop_(pop) {}

  bool empty() const { return level.read() == 0; }
  bool full() const { return level.read() == depth_words_; }

  void add_to(sc_core::sc_trace_file* file) const {
    head.add_to(file);
    level.add_to(file);
  }

  Wire<Value> head{"head"};
  Wire<int> level{"level"};

 private:
  void tick() override {
    if ((push_.read() && full()) || (pop_.read() && empty())) {
      throw std::logic_error(std::string(name()) + ": overflow or underflow");
    }
    if (pop_.read()) words_.pop_front();
    if (push_.read()) words_.push_back(in_.read());
    if (!words_.empty()) head.write(words_.front());
    level.write(static_cast<int>(words_.size()));
  }

  int depth_words_;
  const Wire<Value>& in_;
  const Wire<bool>& push_;
  const Wire<bool>& pop_;
  std::deque<Value> words_;
};

}  // namespace fxsim
