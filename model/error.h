#pragma once

#include <stdexcept>

namespace fxsim {

// The user's input is at fault. The message is one line that names the file or key, the cause and the cure; the
// program prints it and exits with status 2. Every other exception is a failure of ours or of the machine.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace fxsim
