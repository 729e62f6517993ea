#include "workloads/data/byte_stream.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <limits>
#include <new>
#include <vector>

#include "model/error.h"
#include "tb/io/file.h"
#include "tb/io/text.h"

namespace fxsim {
namespace {

constexpr size_t kStreamPieceBytes = 1 << 16;
constexpr std::string_view kGzipMagic = "\x1F\x8B\x08";

class FileStream : public ByteStream {
 public:
  explicit FileStream(const std::filesystem::path& path)
      : ByteStream(path.string(), size_of(path)), file_(open_for_reading(path)) {}

 private:
  // A pipe's size is not known.
  static uint64_t size_of(const std::filesystem::path& path) {
    std::error_code error;
    const uint64_t bytes = std::filesystem::file_size(path, error);
    return error ? 0 : bytes;
  }

  size_t produce(std::span<uint8_t> bytes) override {
    const size_t count = std::fread(bytes.data(), 1, bytes.size(), file_.get());
    if (std::ferror(file_.get())) fail("cannot be read: check the disk that it is on");
    return count;
  }

  FileHandle file_;
};

// libarchive could do this too, but does not check gzip's CRC.
class GzipStream : public ByteStream {
 public:
  explicit GzipStream(std::unique_ptr<ByteStream> packed)
      : ByteStream(packed->name(), *packed), packed_(std::move(packed)) {
    constexpr int kGzipHeaderFlag = 16;
    if (inflateInit2(&zlib_, MAX_WBITS + kGzipHeaderFlag) != Z_OK) throw std::bad_alloc();
  }
  ~GzipStream() override { inflateEnd(&zlib_); }

 private:
  bool has_input() {
    if (zlib_.avail_in == 0) {
      zlib_.avail_in = static_cast<uInt>(packed_->read(input_));
      zlib_.next_in = input_.data();
    }
    return zlib_.avail_in > 0;
  }

  size_t produce(std::span<uint8_t> bytes) override {
    const auto room = static_cast<uInt>(std::min<size_t>(bytes.size(), std::numeric_limits<uInt>::max()));
    zlib_.next_out = bytes.data();
    zlib_.avail_out = room;
    while (zlib_.avail_out == room) {
      if (member_ended_) {
        // Like gzip, take joined members as one file and pass over padding after the last.
        if (!has_input() || zlib_.next_in[0] != kGzipMagic[0]) break;
        inflateReset(&zlib_);
      }
      const bool starved = !has_input();
      const int status = inflate(&zlib_, Z_NO_FLUSH);
      if (status == Z_BUF_ERROR && starved) fail(fmt::format("is truncated in its gzip data: {}", kGetItAgain));
      if (status != Z_OK && status != Z_STREAM_END) {
        fail(fmt::format("is damaged gzip data ({}): {}", zlib_.msg ? zlib_.msg : "cannot be unpacked", kGetItAgain));
      }
      member_ended_ = status == Z_STREAM_END;
    }
    return room - zlib_.avail_out;
  }

  std::unique_ptr<ByteStream> packed_;
  std::vector<uint8_t> input_ = std::vector<uint8_t>(kStreamPieceBytes);
  z_stream zlib_{};
  bool member_ended_ = false;
};

}  // namespace

uint64_t ByteStream::size_bound() const {
  return &file_ == this && file_bytes_ > 0 ? file_bytes_ : kFreeUnpackedBytes + kMaxUnpackRatio * file_.file_bytes_;
}

size_t ByteStream::fill(std::span<uint8_t> bytes) {
  size_t filled = 0;
  while (filled < bytes.size()) {
    const size_t count = produce(bytes.subspan(filled));
    if (count == 0) break;
    filled += count;
    (&file_ == this ? file_.packed_bytes_read_ : file_.unpacked_bytes_read_) += count;
    if (file_.unpacked_bytes_read_ > kFreeUnpackedBytes + kMaxUnpackRatio * file_.packed_bytes_read_) {
      fail(fmt::format("unpacks to over {} times its size, which no real data does: if you trust it, unpack it first",
                       kMaxUnpackRatio));
    }
  }
  return filled;
}

size_t ByteStream::read(std::span<uint8_t> bytes) {
  const size_t early = std::min(bytes.size(), peeked_.size());
  std::copy_n(peeked_.begin(), early, bytes.begin());
  peeked_.erase(0, early);
  return early + fill(bytes.subspan(early));
}

std::string_view ByteStream::peek(size_t count) {
  if (peeked_.size() < count) {
    std::vector<uint8_t> more(count - peeked_.size());
    more.resize(fill(more));
    peeked_.append(more.begin(), more.end());
  }
  return std::string_view(peeked_).substr(0, count);
}

void ByteStream::skip_to_end() {
  std::vector<uint8_t> piece(kStreamPieceBytes);
  while (read(piece) == piece.size()) {
  }
}

void ByteStream::fail(std::string_view message) const {
  throw InputError(printable(fmt::format("{} {}", name_, message)));
}

std::unique_ptr<ByteStream> gunzipped(std::unique_ptr<ByteStream> stream) {
  constexpr int kMaxWrappings = 2;  // some web servers pack a .gz once more
  for (int layers = 0; stream->peek(kGzipMagic.size()) == kGzipMagic; ++layers) {
    if (layers == kMaxWrappings) stream->fail("is packed with gzip three times or more: unpack it first");
    stream = std::make_unique<GzipStream>(std::move(stream));
  }
  return stream;
}

std::unique_ptr<ByteStream> open_stream(const std::filesystem::path& path) {
  return gunzipped(std::make_unique<FileStream>(path));
}

void refuse_foreign_content(ByteStream& stream) {
  using namespace std::string_view_literals;
  const std::string_view head = stream.peek(256);
  if (head.empty()) stream.fail(fmt::format("is empty: {}", kGetItAgain));

  const std::string text = lower_case(trim(head.substr(head.starts_with("\xEF\xBB\xBF") ? 3 : 0)));
  for (const std::string_view tag : {"<!doctype", "<!--", "<html", "<head", "<body", "<?xml", "<error"}) {
    if (text.starts_with(tag)) stream.fail("is a web page (HTML), not data: its download failed, so download it again");
  }
  if (text.starts_with("version https://git-lfs")) stream.fail("is a Git LFS pointer, not data: run 'git lfs pull'");
  const bool binary_pickle = head.size() > 1 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5;
  if (binary_pickle || head.starts_with("(dp") || head.starts_with("}q")) {
    stream.fail(
        "is a Python pickle: for CIFAR-10 get the binary version ('fxsim data fetch cifar10'); save other data with "
        "numpy.save");
  }
  for (const std::string_view magic : {"BZh"sv,
                                       "\xFD"
                                       "7zXZ"sv,
                                       "\x28\xB5\x2F\xFD"sv, "7z\xBC\xAF"sv, "Rar!"sv}) {
    if (head.starts_with(magic)) stream.fail("is packed with something other than gzip, tar or zip: unpack it first");
  }
}

}  // namespace fxsim
