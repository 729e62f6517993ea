// Numbers as people write them, whatever the locale. Each function throws InputError with the cause and the cure; the
// caller adds where the text came from.
#pragma once

#include <cstdint>
#include <string_view>

namespace fxsim {

// A finite number. "1,5" is refused: it may be one and a half, or two numbers.
double parse_real(std::string_view text);

// Also takes 0x10, 1_000, 28.0 and 1e3. "1.000" is refused: it may be a thousand.
int64_t parse_integer(std::string_view text, int64_t min, int64_t max);
uint64_t parse_unsigned(std::string_view text);

}  // namespace fxsim
