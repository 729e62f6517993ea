// Bytes from a file, through any packing, a piece at a time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace fxsim {

// A file may unpack to this much, and to kMaxUnpackRatio times its size on top. Real images pack 1.1 to 20 times.
inline constexpr uint64_t kFreeUnpackedBytes = uint64_t{128} << 20;
inline constexpr uint64_t kMaxUnpackRatio = 100;

// The cure for a file that is cut short or damaged.
inline constexpr std::string_view kGetItAgain = "copy or download it again";

// Every function that reads throws InputError.
class ByteStream {
 public:
  virtual ~ByteStream() = default;
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;

  const std::string& name() const { return name_; }
  // At most this many bytes will come.
  uint64_t size_bound() const;

  // Fills `bytes`, unless the stream ends first; returns how many there were.
  size_t read(std::span<uint8_t> bytes);
  // The next `count` bytes, or all that are left. They stay in the stream.
  std::string_view peek(size_t count);
  void skip_to_end();

  // Throws InputError: "NAME MESSAGE".
  [[noreturn]] void fail(std::string_view message) const;

 protected:
  ByteStream(std::string name, uint64_t file_bytes) : name_(std::move(name)), file_(*this), file_bytes_(file_bytes) {}
  // What `packed` unpacks to.
  ByteStream(std::string name, ByteStream& packed) : name_(std::move(name)), file_(packed.file_) {}

 private:
  // Returns 0 only at the end.
  virtual size_t produce(std::span<uint8_t> bytes) = 0;
  size_t fill(std::span<uint8_t> bytes);

  std::string name_;
  std::string peeked_;
  ByteStream& file_;  // the outermost stream, which keeps the counts below
  uint64_t file_bytes_ = 0;
  uint64_t packed_bytes_read_ = 0;
  uint64_t unpacked_bytes_read_ = 0;
};

// Takes off gzip's wrapping if the content has one, whatever the name says.
std::unique_ptr<ByteStream> gunzipped(std::unique_ptr<ByteStream> stream);
// A file's content, gunzipped.
std::unique_ptr<ByteStream> open_stream(const std::filesystem::path& path);

// Throws InputError if the stream holds something known that people get in place of data, such as a web page.
void refuse_foreign_content(ByteStream& stream);

}  // namespace fxsim
