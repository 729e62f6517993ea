// DRAM traces: one 64-byte request a line, as "0xADDRESS READ|WRITE ARRIVAL_CYCLE". Cycles are DRAM clocks. Reading
// and writing both stream, so a trace may be larger than the host's memory.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>

#include "model/config.h"
#include "model/memory/dram/counters.h"
#include "model/memory/dram/scheduler.h"
#include "tb/io/file.h"

namespace fxsim {

// Leaves an earlier file at `path` as it was until commit(). Throws as AtomicFile does.
class DramTraceWriter {
 public:
  explicit DramTraceWriter(const std::filesystem::path& path) : file_(path) {}

  // One line for each burst. Suits Ddr3Controller::set_observer().
  void write(const DramRequest& request);
  void commit();

 private:
  void flush();

  AtomicFile file_;
  std::string unwritten_;
};

// Accepts a byte-order mark, CRLF, either case, blank lines and comments from '#' on. Anything else throws InputError,
// as does an address at or beyond `capacity_bytes`.
class DramTraceReader {
 public:
  DramTraceReader(const std::filesystem::path& path, uint64_t capacity_bytes);

  // A request for one burst, or nothing at the end of the file.
  std::optional<DramRequest> next();

 private:
  DramRequest parse(std::string_view text) const;
  [[noreturn]] void fail(std::string_view wanted, std::string_view found) const;

  std::filesystem::path path_;
  uint64_t capacity_bytes_;
  std::ifstream file_;
  std::string line_;
  uint64_t line_number_ = 0;
};

struct DramReplay {
  int64_t memory_cycles = 0;  // DRAM clocks until the last burst ends
  DramCounters counters;
};

// Offers the requests straight to the controller's scheduler, in the file's order, none before its arrival cycle.
// Throws InputError if there are none.
DramReplay replay_dram_trace(const std::filesystem::path& path, const DramConfig& config);

}  // namespace fxsim
