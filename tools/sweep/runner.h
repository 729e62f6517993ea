// Where a sweep's runs are made.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tools/sweep/folder.h"

namespace fxsim {

struct RunnerOptions {
  std::filesystem::path program;  // fxsim itself
  std::optional<int> jobs;        // at once
  int threads = 1;                // for each
};

class Runner {
 public:
  struct Ended {
    size_t run = 0;
    std::string cause;  // to report if the run left no complete result
  };

  virtual ~Runner() = default;

  // Takes on runs, by their indices in the plan.
  virtual void submit(const std::vector<size_t>& runs) = 0;
  // Does not wait. Starts what can start, and gives each run that has ended, once.
  virtual std::vector<Ended> poll() = 0;
  // Starts nothing more, and asks the runs under way to save their state and end.
  virtual void stop() = 0;
  // The runs that have started and not ended.
  virtual std::vector<size_t> running() const = 0;
  virtual bool idle() const = 0;
};

}  // namespace fxsim
