// A sweep's figures: each run's metrics, their means over seeds, and the Pareto front.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/sweep/plan.h"

namespace fxsim {

struct RunOutcome {
  enum class Status { kPending, kDone, kFailed };

  Status status = Status::kPending;
  std::string failure = {};
  nlohmann::ordered_json metrics = nlohmann::ordered_json::object();
};

// The figures of a run's result.json that go in the table, by their dotted paths, and those derived from them. None
// depends on the machine that made the run.
nlohmann::ordered_json metrics_of(const nlohmann::ordered_json& result, std::optional<double> target_error_pct);

// For each row of costs, whether no other row is as low in every column and lower in one.
std::vector<bool> pareto_front(const std::vector<std::vector<double>>& costs);

// The content of results.json. `outcomes` are indexed as the plan's runs.
nlohmann::ordered_json sweep_results(const SweepPlan& plan, const std::vector<RunOutcome>& outcomes);

}  // namespace fxsim
