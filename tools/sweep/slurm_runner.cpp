#include "tools/sweep/slurm_runner.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <sstream>

#include "model/error.h"
#include "tb/io/file.h"
#include "tb/io/sha256.h"
#include "tb/io/text.h"

namespace fxsim {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostTasksInScript = 1000;  // keeps it well below Slurm's limit of 4 MB
constexpr auto kFileSystemLag = 60s;         // for which NFS may hide another machine's new file
constexpr auto kLongestOutage = 30min;       // of the controller

std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return word + "'";
}

// In the name of a job's log, Slurm expands what follows a percent sign.
std::string literal_in_pattern(std::string_view path) {
  std::string pattern;
  for (const char letter : path) pattern.append(letter == '%' ? 2 : 1, letter);
  return pattern;
}

// The number after `key` and an equals sign, in the output of "scontrol show config".
std::optional<size_t> slurm_setting(const std::string& config, const std::string& key) {
  const size_t at = config.find(key);
  if (at == std::string::npos) return std::nullopt;
  return std::strtoul(config.c_str() + config.find('=', at) + 1, nullptr, 10);
}

size_t largest_slurm_array() {
  const ToolOutput config = run_tool({"scontrol", "show", "config"});
  if (!config.succeeded) {
    throw InputError(fmt::format("--slurm: no cluster answers ({}): run this on a login node, or leave the flag out",
                                 config.complaint));
  }
  size_t tasks = kMostTasksInScript;
  for (const char* key : {"MaxArraySize", "max_array_tasks"})
    tasks = std::min(tasks, slurm_setting(config.text, key).value_or(tasks));
  if (tasks == 0) throw InputError("--slurm: this cluster allows no job arrays: leave the flag out, and use one node");
  return tasks;
}

// It depends on the folder's path, so that a copy of the folder does not claim the original's jobs.
std::string array_name(const SweepFolder& folder, const std::string& run_ids) {
  return "fxsim-" + sha256_hex(folder.path().string() + '\n' + run_ids).substr(0, 12);
}

// The run of each task ever submitted from the folder, by the task's name.
std::map<std::string, std::string> submitted_tasks(const SweepFolder& folder) {
  std::map<std::string, std::string> tasks;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path() / "slurm", missing)) {
    if (entry.path().extension() != ".points") continue;
    const std::string run_ids = read_file(entry.path(), size_t{1} << 20);
    const std::string name = array_name(folder, run_ids);
    std::istringstream lines(run_ids);
    size_t index = 0;
    for (std::string id; lines >> id;) tasks[fmt::format("{}-{}", name, index++)] = id;
  }
  return tasks;
}

struct QueuedTask {
  std::string job;
  bool running = false;
};

// This user's tasks that have not ended, by name. Throws std::runtime_error.
std::map<std::string, QueuedTask> slurm_queue() {
  // These would act as filters, and a task that they hid would be taken to have ended.
  for (const char* filter : {"ACCOUNT", "LICENSES", "NAMES", "PARTITION", "QOS", "STATES"}) {
    unsetenv(fmt::format("SQUEUE_{}", filter).c_str());
  }
  const ToolOutput queue = run_tool(
      {"squeue", "--noheader", "--all", "--array", fmt::format("--user={}", getuid()), "--format=%F %t %j-%K"});
  if (!queue.succeeded) throw std::runtime_error("cannot read Slurm's queue: " + queue.complaint);
  std::map<std::string, QueuedTask> tasks;
  std::istringstream lines(queue.text);
  for (std::string job, state, name; lines >> job >> state >> std::ws && std::getline(lines, name);) {
    tasks[name] = {job, state == "R"};
  }
  return tasks;
}

}  // namespace

SlurmRunner::SlurmRunner(const std::vector<SweepRun>& runs, const SweepFolder& folder, RunnerOptions options,
                         std::vector<std::string> sbatch_flags)
    : runs_(runs),
      folder_(folder),
      options_(std::move(options)),
      sbatch_flags_(std::move(sbatch_flags)),
      tasks_per_array_(largest_slurm_array()) {
  if (folder.path().string().find('\\') != std::string::npos) {
    throw InputError("--out: Slurm cannot write logs to a path with a backslash: name another folder");
  }
}

void SlurmRunner::submit(const std::vector<size_t>& runs) {
  const std::map<std::string, std::string> submitted = submitted_tasks(folder_);
  std::map<std::string, Task> queued;
  for (const auto& [name, task] : slurm_queue()) {
    if (const auto ours = submitted.find(name); ours != submitted.end()) queued[ours->second] = {name, task.job};
  }
  std::vector<std::vector<size_t>> arrays;
  for (const size_t run : runs) {
    if (const auto task = queued.find(runs_[run].id()); task != queued.end()) {
      tasks_[run] = task->second;
      continue;
    }
    if (arrays.empty() || arrays.back().size() == tasks_per_array_) arrays.emplace_back();
    arrays.back().push_back(run);
  }
  if (!tasks_.empty()) fmt::print(stderr, "{} of them are in Slurm's queue already\n", tasks_.size());
  std::string job;
  for (const std::vector<size_t>& array : arrays) job = submit_array(array, job);
  last_order_ = last_answer_ = Clock::now();
}

