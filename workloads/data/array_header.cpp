#include "workloads/data/array_header.h"

#include <fmt/core.h>

#include <charconv>
#include <set>

#include "tb/io/text.h"
#include "workloads/data/archive.h"

namespace fxsim {
namespace {

using ValueKind = ArrayHeader::Kind;

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr uint32_t kMaxNpyHeaderBytes = 1 << 16;

std::string take_header_bytes(ByteStream& stream, size_t count) {
  std::vector<uint8_t> bytes(count);
  if (stream.read(bytes) < count) stream.fail(fmt::format("is truncated in its header: {}", kGetItAgain));
  return {bytes.begin(), bytes.end()};
}

uint32_t take_header_number(ByteStream& stream, size_t bytes, bool big_endian) {
  const std::string digits = take_header_bytes(stream, bytes);
  uint32_t number = 0;
  for (size_t i = 0; i < bytes; ++i)
    number = number << 8 | static_cast<uint8_t>(digits[big_endian ? i : bytes - 1 - i]);
  return number;
}

// Reads {'descr': '<i2', 'fortran_order': False, 'shape': (3, 4), }, a Python literal.
class NpyDictionary {
 public:
  NpyDictionary(const ByteStream& stream, std::string_view text) : stream_(stream), rest_(text) {}

  ArrayHeader parse() {
    std::set<std::string_view> keys;
    expect(skip("{"));
    while (!skip("}")) {
      const std::string_view key = take_string();
      expect(keys.insert(key).second && skip(":"));
      if (key == "descr") {
        parse_type();
      } else if (key == "shape") {
        parse_shape();
      } else {
        header_.fortran_order = skip("True");
        expect(key == "fortran_order" && (header_.fortran_order || skip("False")));
      }
      skip(",");
    }
    expect(keys.size() == 3);
    return header_;
  }

 private:
  void expect(bool holds) const {
    if (!holds) stream_.fail("has a damaged .npy header: write it again with numpy.save");
  }

  bool skip(std::string_view token) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::string_view take_string() {
    const char quote = skip("\"") ? '"' : '\'';
    expect(quote == '"' || skip("'"));
    const size_t end = rest_.find(quote);
    expect(end != std::string_view::npos);
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  void parse_type() {
    if (skip("[")) stream_.fail("holds records with named fields: save a plain array of numbers");
    const std::string_view name = take_string();
    std::string_view type = name;
    header_.big_endian = type.starts_with('>');
    if (type.find_first_of("<>|=") == 0) type.remove_prefix(1);
    for (const std::string_view known : {"u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "b1"}) {
      if (type != known) continue;
      // Booleans count as signed, so that as samples they are 0 and 1, not pixels.
      header_.kind = type[0] == 'u' ? ValueKind::kUnsigned : type[0] == 'f' ? ValueKind::kFloat : ValueKind::kSigned;
      header_.item_bytes = type[1] - '0';
      return;
    }
    stream_.fail(fmt::format("holds {}, not integers or floats: convert it with astype()",
                             type.starts_with('O') ? "pickled Python objects" : "values of type " + in_quotes(name)));
  }

  void parse_shape() {
    expect(skip("("));
    while (!skip(")")) {
      int64_t extent = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      expect(error == std::errc{} && extent >= 0);
      rest_.remove_prefix(end - rest_.data());
      skip("L");  // from Python 2
      header_.shape.push_back(extent);
      expect(skip(",") || rest_.starts_with(')'));
    }
  }

  const ByteStream& stream_;
  std::string_view rest_;
  ArrayHeader header_;
};

[[noreturn]] void refuse_as_array(ByteStream& stream, std::string_view expected) {
  refuse_foreign_content(stream);
  if (is_archive(stream)) stream.fail("is an archive (.npz, zip or tar), not one array: unpack it first");
  if (kNpyMagic.starts_with(stream.peek(kNpyMagic.size())))
    stream.fail(fmt::format("is truncated in its header: {}", kGetItAgain));
  stream.fail(fmt::format("is not {}, since it starts with {}: check that this is the right file", expected,
                          in_quotes(stream.peek(8))));
}

// Two zero bytes, the type, the number of axes, then each extent. Everything is big-endian.
ArrayHeader read_idx_header(ByteStream& stream) {
  struct IdxType {
    uint32_t code;
    ValueKind kind;
    int item_bytes;
  };
  constexpr IdxType kTypes[] = {{0x08, ValueKind::kUnsigned, 1}, {0x09, ValueKind::kSigned, 1},
                                {0x0B, ValueKind::kSigned, 2},   {0x0C, ValueKind::kSigned, 4},
                                {0x0D, ValueKind::kFloat, 4},    {0x0E, ValueKind::kFloat, 8}};
  const uint32_t magic = take_header_number(stream, 4, true);
  for (const IdxType& type : kTypes) {
    if (magic >> 8 != type.code) continue;
    ArrayHeader header{type.kind, type.item_bytes, true, false, {}};
    for (uint32_t axis = 0; axis < (magic & 0xFF); ++axis) header.shape.push_back(take_header_number(stream, 4, true));
    checked_count(stream, header);
    return header;
  }
  stream.fail(fmt::format("is not an IDX file, since its magic number is {:#010x}: {}", magic, kGetItAgain));
}

}  // namespace

ArrayHeader read_npy_header(ByteStream& stream) {
  if (stream.peek(kNpyMagic.size()) != kNpyMagic) refuse_as_array(stream, "a .npy file");
  const int version = static_cast<uint8_t>(take_header_bytes(stream, kNpyMagic.size() + 2)[kNpyMagic.size()]);
  if (version < 1 || version > 3)
    stream.fail(fmt::format("is .npy of version {}, which is unknown: save it as version 1 to 3", version));
  const uint32_t length = take_header_number(stream, version == 1 ? 2 : 4, false);
  if (length > kMaxNpyHeaderBytes) stream.fail(fmt::format("claims a header of {} bytes: {}", length, kGetItAgain));
  const std::string text = take_header_bytes(stream, length);
  ArrayHeader header = NpyDictionary(stream, text).parse();
  checked_count(stream, header);
  return header;
}

ArrayHeader read_array_header(ByteStream& stream) {
  if (stream.peek(kNpyMagic.size()) == kNpyMagic) return read_npy_header(stream);
  if (!stream.peek(1).empty() && stream.peek(1)[0] == 0) return read_idx_header(stream);
  refuse_as_array(stream, "an IDX or .npy file");
}

}  // namespace fxsim
