#include "tb/dram_trace.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <iterator>

#include "model/error.h"
#include "tb/io/text.h"

namespace fxsim {
namespace {

constexpr std::streamsize kMaxTraceLineBytes = 4096;

// Removes the first word from `text` and returns it; empty if there is none.
std::string_view take_trace_word(std::string_view& text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\r'; };
  const auto begin = std::find_if_not(text.begin(), text.end(), is_blank);
  const auto end = std::find_if(begin, text.end(), is_blank);
  text = {end, text.end()};
  return {begin, end};
}

bool spells_trace_word(std::string_view word, std::string_view capitals) {
  return std::equal(word.begin(), word.end(), capitals.begin(), capitals.end(),
                    [](unsigned char c, char capital) { return std::toupper(c) == capital; });
}

std::optional<uint64_t> parse_trace_number(std::string_view digits, int base) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  if (error != std::errc() || end != digits.data() + digits.size()) return std::nullopt;
  return value;
}

}  // namespace

void DramTraceWriter::write(const DramRequest& request) {
  constexpr size_t kFlushBytes = 1 << 16;
  const std::string tail = fmt::format(" {} {}\n", request.is_write ? "WRITE" : "READ", request.arrival_clock);
  for (int64_t i = 0; i < request.bursts; ++i) {
    fmt::format_to(std::back_inserter(unwritten_), "0x{:09X}{}", request.address + i * kDramBurstBytes, tail);
    if (unwritten_.size() >= kFlushBytes) flush();
  }
}

void DramTraceWriter::commit() {
  flush();
  file_.commit();
}

void DramTraceWriter::flush() {
  file_.write(unwritten_);
  unwritten_.clear();
}

DramTraceReader::DramTraceReader(const std::filesystem::path& path, uint64_t capacity_bytes)
    : path_(path),
      capacity_bytes_(capacity_bytes),
      file_(path, std::ios::binary),
      line_(kMaxTraceLineBytes + 1, '\0') {}

std::optional<DramRequest> DramTraceReader::next() {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  while (file_.getline(line_.data(), std::ssize(line_))) {
    std::string_view text(line_.data(), file_.gcount() - (file_.eof() ? 0 : 1));  // the count includes the line's end
    if (++line_number_ == 1 && text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
    text = text.substr(0, text.find('#'));
    if (std::string_view rest = text; !take_trace_word(rest).empty()) return parse(text);
  }
  if (file_.gcount() == kMaxTraceLineBytes) {
    ++line_number_;
    fail(fmt::format("a line of at most {} bytes", kMaxTraceLineBytes), line_);
  }
  if (!file_.eof()) {
    throw InputError(fmt::format("{}: cannot read the DRAM trace ({}); check the path and its permissions",
                                 path_.string(), std::strerror(errno)));
  }
  return std::nullopt;
}

DramRequest DramTraceReader::parse(std::string_view text) const {
  constexpr uint64_t kLatestCycle = 1'000'000'000'000'000'000;  // leaves the counters room

  const std::string_view address_word = take_trace_word(text);
  const std::optional<uint64_t> address = spells_trace_word(address_word.substr(0, 2), "0X")
                                              ? parse_trace_number(address_word.substr(2), 16)
                                              : std::nullopt;
  if (!address) fail("a hexadecimal address such as 0x1F40", address_word);
  if (*address >= capacity_bytes_) {
    fail(fmt::format("an address below the DRAM's capacity of 0x{:X} (dram.rows can raise it)", capacity_bytes_),
         address_word);
  }

  const std::string_view operation = take_trace_word(text);
  const bool is_write = spells_trace_word(operation, "WRITE");
  if (!is_write && !spells_trace_word(operation, "READ")) fail("READ or WRITE", operation);

  const std::string_view cycle_word = take_trace_word(text);
  const std::optional<uint64_t> cycle = parse_trace_number(cycle_word, 10);
  if (!cycle || *cycle > kLatestCycle) fail("an arrival cycle, a whole number from 0 to 10^18", cycle_word);

  if (const std::string_view extra = take_trace_word(text); !extra.empty()) fail("the end of the line", extra);
  return {*address, 1, is_write, static_cast<int64_t>(*cycle)};
}

void DramTraceReader::fail(std::string_view wanted, std::string_view found) const {
  throw InputError(fmt::format("{}:{}: expected {}, found {}; write each line as 0xADDRESS READ|WRITE ARRIVAL_CYCLE",
                               path_.string(), line_number_, wanted, found.empty() ? "nothing" : in_quotes(found)));
}

DramReplay replay_dram_trace(const std::filesystem::path& path, const DramConfig& config) {
  DramTraceReader reader(path, config.capacity_bytes());
  const std::unique_ptr<DramScheduler> scheduler = DramScheduler::create(config);
  DramProgress progress;
  while (const std::optional<DramRequest> request = reader.next()) scheduler->accept(*request, progress);
  scheduler->run_until(kDramNever);
  if (progress.bursts_issued == 0) {
    throw InputError(path.string() + ": the DRAM trace holds no request; write lines such as 0x1F40 READ 0");
  }
  return {progress.end_clock, scheduler->counters(progress.end_clock)};
}

}  // namespace fxsim
