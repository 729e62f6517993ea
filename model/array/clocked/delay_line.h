#pragma once

#include <vector>

#include "model/array/clocked/wires.h"

namespace fxsim {

// A shift register of one or more stages. It takes a bubble in each cycle in which `take` is low.
template <class Value>
class DelayLine final : public ClockedModule {
 public:
  DelayLine(const sc_core::sc_module_name& name, const Wire<bool>& clock, int stages, const Wire<Value>& in,
            const Wire<bool>& take)
      : ClockedModule(name, clock), in_(in), take_(take), ring_(stages) {}

  Wire<Value> out{"out"};

 private:
  void tick() override {
    ring_[oldest_] = take_.read() ? in_.read() : Value{};
    if (++oldest_ == ring_.size()) oldest_ = 0;
    out.write(ring_[oldest_]);
  }

  const Wire<Value>& in_;
  const Wire<bool>& take_;
  std::vector<Value> ring_;
  size_t oldest_ = 0;
};

}  // namespace fxsim
