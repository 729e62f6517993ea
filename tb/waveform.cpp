#include "tb/waveform.h"

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>
#include <utility>

namespace fxsim {
namespace {

std::filesystem::path make_scratch_folder() {
  std::string path = std::filesystem::temp_directory_path() / "fxsim-vcd-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) throw std::system_error(errno, std::generic_category(), path);
  return path;
}

}  // namespace

Waveform::Waveform(const std::filesystem::path& path)
    : output_(path),
      scratch_(make_scratch_folder()),
      file_(sc_core::sc_create_vcd_trace_file((scratch_ / "array").c_str())) {
  file_->set_time_unit(1, sc_core::SC_PS);
}

Waveform::~Waveform() {
  close();
  std::error_code ignored;
  std::filesystem::remove_all(scratch_, ignored);
}

void Waveform::close() {
  if (file_ != nullptr) sc_core::sc_close_vcd_trace_file(std::exchange(file_, nullptr));
}

void Waveform::commit() {
  close();
  const FileHandle written = open_for_reading(scratch_ / "array.vcd");
  std::string chunk(size_t{1} << 20, '\0');
  while (const size_t bytes = std::fread(chunk.data(), 1, chunk.size(), written.get())) {
    output_.write({chunk.data(), bytes});
  }
  output_.commit();
}

}  // namespace fxsim
