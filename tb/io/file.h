#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace fxsim {

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using FileHandle = std::unique_ptr<std::FILE, FileCloser>;

// These two throw InputError. They take pipes too.
FileHandle open_for_reading(const std::filesystem::path& path);
std::string read_file(const std::filesystem::path& path, size_t max_bytes);

// Writes beside `path`, and takes its place only on commit(). A crash, a full disk or an exception leaves what was
// there. A symbolic link is followed; a device or a pipe, which cannot be replaced, is written directly.
// Throws InputError if the path is at fault, and std::system_error if the machine is.
class AtomicFile {
 public:
  explicit AtomicFile(const std::filesystem::path& path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void write(std::string_view bytes);
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path temporary_;  // empty once committed, and when writing directly
  int descriptor_ = -1;
};

void write_file_atomically(const std::filesystem::path& path, std::string_view bytes);

// Deletes what killed writers left in a folder. Nothing else may be writing there.
void remove_abandoned_temporaries(const std::filesystem::path& folder);

}  // namespace fxsim
