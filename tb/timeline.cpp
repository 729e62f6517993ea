#include "tb/timeline.h"

#include <fmt/format.h>

#include <algorithm>

#include "tb/io/text.h"

namespace fxsim {
namespace {

std::string json_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : printable(text)) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + '"';
}

// Viewers count in whole nanoseconds; rounding both ends alike keeps neighbouring spans from overlapping.
std::string microseconds(uint64_t ns) { return fmt::format("{}.{:03}", ns / 1000, ns % 1000); }

}  // namespace

Timeline::Timeline(const std::filesystem::path& path) : file_(path) {
  unwritten_ = R"({"displayTimeUnit":"ns","traceEvents":[)"
               "\n"
               R"({"ph":"M","pid":1,"name":"process_name","args":{"name":"fxsim"}})";
}

size_t Timeline::id_of(std::string_view track) {
  const auto known = std::ranges::find(tracks_, track);
  if (known != tracks_.end()) return known - tracks_.begin() + 1;
  tracks_.emplace_back(track);
  unwritten_ += fmt::format(
      ",\n"
      R"({{"ph":"M","pid":1,"tid":{},"name":"thread_name","args":{{"name":{}}}}})",
      tracks_.size(), json_string(track));
  return tracks_.size();
}

void Timeline::add(std::string_view track, std::string_view name, uint64_t from_ps, uint64_t to_ps) {
  const size_t id = id_of(track);
  unwritten_ += fmt::format(
      ",\n"
      R"({{"ph":"X","pid":1,"tid":{},"name":{},"ts":{},"dur":{}}})",
      id, json_string(name), microseconds(from_ps / 1000), microseconds(to_ps / 1000 - from_ps / 1000));
  if (unwritten_.size() < size_t{1} << 16) return;
  file_.write(unwritten_);
  unwritten_.clear();
}

void Timeline::commit() {
  file_.write(unwritten_ + "\n]}\n");
  file_.commit();
}

}  // namespace fxsim
