// A real one-node Slurm on loopback. The test's process moves to a network of its own, so it must run as root.
#pragma once

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "tests/support/program.h"
#include "tools/sweep/process.h"

namespace fxsim {

// The output of a tool that must succeed.
inline std::string output_of(const Words& command) {
  const ToolOutput output = run_tool(command);
  if (!output.succeeded) throw std::runtime_error(command.front() + ": " + output.complaint);
  return output.text;
}

class SlurmCluster {
 public:
  static constexpr int kMaxArraySize = 3;

  SlurmCluster() {
    if (unshare(CLONE_NEWNET | CLONE_NEWUTS) != 0) throw std::runtime_error("the Slurm tests need root, to unshare");
    output_of({"hostname", "localhost"});
    output_of({"ip", "link", "set", "lo", "up"});
    output_of(
        {"ip", "addr", "add", "127.0.0.2/8", "dev", "lo"});  // with 127.0.0.1 alone, getaddrinfo() finds no network
    const std::string folder = folder_.path();
    setenv("SLURM_CONF", folder_.write("slurm.conf", configuration(folder)).c_str(), 1);

    output_of({"/usr/sbin/mungekey", "--create", "--keyfile=" + folder + "/munge.key"});
    start({"/usr/sbin/munged", "--foreground", "--force", "--socket=" + folder + "/munge.socket",
           "--key-file=" + folder + "/munge.key", "--pid-file=" + folder + "/munge.pid",
           "--seed-file=" + folder + "/munge.seed"});
    wait_until([&] { return exists(folder_.path() / "munge.socket"); });
    start({"/usr/sbin/slurmctld", "-D"});
    start({"/usr/sbin/slurmd", "-D", "-N", "localhost"});
    wait_for([] { return run_tool({"sinfo", "--noheader", "--partition=main", "--format=%t"}).text == "idle\n"; });
  }

  ~SlurmCluster() {
    run_tool({"scancel", "--user=root"});
    for (int polls = 0; polls < kMostPolls && !queue_is_empty(); ++polls) std::this_thread::sleep_for(kPollInterval);
    for (const pid_t daemon : daemons_) kill(daemon, SIGKILL);
    for (const pid_t daemon : daemons_) waitpid(daemon, nullptr, 0);
  }

  SlurmCluster(const SlurmCluster&) = delete;
  SlurmCluster& operator=(const SlurmCluster&) = delete;

  static bool queue_is_empty() { return run_tool({"squeue", "--noheader"}).text.empty(); }

  // A line for each task that was ever submitted.
  static Words tasks(const std::string& format) {
    std::istringstream text(output_of({"squeue", "--noheader", "--array", "--states=all", "--format=" + format}));
    Words lines;
    for (std::string line; std::getline(text, line);) lines.push_back(line);
    return lines;
  }

  void wait_for(const std::function<bool()>& condition) const {
    for (int polls = 0; !condition(); ++polls) {
      if (polls == kMostPolls) throw std::runtime_error("Slurm is stuck:\n" + contents_of(folder_.path() / "log"));
      std::this_thread::sleep_for(kPollInterval);
    }
  }

 private:
  static constexpr int kMostPolls = 600;
  static constexpr std::chrono::milliseconds kPollInterval{100};

  // The partition `closed` takes jobs, but starts none until it is set up.
  static std::string configuration(const std::string& folder) {
    return fmt::format(R"(ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={0}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MailProg=/bin/true
MaxArraySize={1}
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/spool
SlurmctldPidFile={0}/slurmctld.pid
SlurmdPidFile={0}/slurmd.pid
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=1000
PartitionName=main Nodes=localhost Default=YES
PartitionName=closed Nodes=localhost State=DOWN
)",
                       folder, kMaxArraySize);
  }

  void start(const Words& daemon) {
    const Descriptor log(folder_.path() / "log", O_WRONLY | O_APPEND);
    daemons_.push_back(start_process(daemon, log, log));
  }

  InputFolder folder_;
  std::vector<pid_t> daemons_;
};

}  // namespace fxsim
