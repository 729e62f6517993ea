// Child processes, started without a shell, and the signals that concern their parent.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

namespace fxsim {

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  // Creates the file if it is missing. Throws std::system_error.
  Descriptor(const std::filesystem::path& path, int flags);
  ~Descriptor();
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}

  int number() const { return number_; }

 private:
  int number_;
};

enum class ProcessGroup { kOurs, kItsOwn };  // only ours gets the terminal's Ctrl-C and Ctrl-Z

// Starts arguments[0], from PATH if it has no slash. The child gets SIGTERM when this process ends, however it ends.
pid_t start_process(const std::vector<std::string>& arguments, const Descriptor& output, const Descriptor& errors,
                    ProcessGroup group = ProcessGroup::kOurs);

// "exit status 3" or "killed by signal 9 (Killed)", from the status of waitpid().
std::string ending_text(int wait_status);

struct ToolOutput {
  bool succeeded = false;
  std::string text;
  std::string complaint;  // its standard error on one line, or else how it ended
};
// Runs a program to its end, even after Ctrl-C: a job that was half submitted could not be cancelled.
ToolOutput run_tool(const std::vector<std::string>& arguments);

// While it lives, SIGINT and SIGTERM are counted instead of ending the process. There can be one at a time.
class SignalWatch {
 public:
  SignalWatch();
  ~SignalWatch();
  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;

  // Returns early if a child has ended or an interrupt has come since the last call.
  void wait(std::chrono::milliseconds longest) const;
  int interrupts() const;

 private:
  std::vector<Descriptor> pipe_;
  std::vector<std::pair<int, struct sigaction>> earlier_;
};

}  // namespace fxsim
