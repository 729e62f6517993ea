#pragma once

namespace fxsim {

// sc_start(), after which AddressSanitizer still knows the caller's stack. SystemC 2.3.4 tells it, on coming back from
// a thread process, that this stack is empty; the next exception then leaves poisoned frames behind, and false reports.
void run_kernel();

}  // namespace fxsim
