#include <fmt/core.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <systemc>

#include "model/error.h"
#include "tb/io/suggest.h"
#include "tb/io/text.h"
#include "tools/cli/options.h"
#include "tools/cli/subcommands.h"

namespace fxsim {
namespace {

struct Subcommand {
  std::string_view name;
  std::string_view summary;
  int (*run)(const Arguments&);
};

constexpr std::array kSubcommands = {
    Subcommand{"train", "train a network through the simulated FPGA", run_train},
    Subcommand{"estimate", "time, energy and resources of one step, without data", run_estimate},
    Subcommand{"eval", "test error and inference cost of saved weights", run_eval},
    Subcommand{"report", "write an HTML or Markdown report on runs and sweeps", run_report},
    Subcommand{"gemm", "multiply two matrices on the array", run_gemm},
    Subcommand{"dram", "replay a trace of requests through the DDR3 controller", run_dram},
    Subcommand{"sweep", "estimate or train at many design points, here or on Slurm", run_sweep},
    Subcommand{"data", "download the published data sets, or list those at hand", run_data},
};

void print_overview() {
  fmt::print(
      "usage: fxsim COMMAND [FLAGS]\n\n"
      "Simulates, bit for bit, an FPGA that trains neural networks in fixed point, and gives accuracy, cycles\n"
      "and energy for the same run.\n\nCommands:\n");
  for (const Subcommand& subcommand : kSubcommands) fmt::print("  {:<10}{}\n", subcommand.name, subcommand.summary);
  fmt::print("\n'fxsim COMMAND --help' lists a command's flags. To begin: fxsim estimate mnist-cnn\n");
}

int dispatch(const Arguments& words) {
  if (words.empty()) throw InputError("no command: see 'fxsim --help'");
  const std::string& first = words.front();
  if (first == "--help" || first == "-h" || first == "help") return print_overview(), 0;
  if (first == "--version") return print_version(), 0;
  std::vector<std::string> names;
  for (const Subcommand& subcommand : kSubcommands) {
    if (subcommand.name == first) return subcommand.run({words.begin() + 1, words.end()});
    names.emplace_back(subcommand.name);
  }
  throw InputError(
      fmt::format("unknown command {}{}: see 'fxsim --help'", in_quotes(first), did_you_mean(first, names)));
}

int fail(std::string_view message, int status) {
  std::cerr << "fxsim: error: " << printable(message) << '\n';
  return status;
}

}  // namespace

}  // namespace fxsim

int sc_main(int argc, char** argv) {
  using namespace fxsim;
  sc_core::sc_report_handler::set_actions(sc_core::SC_INFO, sc_core::SC_DO_NOTHING);  // standard output is the result's
  try {
    const int status = dispatch({argv + 1, argv + argc});
    return std::cout.flush() && std::fflush(stdout) == 0 ? status : fail("cannot write to standard output", 1);
  } catch (const InputError& error) {
    return fail(error.what(), 2);
  } catch (const sc_core::sc_report& report) {
    return fail(report.get_msg(), 1);
  } catch (const std::bad_alloc&) {
    return fail("out of memory: use a smaller batch, shape or network", 1);
  } catch (const std::exception& error) {
    return fail(error.what(), 1);
  }
}

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // a file size limit is then an error to report, like a full disk
  setenv("SC_COPYRIGHT_MESSAGE", "DISABLE", 1);
  return sc_core::sc_elab_and_sim(argc, argv);
}
