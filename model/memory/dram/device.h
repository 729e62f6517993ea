// The DDR3 chips of one channel: which rows are open, and the earliest clock at which JEDEC's timings allow each
// command. It chooses nothing; a scheduler does. Not modelled: power-down, self-refresh and ZQ calibration.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "model/config.h"
#include "model/memory/dram/counters.h"
#include "model/memory/dram/divisor.h"

namespace fxsim {

// One clock on the command bus.
struct DramCommand {
  enum class Kind { kActivate, kRead, kWrite, kPrecharge, kPrechargeAll, kRefresh };

  int64_t clock = 0;
  Kind kind = Kind::kActivate;
  int rank = 0;
  int bank = 0;
  int64_t row = 0;
  int column = 0;  // in bursts
  bool auto_precharge = false;

  bool operator==(const DramCommand&) const = default;
};
using DramCommandTap = std::function<void(const DramCommand&)>;

// Where a burst lies. Banks and rows are numbered through the whole channel, in the order of their addresses.
struct DramPlace {
  int64_t row = 0;
  int bank = 0;
  int column = 0;
};

class DramDevice {
 public:
  // Throws InputError if refresh would leave no time for anything else.
  DramDevice(const DramConfig& config, DramCommandTap tap);

  DramPlace locate(uint64_t burst) const {
    const int64_t row = row_bursts_.quotient(burst);
    return {row, static_cast<int>(bank_count_.remainder(row)), static_cast<int>(row_bursts_.remainder(burst))};
  }
  int64_t row_bursts() const { return row_bursts_.value(); }

  // The first clock at which the command bus is free.
  int64_t clock() const { return clock_; }
  void wait_until(int64_t clock) { clock_ = std::max(clock_, clock); }

  bool is_closed(int bank) const { return banks_[bank].open_row == kNoRow; }
  bool is_hit(const DramPlace& place) const { return banks_[place.bank].open_row == place.row; }

  int64_t earliest_activate(int bank) const {
    return std::max({clock_, banks_[bank].next_activate, ranks_[banks_[bank].rank].next_activate});
  }
  int64_t earliest_precharge(int bank) const { return std::max(clock_, banks_[bank].next_precharge); }
  int64_t earliest_column(int bank, bool is_write) const {
    return std::max({clock_, banks_[bank].next_column, ranks_[banks_[bank].rank].next_column[is_write]});
  }

  // Back-to-back column commands are this many clocks apart.
  int64_t column_clocks() const { return column_clocks_.value(); }
  // How many of them fit from clock `first` to clock `last`, both included.
  int64_t columns_between(int64_t first, int64_t last) const { return column_clocks_.quotient(last - first) + 1; }

  // Each of these requires a clock no earlier than the above allow.
  void activate(const DramPlace& place, int64_t clock);
  void precharge(int bank, int64_t clock);
  // Reads or writes consecutive bursts back to back, and returns the clock at which the data of the last one ends.
  int64_t transfer(const DramPlace& first, int64_t bursts, bool is_write, int64_t clock, bool auto_precharge);

  // All ranks are refreshed together, every tREFI. No other command may be issued at or after this clock until then.
  int64_t refresh_due() const { return refresh_due_; }
  // Closes every row and makes each refresh that is due before `clock`, in constant time.
  void refresh_before(int64_t clock);

  // Every command so far, and standby up to `clock`, or further if a rank has been woken since.
  DramCounters counters(int64_t clock) const;
  // Returns to the state after reset, at clock 0, keeping counters(clock).
  void restart(int64_t clock);

 private:
  static constexpr int64_t kNoRow = -1;

  struct Bank {
    int rank = 0;
    int64_t open_row = kNoRow;
    int64_t next_activate = 0, next_precharge = 0, next_column = 0;
  };

  struct Rank {
    int64_t next_activate = 0, next_refresh = 0;
    std::array<int64_t, 2> next_column{};      // by is_write
    std::array<int64_t, 4> faw_window_ends{};  // of the last four activates, as a ring
    unsigned oldest_activate = 0;
    int open_banks = 0;
    int64_t open_since = 0, open_until = 0;  // the latest stretch with a row open; not yet in counters_
  };

  void reset();
  void close(Bank& bank, int64_t clock);
  void precharge_all(int rank);
  void refresh();
  void report(DramCommand::Kind kind, const DramPlace& place, int64_t clock, bool auto_precharge = false) const;
  void report_rank(DramCommand::Kind kind, int rank, int64_t clock) const;

  DramTiming timing_;
  int banks_per_rank_;
  Divisor row_bursts_, bank_count_, column_clocks_;
  // Clocks from one column command to the next, by [same rank][first is a write][second is a write].
  std::array<std::array<std::array<int, 2>, 2>, 2> column_gap_{};
  DramCommandTap tap_;

  std::vector<Bank> banks_;
  std::vector<Rank> ranks_;
  int64_t clock_ = 0;
  int64_t refresh_due_ = 0;
  DramCounters counters_;
  uint64_t earlier_rank_clocks_ = 0;  // before the last restart
};

}  // namespace fxsim
