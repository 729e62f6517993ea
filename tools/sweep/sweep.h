#pragma once

#include "tools/sweep/runner.h"

namespace fxsim {

struct SweepEnd {
  nlohmann::ordered_json results;  // as in results.json
  size_t failed_runs = 0;
  bool interrupted = false;
};

// Makes the runs that the folder lacks, and keeps its tables up to date meanwhile. After SIGINT or SIGTERM it stops
// the runs and waits for them to save their state; after a second one it does not wait.
SweepEnd complete_sweep(const SweepPlan& plan, const SweepFolder& folder, Runner& runner);

}  // namespace fxsim
