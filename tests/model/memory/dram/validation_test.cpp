// Eight saturating traces against two simulators that we did not write. docs/dram.md gives the set-up, and quotes the
// table that this prints.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <functional>

#include "tests/model/memory/dram/fixtures.h"

namespace fxsim {
namespace {

constexpr size_t kTraceRequests = 50'000;
using Trace = std::vector<DramRequest>;

Trace strided_trace(uint64_t stride_bytes, bool is_write) {
  Trace trace;
  for (size_t i = 0; i < kTraceRequests; ++i) trace.push_back({i * stride_bytes, 1, is_write, 0});
  return trace;
}

// Streams that start 1 GiB apart, and so in one bank, take turns to move a chunk. The last one writes.
Trace chunked_trace(uint64_t streams, uint64_t chunk_bytes) {
  Trace trace;
  for (uint64_t turn = 0; trace.size() < kTraceRequests; ++turn) {
    const uint64_t stream = turn % streams;
    const uint64_t start = (stream << 30) + turn / streams * chunk_bytes;
    for (uint64_t address = start - start % 64; address < start + chunk_bytes; address += 64) {
      trace.push_back({address, 1, stream == streams - 1, 0});
    }
  }
  trace.resize(kTraceRequests);
  return trace;
}

Trace uniform_trace(uint64_t seed, bool a_third_writes) {
  TrafficRandom random(seed);
  Trace trace(kTraceRequests);
  for (DramRequest& request : trace) {
    request.address = random.below(test_dram().capacity_bytes() / 64) * 64;
    request.bursts = 1;
    request.is_write = a_third_writes && random.below(3) == 0;
  }
  return trace;
}

struct ReferenceRange {
  double low, high;

  double percent_outside(double value) const { return 100 * (value / std::clamp(value, low, high) - 1); }
};

struct ReferenceRun {
  const char* name;
  std::function<Trace()> trace;
  ReferenceRange cycles, microjoules;
};

TEST(DramValidation, MatchesDramsim3AndRamulator) {
  // The range of DRAMsim3 (commit 2981759) and Ramulator (commit 214f635; its default and hit-first schedulers).
  const std::vector<ReferenceRun> references{
      {"seq_read", [] { return strided_trace(64, false); }, {207272, 207768}, {1124.5, 1125.7}},
      {"seq_write", [] { return strided_trace(64, true); }, {208367, 208397}, {953.5, 956.5}},
      {"rw_4k", [] { return chunked_trace(2, 4096); }, {218580, 219144}, {1065.0, 1067.4}},
      {"tiles_2r1w", [] { return chunked_trace(3, 1568); }, {230429, 255980}, {1127.7, 1216.1}},
      {"stride_2000", [] { return strided_trace(2000, false); }, {205675, 207981}, {1273.2, 1394.1}},
      {"row_conflict", [] { return strided_trace(kRowStride, false); }, {1086187, 1088565}, {3556.6, 3562.7}},
      {"random_read", [] { return uniform_trace(1, false); }, {219039, 225867}, {1722.5, 2027.5}},
      {"random_2r1w", [] { return uniform_trace(2, true); }, {224561, 238784}, {1697.0, 1944.4}},
  };
  DramConfig config = test_dram(PagePolicy::kOpen);
  config.energy = {10.611, 12.852, 9.396, 553.176, 410.4, 345.6};  // those of the reference runs

  for (const ReferenceRun& reference : references) {
    const DramOutcome outcome = schedule(config, reference.trace());
    const double microjoules = dram_joules(outcome.counters, config) * 1e6;
    const double cycles_error = reference.cycles.percent_outside(outcome.last_end_clock);
    const double energy_error = reference.microjoules.percent_outside(microjoules);
    EXPECT_NEAR(cycles_error, 0, 3) << reference.name;
    EXPECT_NEAR(energy_error, 0, 5) << reference.name;
    fmt::print("| `{}` | {} | {:.0f} to {:.0f} | {:+.2f}% | {:.1f} | {:.1f} to {:.1f} | {:+.2f}% |\n", reference.name,
               outcome.last_end_clock, reference.cycles.low, reference.cycles.high, cycles_error, microjoules,
               reference.microjoules.low, reference.microjoules.high, energy_error);
  }
}

}  // namespace
}  // namespace fxsim
