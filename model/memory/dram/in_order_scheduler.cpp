#include "model/memory/dram/in_order_scheduler.h"

#include <algorithm>

namespace fxsim {

int64_t InOrderScheduler::accept_segment(const Segment& segment) {
  segments_.push_back(segment);
  bursts_ += segment.bursts;
  if (bursts_ <= queue_depth()) return segment.arrival_clock;

  // The queue stays full throughout, so no later request could be seen.
  while (bursts_ > queue_depth()) step(kDramNever, bursts_ - queue_depth());
  return std::max(segment.arrival_clock, device().clock() - 1);
}

void InOrderScheduler::run_until(int64_t clock) {
  while (!empty() && step(clock, bursts_)) {
  }
}

inline InOrderScheduler::Activate InOrderScheduler::next_activate(int64_t column_clock) const {
  int64_t must_leave = 1 - queue_depth();  // bursts, before this segment enters the queue
  for (const Segment& segment : segments_) {
    if (must_leave >= segments_.front().bursts) break;
    if (device().is_closed(segment.place.bank)) {
      const int64_t entry_clock = must_leave > 0 ? column_clock + (must_leave - 1) * device().column_clocks() + 1 : 0;
      return {std::max({segment.arrival_clock, entry_clock, device().earliest_activate(segment.place.bank)}),
              &segment.place};
    }
    must_leave += segment.bursts;
  }
  return {};
}

inline bool InOrderScheduler::row_is_hit_next(int64_t clock) const {
  const DramPlace& place = segments_.front().place;
  int64_t ahead = 0;
  for (auto next = segments_.begin() + 1; next != segments_.end(); ++next) {
    if (ahead >= queue_depth() || next->arrival_clock > clock) break;
    if (next->place.bank == place.bank) return next->place.row == place.row;
    ahead += next->bursts;
  }
  return false;
}

bool InOrderScheduler::step(int64_t horizon, int64_t most_bursts) {
  Segment& oldest = segments_.front();
  const int64_t column_clock =
      device().is_hit(oldest.place) ? device().earliest_column(oldest.place.bank, oldest.is_write) : kDramNever;
  const Activate activate = next_activate(column_clock);
  const int64_t refresh_clock = device().refresh_due();

  const int64_t next_clock = std::min({refresh_clock, column_clock, activate.clock});
  if (next_clock >= horizon) return false;
  if (next_clock == refresh_clock) {
    device().refresh_before(std::clamp(oldest.arrival_clock, refresh_clock + 1, horizon));
  } else if (next_clock < column_clock) {
    device().activate(*activate.place, activate.clock);
  } else {
    const int64_t last_clock = std::min({activate.clock, refresh_clock - 1, horizon - 1});
    const int64_t bursts =
        std::min({oldest.bursts, most_bursts, bursts_per_step(), device().columns_between(column_clock, last_clock)});
    const bool ends = bursts == oldest.bursts;
    const bool closes = ends && !row_is_hit_next(column_clock + (bursts - 1) * device().column_clocks());
    issue(oldest, bursts, column_clock, closes);
    bursts_ -= bursts;
    if (ends) segments_.erase(segments_.begin());
  }
  return true;
}

}  // namespace fxsim
