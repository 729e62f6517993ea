#include "workloads/data/npy.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>
#include <stdexcept>

#include "tb/io/file.h"
#include "workloads/data/array_header.h"

namespace fxsim {
namespace {

// Version 1.0, padded as NumPy pads it.
std::string npy_header(std::string_view type, const std::vector<int64_t>& shape) {
  constexpr size_t kPreambleBytes = 10;
  constexpr size_t kAlignment = 64;
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}", type, shape_text(shape));
  text.append(kAlignment - 1 - (kPreambleBytes + text.size()) % kAlignment, ' ');
  text += '\n';
  return std::string("\x93NUMPY\x01", 7) + '\0' + static_cast<char>(text.size() & 0xFF) +
         static_cast<char>(text.size() >> 8) + text;
}

// Writes the low `item_bytes` of each value's 32 bits.
template <class Value>
void write_items(const std::filesystem::path& path, char kind, size_t item_bytes, const std::vector<int64_t>& shape,
                 std::span<const Value> values) {
  if (std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies()) != std::ssize(values)) {
    throw std::invalid_argument(fmt::format("{} values do not have shape {}", values.size(), shape_text(shape)));
  }
  constexpr size_t kItemsPerWrite = 1 << 18;
  AtomicFile file(path);
  file.write(npy_header(fmt::format("<{}{}", kind, item_bytes), shape));
  std::string piece;
  for (size_t first = 0; first < values.size(); first += kItemsPerWrite) {
    piece.clear();
    for (const Value value : values.subspan(first, std::min(kItemsPerWrite, values.size() - first))) {
      for (size_t byte = 0; byte < item_bytes; ++byte)
        piece += static_cast<char>(std::bit_cast<uint32_t>(value) >> (8 * byte));
    }
    file.write(piece);
  }
  file.commit();
}

}  // namespace

IntArray read_npy_words(const std::filesystem::path& path, Format format) {
  const auto stream = open_stream(path);
  const ArrayHeader header = read_npy_header(*stream);
  if (header.kind == ArrayHeader::Kind::kFloat) {
    stream->fail(fmt::format("holds floats, not integer words of {}: save numpy.round(x * 2**{}).astype('int32')",
                             to_string(format), format.fl));
  }
  const std::string complaint = fmt::format("outside {}, whose words run from {} to {}: clip it or use a wider format",
                                            to_string(format), format.min_word(), format.max_word());
  return {header.shape, read_integer_values(*stream, header, format.min_word(), format.max_word(), complaint)};
}

RealArray read_npy_reals(const std::filesystem::path& path) {
  const auto stream = open_stream(path);
  const ArrayHeader header = read_npy_header(*stream);
  return {header.shape, read_real_values(*stream, header)};
}

bool npy_holds_integers(const std::filesystem::path& path) {
  return read_npy_header(*open_stream(path)).kind != ArrayHeader::Kind::kFloat;
}

void write_npy(const std::filesystem::path& path, const std::vector<int64_t>& shape, std::span<const int32_t> words,
               Format format) {
  write_items(path, 'i', std::max(format.bytes(), 2), shape, words);
}

void write_npy(const std::filesystem::path& path, const std::vector<int64_t>& shape, std::span<const float> reals) {
  write_items(path, 'f', sizeof(float), shape, reals);
}

}  // namespace fxsim
