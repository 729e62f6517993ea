#pragma once

#include <filesystem>
#include <systemc>

#include "tb/io/file.h"

namespace fxsim {

// A VCD file. SystemC's writer chooses its own file ending and writes in place, so it gets a scratch folder, and
// `path` changes only on commit().
class Waveform {
 public:
  // Throws InputError if the path is at fault.
  explicit Waveform(const std::filesystem::path& path);
  ~Waveform();
  Waveform(const Waveform&) = delete;
  Waveform& operator=(const Waveform&) = delete;

  sc_core::sc_trace_file* file() { return file_; }
  void commit();

 private:
  void close();

  AtomicFile output_;
  std::filesystem::path scratch_;
  sc_core::sc_trace_file* file_ = nullptr;
};

}  // namespace fxsim
