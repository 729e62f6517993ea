#pragma once

#include <deque>
#include <map>

#include "tools/sweep/runner.h"

namespace fxsim {

// Child processes of this one; by default, as many as keep the cores busy. The runs and the folder must outlive it.
class LocalRunner : public Runner {
 public:
  LocalRunner(const std::vector<SweepRun>& runs, const SweepFolder& folder, RunnerOptions options);

  void submit(const std::vector<size_t>& runs) override { waiting_.insert(waiting_.end(), runs.begin(), runs.end()); }
  std::vector<Ended> poll() override;
  void stop() override;
  std::vector<size_t> running() const override;
  bool idle() const override { return waiting_.empty() && children_.empty(); }

 private:
  struct Child {
    size_t run = 0;
    Launch launch;
  };

  void start(size_t run);

  const std::vector<SweepRun>& runs_;
  const SweepFolder& folder_;
  RunnerOptions options_;
  size_t slots_;
  std::deque<size_t> waiting_;
  std::map<pid_t, Child> children_;
};

}  // namespace fxsim
