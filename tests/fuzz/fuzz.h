#pragma once

#include <cstdio>
#include <cstdlib>

#include "model/error.h"
#include "tb/io/text.h"

namespace fxsim {

inline void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

// Runs a parser, which may refuse its input only with an InputError of one printable line. Returns whether it accepted.
template <class Parser>
bool accepts(Parser parse) {
  try {
    parse();
    return true;
  } catch (const InputError& error) {
    require(printable(error.what()) == error.what(), error.what());
    return false;
  }
}

}  // namespace fxsim