std::string SlurmRunner::submit_array(const std::vector<size_t>& runs, const std::string& after_job) {
  std::vector<Launch> launches;
  std::string run_ids;
  for (const size_t run : runs) {
    launches.push_back(folder_.prepare(runs_[run], options_.program, options_.threads));
    run_ids += runs_[run].id() + '\n';
  }
  const std::string name = array_name(folder_, run_ids);
  const std::string stem = folder_.path() / "slurm" / name;
  std::filesystem::create_directories(folder_.path() / "slurm");
  for (size_t index = 0; index < runs.size(); ++index) std::filesystem::remove(fmt::format("{}-{}.log", stem, index));
  write_file_atomically(stem + ".points", run_ids);
  write_file_atomically(stem + ".sh", array_script(launches));

  // Slurm limits the tasks at once in each array, so under --jobs one array follows another.
  std::vector<std::string> sbatch = {
      "sbatch",
      "--parsable",
      "--job-name=" + name,
      fmt::format("--array=0-{}{}", runs.size() - 1, options_.jobs ? fmt::format("%{}", *options_.jobs) : ""),
      fmt::format("--cpus-per-task={}", options_.threads),
      "--chdir=" + folder_.path().string(),
      fmt::format("--output={}-%a.log", literal_in_pattern(stem))};
  if (options_.jobs && !after_job.empty()) sbatch.push_back("--dependency=afterany:" + after_job);
  sbatch.insert(sbatch.end(), sbatch_flags_.begin(), sbatch_flags_.end());
  sbatch.push_back(stem + ".sh");
  const ToolOutput answer = run_tool(sbatch);
  if (!answer.succeeded) {
    throw InputError(fmt::format("--slurm: the job was refused ({}): check --partition, --time and --mem{}",
                                 answer.complaint,
                                 tasks_.empty() ? "" : "; the points already queued go on, and a rerun adds the rest"));
  }
  std::string job = answer.text.substr(0, answer.text.find_first_of(";\n"));
  for (size_t index = 0; index < runs.size(); ++index) tasks_[runs[index]] = {fmt::format("{}-{}", name, index), job};
  fmt::print(stderr, "submitted Slurm job {}, an array of {}\n", job, runs.size());
  return job;
}

std::vector<Runner::Ended> SlurmRunner::poll() {
  // The controller is shared: ask often only while the sweep may prove short.
  const Clock::time_point now = Clock::now();
  if (now < next_poll_) return {};
  next_poll_ = now + std::clamp<Clock::duration>((now - last_order_) / 10, 500ms, 30s);
  std::map<std::string, QueuedTask> queue;
  try {
    queue = slurm_queue();
    last_answer_ = now;
  } catch (const std::runtime_error& error) {
    if (now - last_answer_ < kLongestOutage) return {};
    throw std::runtime_error(fmt::format("{}; the jobs go on, and a rerun collects them", error.what()));
  }

  std::vector<Ended> ended;
  for (auto& [run, task] : tasks_) {
    const auto queued = queue.find(task.name);
    task.running = queued != queue.end() && queued->second.running;
    if (queued != queue.end()) continue;
    if (const std::optional<std::string> cause = ending_of(run, task)) ended.push_back({run, *cause});
  }
  for (const Ended& one : ended) tasks_.erase(one.run);
  return ended;
}

// None while the task's files may yet appear.
std::optional<std::string> SlurmRunner::ending_of(size_t run, Task& task) const {
  if (stopped_ || is_complete(folder_.result_of(runs_[run]))) return "";
  const std::string log = fmt::format("slurm/{}.log", task.name);
  if (const auto message = last_message(folder_.path() / log, "error: ")) return "Slurm: " + *message;
  if (auto message = last_message(folder_.log_of(runs_[run]))) return message;
  if (!task.left_queue) task.left_queue = Clock::now();
  if (Clock::now() - *task.left_queue < kFileSystemLag) return std::nullopt;
  return fmt::format("Slurm's job {} left no result: see {}, and check that the nodes share this folder", task.job,
                     log);
}

void SlurmRunner::stop() {
  stopped_ = true;
  last_order_ = next_poll_ = Clock::now();
  std::set<std::string> jobs;
  for (const auto& task : tasks_) jobs.insert(task.second.job);
  if (jobs.empty()) return;
  std::vector<std::string> scancel = {"scancel", "--quiet"};
  scancel.insert(scancel.end(), jobs.begin(), jobs.end());
  const ToolOutput answer = run_tool(scancel);
  if (!answer.succeeded) throw std::runtime_error("cannot cancel the jobs, which go on: " + answer.complaint);
}

std::vector<size_t> SlurmRunner::running() const {
  std::vector<size_t> runs;
  for (const auto& [run, task] : tasks_) {
    if (task.running) runs.push_back(run);
  }
  return runs;
}

void require_no_slurm_jobs(const SweepFolder& folder) {
  const std::map<std::string, std::string> submitted = submitted_tasks(folder);
  if (submitted.empty()) return;
  std::map<std::string, QueuedTask> queue;
  try {
    queue = slurm_queue();
  } catch (const std::runtime_error&) {
    return;  // this machine is not on the cluster
  }
  for (const auto& [name, task] : queue) {
    if (!submitted.contains(name)) continue;
    throw InputError(fmt::format("--out: Slurm's job {0} is still at work in {1}: add --slurm, or run 'scancel {0}'",
                                 task.job, printable(folder.path().string())));
  }
}

// A training run replaces the shell, so that Slurm's SIGTERM reaches it and the job lasts until it has saved its state.
std::string array_script(const std::vector<Launch>& launches) {
  std::string script = "#!/bin/sh\ncase \"$SLURM_ARRAY_TASK_ID\" in\n";
  for (size_t index = 0; index < launches.size(); ++index) {
    const Launch& launch = launches[index];
    const std::string output = shell_word(launch.output.string());
    script += fmt::format("{}){}", index, launch.result ? "" : " exec");
    for (const std::string& argument : launch.arguments) script += ' ' + shell_word(argument);
    script += fmt::format(" >{} 2>{}", output, shell_word(launch.log.string()));
    if (launch.result) script += fmt::format(" && mv {} {}", output, shell_word(launch.result->string()));
    script += " ;;\n";
  }
  return script + "esac\n";
}

}  // namespace fxsim
