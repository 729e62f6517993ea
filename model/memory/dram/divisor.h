#pragma once

#include <bit>
#include <cstdint>

namespace fxsim {

// Divides by a number that is fixed at start-up: with a shift if it is a power of two, as it nearly always is.
class Divisor {
 public:
  explicit Divisor(uint64_t value) : value_(value), shift_(std::has_single_bit(value) ? std::countr_zero(value) : -1) {}

  int64_t value() const { return value_; }
  int64_t quotient(uint64_t dividend) const { return shift_ >= 0 ? dividend >> shift_ : dividend / value_; }
  int64_t remainder(uint64_t dividend) const { return dividend - quotient(dividend) * value_; }

 private:
  uint64_t value_;
  int shift_;
};

}  // namespace fxsim
