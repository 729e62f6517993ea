#include "tb/io/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <optional>

#include "model/error.h"
#include "tb/io/file.h"

namespace fxsim {
namespace {

constexpr char32_t kByteOrderMark = 0xFEFF;
constexpr char32_t kZeroWidthSpace = 0x200B;
constexpr char32_t kDosEndOfFile = 0x1A;

bool is_surrogate(char32_t c) { return c >= 0xD800 && c <= 0xDFFF; }
bool is_fixed_space(char32_t c) { return c == 0xA0 || c == 0x2007 || c == 0x2009 || c == 0x202F || c == 0x3000; }

// Removes one well-formed character from the front of `text`, which must not be empty.
std::optional<char32_t> take_utf8(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t length = lead < 0x80 ? 1 : lead < 0xC2 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : lead < 0xF5 ? 4 : 0;
  if (length == 0 || length > text.size()) return std::nullopt;
  char32_t c = length == 1 ? lead : lead & (0x7F >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xC0) != 0x80) return std::nullopt;
    c = c << 6 | (text[i] & 0x3F);
  }
  if ((length == 3 && c < 0x800) || (length == 4 && c < 0x10000) || c > 0x10FFFF || is_surrogate(c))
    return std::nullopt;
  text.remove_prefix(length);
  return c;
}

void append_utf8(std::string& text, char32_t c) {
  const int trailing = c < 0x80 ? 0 : c < 0x800 ? 1 : c < 0x10000 ? 2 : 3;
  text += static_cast<char>(trailing == 0 ? c : (0xFF80 >> trailing) | c >> (6 * trailing));
  for (int i = trailing - 1; i >= 0; --i) text += static_cast<char>(0x80 | (c >> (6 * i) & 0x3F));
}

// Takes characters one by one and keeps their plain form.
class PlainText {
 public:
  explicit PlainText(std::string_view origin) : origin_(origin) {}

  void add(char32_t c) {
    const bool second_of_crlf = c == '\n' && after_return_;
    after_return_ = c == '\r';
    if (second_of_crlf || c == kByteOrderMark || c == kZeroWidthSpace || c == kDosEndOfFile) return;
    if (c == '\r' || c == '\f') c = '\n';
    if (c < ' ' && c != '\n' && c != '\t') refuse("holds binary data, not text");
    append_utf8(text_, is_fixed_space(c) ? ' ' : c);
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(fmt::format("{}:{}: {}: check that this is the right file, and save it as UTF-8",
                                 printable(origin_), std::count(text_.begin(), text_.end(), '\n') + 1, cause));
  }

  std::string take() { return std::move(text_); }

 private:
  std::string_view origin_;
  std::string text_;
  bool after_return_ = false;
};

void decode_utf16(std::string_view bytes, bool big_endian, PlainText& text) {
  const auto unit = [&](size_t at) -> char32_t {
    if (at + 2 > bytes.size()) text.refuse("ends in the middle of a UTF-16 character");
    return static_cast<uint8_t>(bytes[at + !big_endian]) << 8 | static_cast<uint8_t>(bytes[at + big_endian]);
  };
  for (size_t at = 0; at < bytes.size(); at += 2) {
    char32_t c = unit(at);
    if (is_surrogate(c)) {
      const char32_t low = unit(at += 2);
      if (c >= 0xDC00 || low < 0xDC00 || !is_surrogate(low)) text.refuse("is damaged UTF-16");
      c = 0x10000 + ((c - 0xD800) << 10) + (low - 0xDC00);
    }
    text.add(c);
  }
}

// A byte that starts no UTF-8 character is taken as Latin-1.
void decode_utf8(std::string_view bytes, PlainText& text) {
  while (!bytes.empty()) {
    if (const auto c = take_utf8(bytes)) {
      text.add(*c);
    } else {
      text.add(static_cast<uint8_t>(bytes[0]));
      bytes.remove_prefix(1);
    }
  }
}

}  // namespace

std::string decode_text(std::string_view bytes, std::string_view origin) {
  PlainText text(origin);
  // Without a mark, UTF-16 shows in the zero byte of its first character.
  const bool one_zero = bytes.size() >= 2 && (bytes[0] == 0) != (bytes[1] == 0);
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF") || one_zero) {
    decode_utf16(bytes, bytes[0] == '\xFE' || bytes[0] == 0, text);
  } else {
    decode_utf8(bytes, text);
  }
  return text.take();
}

std::string read_text_file(const std::filesystem::path& path, size_t max_bytes) {
  return decode_text(read_file(path, max_bytes), path.string());
}

std::string_view trim(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    std::string_view rest = text;
    const auto c = take_utf8(rest);
    if (c && *c >= ' ' && (*c < 0x7F || *c >= 0xA0)) {
      append_utf8(shown, *c);
      text = rest;
    } else {
      shown += fmt::format("\\x{:02x}", static_cast<uint8_t>(text[0]));
      text.remove_prefix(1);
    }
  }
  return shown;
}

std::string in_quotes(std::string_view text) {
  constexpr size_t kShownBytes = 80;
  return fmt::format("'{}{}'", printable(text.substr(0, kShownBytes)), text.size() > kShownBytes ? "..." : "");
}

std::string list_of_choices(const std::vector<std::string>& names) {
  std::string list;
  for (size_t i = 0; i < names.size(); ++i) {
    if (i > 0) list += i + 1 == names.size() ? " or " : ", ";
    list += names[i];
  }
  return list;
}

}  // namespace fxsim
