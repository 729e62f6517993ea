// Job arrays. Slurm's queue and the folder are the only state, so a sweep that was killed finds its jobs again:
//
//   slurm/NAME.sh       the script of the array whose job name is NAME
//   slurm/NAME.points   its tasks' runs, one ID a line, written before it is submitted
//   slurm/NAME-3.log    what Slurm had to say about task 3
#pragma once

#include <chrono>
#include <map>

#include "tools/sweep/runner.h"

namespace fxsim {

// The runs and the folder must outlive it.
class SlurmRunner : public Runner {
 public:
  // `sbatch_flags` are passed on as they are. Throws InputError if there is no Slurm here.
  SlurmRunner(const std::vector<SweepRun>& runs, const SweepFolder& folder, RunnerOptions options,
              std::vector<std::string> sbatch_flags);

  // Adopts the runs that are in the queue already.
  void submit(const std::vector<size_t>& runs) override;
  std::vector<Ended> poll() override;
  void stop() override;
  std::vector<size_t> running() const override;
  bool idle() const override { return tasks_.empty(); }

 private:
  using Clock = std::chrono::steady_clock;

  struct Task {
    std::string name;  // of its array, then a dash and its index
    std::string job;   // its array's ID
    bool running = false;
    std::optional<Clock::time_point> left_queue = {};
  };

  // Returns the array's job ID.
  std::string submit_array(const std::vector<size_t>& runs, const std::string& after_job);
  std::optional<std::string> ending_of(size_t run, Task& task) const;

  const std::vector<SweepRun>& runs_;
  const SweepFolder& folder_;
  RunnerOptions options_;
  std::vector<std::string> sbatch_flags_;
  size_t tasks_per_array_;
  std::map<size_t, Task> tasks_;  // by run
  bool stopped_ = false;
  Clock::time_point last_order_ = Clock::now();  // to submit or to cancel
  Clock::time_point last_answer_ = Clock::now();
  Clock::time_point next_poll_;
};

// Throws InputError if jobs of an earlier sweep are still at work in the folder.
void require_no_slurm_jobs(const SweepFolder& folder);

// A POSIX shell script that makes launch number $SLURM_ARRAY_TASK_ID.
std::string array_script(const std::vector<Launch>& launches);

}  // namespace fxsim
