#include "workloads/data/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <clocale>
#include <exception>
#include <vector>

#include "tb/io/text.h"

namespace fxsim {
namespace {

// libarchive withholds a name that the thread's locale cannot spell, and in the C locale that is any with an accent.
class Utf8Locale {
 public:
  Utf8Locale() : utf8_(newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)), previous_(uselocale(utf8_)) {}
  ~Utf8Locale() {
    uselocale(previous_);
    if (utf8_) freelocale(utf8_);
  }
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;

 private:
  locale_t utf8_;  // null, which changes nothing, where the system lacks it
  locale_t previous_;
};

class ArchiveReader {
 public:
  explicit ArchiveReader(ByteStream& packed) : packed_(packed), handle_(archive_read_new(), archive_read_free) {
    archive_read_support_format_tar(handle_.get());
    archive_read_support_format_zip_streamable(handle_.get());
    check(archive_read_open(handle_.get(), this, nullptr, supply, nullptr) == ARCHIVE_OK);
  }

  // Null after the last. A warning is about a name's encoding or an attribute, neither of which matters here.
  archive_entry* next_entry() {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(handle_.get(), &entry);
    check(status == ARCHIVE_OK || status == ARCHIVE_WARN || status == ARCHIVE_EOF);
    return status == ARCHIVE_EOF ? nullptr : entry;
  }

  size_t read_entry(std::span<uint8_t> bytes) {
    const la_ssize_t count = archive_read_data(handle_.get(), bytes.data(), bytes.size());
    check(count >= 0);
    return count;
  }

 private:
  // No exception may pass through the C library.
  static la_ssize_t supply(archive*, void* client, const void** bytes) {
    auto& self = *static_cast<ArchiveReader*>(client);
    try {
      *bytes = self.input_.data();
      return static_cast<la_ssize_t>(self.packed_.read(self.input_));
    } catch (...) {
      self.supply_error_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  void check(bool succeeded) {
    if (supply_error_) std::rethrow_exception(supply_error_);
    if (succeeded) return;
    const char* cause = archive_error_string(handle_.get());
    packed_.fail(
        fmt::format("is a truncated or damaged archive ({}): {}", trim(cause ? cause : "unreadable"), kGetItAgain));
  }

  ByteStream& packed_;
  std::vector<uint8_t> input_ = std::vector<uint8_t>(1 << 16);
  std::exception_ptr supply_error_;
  std::unique_ptr<archive, int (*)(archive*)> handle_;
};

class MemberStream : public ByteStream {
 public:
  MemberStream(ArchiveReader& reader, ByteStream& packed, const std::string& path)
      : ByteStream(fmt::format("{} ({})", packed.name(), path.substr(0, 200)), packed), reader_(reader) {}

 private:
  size_t produce(std::span<uint8_t> bytes) override { return reader_.read_entry(bytes); }

  ArchiveReader& reader_;
};

}  // namespace

bool is_archive(ByteStream& stream) {
  constexpr size_t kTarMagicAt = 257;
  const std::string_view head = stream.peek(kTarMagicAt + 5);
  return head.starts_with("PK\x03\x04") || (head.size() == kTarMagicAt + 5 && head.ends_with("ustar"));
}

void for_each_member(ByteStream& archive, const MemberVisitor& visit) {
  const Utf8Locale locale;
  ArchiveReader reader(archive);
  while (archive_entry* entry = reader.next_entry()) {
    const char* name = archive_entry_pathname(entry);
    const std::string path = name ? name : "";
    if (archive_entry_filetype(entry) == AE_IFREG) visit(path, std::make_unique<MemberStream>(reader, archive, path));
    // Left to libarchive, the rest would be unpacked without a limit.
    MemberStream(reader, archive, path).skip_to_end();
  }
  archive.skip_to_end();  // gzip's checksum is at the very end
}

}  // namespace fxsim
