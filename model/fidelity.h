#pragma once

namespace fxsim {

// Whether the array unit moves panels of tiles, or is clocked cell by cell.
enum class Fidelity { kTransaction, kCycle };

}  // namespace fxsim
