#include "tools/sweep/local_runner.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/wait.h>

namespace fxsim {
namespace {

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace

LocalRunner::LocalRunner(const std::vector<SweepRun>& runs, const SweepFolder& folder, RunnerOptions options)
    : runs_(runs),
      folder_(folder),
      options_(std::move(options)),
      slots_(options_.jobs.value_or(std::max(usable_cores() / options_.threads, 1))) {}

std::vector<Runner::Ended> LocalRunner::poll() {
  std::vector<Ended> ended;
  for (auto child = children_.begin(); child != children_.end();) {
    int status = 0;
    if (waitpid(child->first, &status, WNOHANG) != child->first) {
      ++child;
      continue;
    }
    const Launch& launch = child->second.launch;
    std::error_code ignored;  // the result is then missing, and the point has failed
    if (status == 0 && launch.result) std::filesystem::rename(launch.output, *launch.result, ignored);
    ended.push_back({child->second.run, last_message(launch.log).value_or(ending_text(status))});
    child = children_.erase(child);
  }
  for (; !waiting_.empty() && children_.size() < slots_; waiting_.pop_front()) {
    try {
      start(waiting_.front());
    } catch (const std::runtime_error& error) {
      ended.push_back({waiting_.front(), error.what()});
    }
  }
  return ended;
}

void LocalRunner::start(size_t run) {
  Launch launch = folder_.prepare(runs_[run], options_.program, options_.threads);
  const pid_t child =
      start_process(launch.arguments, Descriptor(launch.output, O_WRONLY | O_TRUNC), Descriptor(launch.log, O_WRONLY));
  children_[child] = {run, std::move(launch)};
}

void LocalRunner::stop() {
  waiting_.clear();
  for (const auto& child : children_) kill(child.first, SIGTERM);
}

std::vector<size_t> LocalRunner::running() const {
  std::vector<size_t> runs;
  runs.reserve(children_.size());
  for (const auto& child : children_) runs.push_back(child.second.run);
  return runs;
}

}  // namespace fxsim
