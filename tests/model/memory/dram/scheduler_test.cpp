#include <gmock/gmock.h>

#include <map>

#include "model/memory/dram/first_ready_scheduler.h"
#include "tests/model/memory/dram/fixtures.h"
#include "tests/model/memory/dram/jedec_checker.h"

namespace fxsim {
namespace {

using testing::ElementsAre;

// Every grade and policy, with usual and unusual depths and shapes.
DramConfig varied_dram(uint64_t seed) {
  DramConfig config = test_dram(seed % 2 ? PagePolicy::kOpen : PagePolicy::kCloseUnlessHit,
                                dram_speed_grades()[seed / 2 % dram_speed_grades().size()]);
  TrafficRandom random(~seed);
  if (random.below(2) == 0) config.queue_depth = 1 + random.below(random.below(2) == 0 ? 5 : 70);
  if (random.below(3) == 0) {
    config.ranks = 1 + random.below(4);
    config.banks = 1 + random.below(8);
    config.row_bytes = kDramBurstBytes * (1 + random.below(200));
    config.timing.tccd += random.below(4);
    config.timing.trefi /= 1 + random.below(8);
  }
  return config;
}

// For each burst address, the directions in which it was accessed, in order.
using AccessOrder = std::map<uint64_t, std::string>;

AccessOrder access_order(const std::vector<DramRequest>& requests) {
  AccessOrder order;
  for (const DramRequest& request : requests) {
    for (int i = 0; i < request.bursts; ++i) order[request.address / kDramBurstBytes + i] += "RW"[request.is_write];
  }
  return order;
}

AccessOrder access_order(const DramConfig& config, const std::vector<DramCommand>& commands) {
  AccessOrder order;
  for (const DramCommand& c : commands) {
    if (c.kind != DramCommand::Kind::kRead && c.kind != DramCommand::Kind::kWrite) continue;
    const uint64_t row = (c.row * config.ranks + c.rank) * config.banks + c.bank;
    order[row * config.row_bytes / kDramBurstBytes + c.column] += "RW"[c.kind == DramCommand::Kind::kWrite];
  }
  return order;
}

TEST(DramScheduler, RunsEqualBurstByBurstScheduling) {
  for (uint64_t seed = 0; seed < 240; ++seed) {
    const DramConfig config = varied_dram(seed);
    const std::vector<DramRequest> requests = random_traffic(seed, 120);
    const DramOutcome bursts = schedule(config, requests, Pace::kBursts);
    for (const Pace pace : {Pace::kRuns, Pace::kPauses}) {
      const DramOutcome runs = schedule(config, requests, pace);
      ASSERT_TRUE(runs.commands == bursts.commands) << "seed " << seed;
      ASSERT_EQ(runs.accept_clocks, bursts.accept_clocks) << "seed " << seed;
      ASSERT_EQ(runs.end_clocks, bursts.end_clocks) << "seed " << seed;
      ASSERT_EQ(runs.counters, bursts.counters) << "seed " << seed;
    }
  }
}

TEST(DramScheduler, KeepsToJedecOnRandomTraffic) {
  for (uint64_t seed = 1000; seed < 1160; ++seed) {
    SCOPED_TRACE(seed);
    const DramConfig config = varied_dram(seed);
    const DramOutcome outcome = schedule(config, random_traffic(seed, 200));
    const JedecVerdict verdict = check_jedec(config, outcome.commands, outcome.last_end_clock);
    ASSERT_THAT(verdict.violations, testing::IsEmpty());

    const auto count = [&](DramCommand::Kind kind) -> uint64_t {
      return std::count_if(outcome.commands.begin(), outcome.commands.end(), [&](auto& c) { return c.kind == kind; });
    };
    const DramCounters seen{count(DramCommand::Kind::kRead),
                            count(DramCommand::Kind::kWrite),
                            count(DramCommand::Kind::kActivate),
                            count(DramCommand::Kind::kRefresh),
                            verdict.rank_clocks_open,
                            outcome.last_end_clock * config.ranks - verdict.rank_clocks_open};
    ASSERT_EQ(outcome.counters, seen);
    ASSERT_LT(seen.bursts() * kDramBurstClocks, outcome.last_end_clock) << "above the peak bandwidth";
  }
}

TEST(DramScheduler, ServesEveryBurstOnceAndEachAddressInOrder) {
  for (uint64_t seed = 2000; seed < 2080; ++seed) {
    const DramConfig config = varied_dram(seed);
    const std::vector<DramRequest> requests = random_traffic(seed, 150);
    const DramOutcome outcome = schedule(config, requests);
    ASSERT_TRUE(access_order(config, outcome.commands) == access_order(requests)) << "seed " << seed;
    for (size_t i = 0; i < requests.size(); ++i) {
      ASSERT_GT(outcome.end_clocks[i], requests[i].arrival_clock + requests[i].bursts * kDramBurstClocks);
    }
  }
}

// The counts below are for DDR3-800: tRCD = tRP = CL = 6, CWL 5, tRAS 15, tRC 21, and 4 clocks a burst.

TEST(DramScheduler, StreamsAcrossBanksWithoutAGap) {
  for (const PagePolicy policy : {PagePolicy::kCloseUnlessHit, PagePolicy::kOpen}) {
    const DramOutcome outcome = schedule(test_dram(policy), {{0, 3 * 128, false, 10}});
    EXPECT_EQ(outcome.last_end_clock, 10 + 6 + 6 + 3 * 128 * 4);
    EXPECT_EQ(outcome.counters.activates, 3);
  }
}

TEST(DramScheduler, OnlyTheOpenPolicyKeepsAnIdleRowOpen) {
  const std::vector<DramRequest> requests{{0, 1, false, 0}, {64, 1, false, 100}, {kRowStride, 1, false, 200}};
  EXPECT_THAT(schedule(test_dram(), requests).end_clocks, ElementsAre(16, 116, 216));
  EXPECT_THAT(schedule(test_dram(PagePolicy::kOpen), requests).end_clocks, ElementsAre(16, 110, 222));
}

TEST(DramScheduler, OnlyFirstReadyLetsAHitOvertake) {
  const std::vector<DramRequest> requests{{0, 1, false, 0}, {kRowStride, 1, false, 0}, {64, 1, false, 0}};
  EXPECT_THAT(schedule(test_dram(), requests).end_clocks, ElementsAre(16, 21 + 16, 42 + 16));
  EXPECT_THAT(schedule(test_dram(PagePolicy::kOpen), requests).end_clocks, ElementsAre(16, 21 + 16, 20));
}

TEST(DramScheduler, AFewLoneWritesFinish) {
  for (const PagePolicy policy : {PagePolicy::kCloseUnlessHit, PagePolicy::kOpen}) {
    for (const int depth : {1, 4, 32}) {
      DramConfig config = test_dram(policy);
      config.queue_depth = depth;
      EXPECT_EQ(schedule(config, {{0, 3, true, 0}}).last_end_clock, 6 + 5 + 3 * 4);
    }
  }
}

TEST(DramScheduler, WritesDrainFromTheHighWatermarkToTheLow) {
  const auto writes_before_the_read = [](int writes) {
    const DramOutcome outcome = schedule(test_dram(PagePolicy::kOpen), {{0, writes, true, 0}, {4096, 1, false, 0}});
    const auto is_read = [](const DramCommand& command) { return command.kind == DramCommand::Kind::kRead; };
    return std::find_if(outcome.commands.begin(), outcome.commands.end(), is_read) - outcome.commands.begin() - 1;
  };
  EXPECT_EQ(writes_before_the_read(25), 0);
  EXPECT_EQ(writes_before_the_read(26), 26 - 6);
}

TEST(DramScheduler, AFloodOfHitsStarvesNeitherAMissNorTheOtherDirection) {
  const DramConfig config = test_dram(PagePolicy::kOpen);
  for (const bool flood_writes : {false, true}) {
    for (const bool victim_writes : {false, true}) {
      std::vector<DramRequest> requests(100, {0, 128, flood_writes, 0});
      requests[1] = {kRowStride, 1, victim_writes, 0};
      const int64_t patience_clocks = FirstReadyScheduler::kPatience * config.queue_depth * kDramBurstClocks;
      EXPECT_LT(schedule(config, requests).end_clocks[1], 128 * 4 + patience_clocks + 100);
    }
  }
}

TEST(DramScheduler, CountsTheRefreshesOfAHugeGapAtOnce) {
  constexpr int64_t kIntervals = 100'000'000'000'000;
  for (const PagePolicy policy : {PagePolicy::kCloseUnlessHit, PagePolicy::kOpen}) {
    const auto scheduler = DramScheduler::create(test_dram(policy));
    DramProgress progress;
    scheduler->accept({0, 1, false, 0}, progress);
    scheduler->accept({0, 1, false, kIntervals * 3120 + 50}, progress);  // during a refresh
    scheduler->run_until(kDramNever);
    EXPECT_EQ(progress.end_clock, kIntervals * 3120 + 104 + 16);
    EXPECT_EQ(scheduler->counters(progress.end_clock).refreshes, 2 * kIntervals);
  }
}

TEST(DramCounters, EnergyAddsCommandsAndStandby) {
  DramConfig config = test_dram();
  config.energy = {1, 10, 100, 1000, 400, 200};  // standby is 1 and 0.5 nJ a clock
  const DramCounters once{2, 3, 1, 4, 50'000, 1'200'000};
  DramCounters twice = once;
  twice += once;
  EXPECT_DOUBLE_EQ(dram_joules(once, config), 654'321e-9);
  EXPECT_DOUBLE_EQ(dram_joules(twice, config), 2 * 654'321e-9);
  EXPECT_EQ(twice - once, once);
}

}  // namespace
}  // namespace fxsim
