// The command line that the subcommands share.
#pragma once

#include <boost/program_options.hpp>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/error.h"
#include "tb/bench_options.h"
#include "workloads/network/run_config.h"

namespace fxsim {

// One subcommand's flags. Values are kept as text and checked when asked for, so every message names its flag.
class Options {
 public:
  // `usage` follows "usage: fxsim "; `about` is the paragraph below it, and `examples` end the help.
  Options(std::string usage, std::string about, std::string examples);

  // Starts a heading in the help.
  Options& group(const std::string& title);
  Options& flag(const char* name, const char* help);
  Options& value(const char* name, const char* placeholder, const char* help);
  Options& repeated(const char* name, const char* placeholder, const char* help);
  // --board, --set, --config and --seed.
  Options& configuration_flags();
  // --threads, --simd, --fidelity and the traces.
  Options& simulation_flags();
  // --json, --help and --version.
  Options& output_flags();

  // Takes at most `max_operands` words that are no flags. Returns false if it has printed the help or the version.
  bool parse(const std::vector<std::string>& arguments, size_t max_operands);

  const std::vector<std::string>& operands() const { return operands_; }
  bool has(const char* name) const { return values_.count(name) > 0; }
  std::optional<std::string> text(const char* name) const;
  std::vector<std::string> texts(const char* name) const;
  std::optional<int64_t> integer(const char* name, int64_t min, int64_t max) const;

  // From configuration_flags(). With a workload, also from the first operand, --fl, --rounding, --epochs and --batch.
  // `saved` stands in for --config.
  ConfigRequest config_request(bool with_workload, const std::optional<std::filesystem::path>& saved = {}) const;
  // From simulation_flags(). Also chooses the SIMD target.
  BenchOptions bench_options() const;

 private:
  void require_own_file(const char* output) const;

  std::string usage_, about_, examples_;
  std::vector<boost::program_options::options_description> groups_;
  boost::program_options::variables_map values_;
  std::vector<std::string> operands_;
};

void print_version();

// Calls parse() and, if it throws InputError, puts `origin` before the message.
template <class Parse>
auto naming(std::string_view origin, const Parse& parse) try {
  return parse();
} catch (const InputError& error) {
  throw InputError(std::string(origin) + ": " + error.what());
}

}  // namespace fxsim
