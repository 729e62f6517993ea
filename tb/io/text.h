// Text as people save it, and as messages show it.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace fxsim {

// UTF-8 with \n line ends and plain spaces, from UTF-8, UTF-16 or Latin-1 with or without a byte order mark, with any
// line ends and with non-breaking spaces. Throws InputError, naming `origin`, if the bytes are not text.
std::string decode_text(std::string_view bytes, std::string_view origin);

std::string read_text_file(const std::filesystem::path& path, size_t max_bytes);

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

// Valid UTF-8 on one line: control characters and stray bytes become \xNN.
std::string printable(std::string_view text);
// A user's word for a message: printable, cut short if long, and in single quotes.
std::string in_quotes(std::string_view text);
// "a, b or c"
std::string list_of_choices(const std::vector<std::string>& names);

}  // namespace fxsim
