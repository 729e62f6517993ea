#include "tools/cli/options.h"

#include <fmt/core.h>
#include <sched.h>

#include <iostream>

#include "model/arith/simd/target.h"
#include "tb/io/number.h"
#include "tb/io/suggest.h"
#include "tb/io/text.h"

namespace fxsim {
namespace {

namespace po = boost::program_options;

constexpr unsigned kHelpColumns = 110;
constexpr int kMaxThreads = 256;

// A transaction's arithmetic takes tens of microseconds, which more threads than this do not share well.
int default_threads() {
  constexpr int kUsefulThreads = 4;
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? std::min(CPU_COUNT(&cores), kUsefulThreads) : 1;
}

}  // namespace

void print_version() { fmt::print("fxsim {}\n", FXSIM_VERSION); }

Options::Options(std::string usage, std::string about, std::string examples)
    : usage_(std::move(usage)), about_(std::move(about)), examples_(std::move(examples)) {}

Options& Options::group(const std::string& title) {
  groups_.emplace_back(title, kHelpColumns);
  return *this;
}

Options& Options::flag(const char* name, const char* help) {
  groups_.back().add_options()(name, help);
  return *this;
}

Options& Options::value(const char* name, const char* placeholder, const char* help) {
  groups_.back().add_options()(name, po::value<std::string>()->value_name(placeholder), help);
  return *this;
}

Options& Options::repeated(const char* name, const char* placeholder, const char* help) {
  groups_.back().add_options()(name, po::value<std::vector<std::string>>()->value_name(placeholder), help);
  return *this;
}

Options& Options::configuration_flags() {
  return group("Configuration")
      .value("board", "NAME|FILE", "paper (the default), kintex-trainer, xc7vx690t, xczu9eg, xcvu9p, or a YAML file")
      .repeated("set", "KEY=VALUE", "change a board or workload key, such as array.rows=16; may be repeated")
      .value("config", "result.json", "repeat an earlier run; other flags change it")
      .value("seed", "N", "of the rounders, the initial weights and the shuffling (default 1)");
}

Options& Options::simulation_flags() {
  return group("Simulation (none of these changes a bit)")
      .value("threads", "N", "host threads (default: the cores, up to 4)")
      .value("simd", "TARGET", "auto (the default), avx512-vnni, avx512, avx2, sse4, neon or portable")
      .value("fidelity", "tlm|cycle", "move panels of tiles (the default), or clock every cell of the array")
      .value("vcd", "FILE", "write the array's waveforms; needs --fidelity cycle")
      .value("trace", "FILE", "write a timeline of the modules, for Perfetto")
      .value("dram-trace", "FILE", "write the DDR3 requests, for fxsim dram");
}

Options& Options::output_flags() {
  return group("Output")
      .flag("json", "print one JSON object instead of tables")
      .flag("help,h", "print this help")
      .flag("version", "print the version");
}

bool Options::parse(const std::vector<std::string>& arguments, size_t max_operands) {
  po::options_description all(kHelpColumns);
  for (const po::options_description& one : groups_) all.add(one);
  const std::string command = usage_.substr(0, usage_.find(' '));
  try {
    const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    const po::parsed_options parsed = po::command_line_parser(arguments).options(all).style(style).run();
    operands_ = po::collect_unrecognized(parsed.options, po::include_positional);
    po::store(parsed, values_);
  } catch (const po::unknown_option& error) {
    std::vector<std::string> names;
    for (const auto& option : all.options()) names.push_back("--" + option->long_name());
    const std::string flag = error.get_option_name().substr(0, error.get_option_name().find('='));
    throw InputError(
        fmt::format("unknown flag {}{}: see 'fxsim {} --help'", in_quotes(flag), did_you_mean(flag, names), command));
  } catch (const po::error& error) {
    throw InputError(fmt::format("{}: see 'fxsim {} --help'", printable(error.what()), command));
  }
  if (has("help")) {
    std::cout << "usage: fxsim " << usage_ << "\n\n" << about_ << '\n' << all << "\nExamples:\n" << examples_ << '\n';
    return false;
  }
  if (has("version")) {
    print_version();
    return false;
  }
  if (operands_.size() > max_operands) {
    throw InputError(
        fmt::format("unexpected argument {}: see 'fxsim {} --help'", in_quotes(operands_[max_operands]), command));
  }
  return true;
}

std::optional<std::string> Options::text(const char* name) const {
  if (!has(name)) return std::nullopt;
  const auto& given = values_[name].as<std::string>();
  if (given.empty()) throw InputError(fmt::format("--{}: the value is empty: give one, or leave the flag out", name));
  return given;
}

std::vector<std::string> Options::texts(const char* name) const {
  return has(name) ? values_[name].as<std::vector<std::string>>() : std::vector<std::string>{};
}

std::optional<int64_t> Options::integer(const char* name, int64_t min, int64_t max) const {
  const std::optional<std::string> given = text(name);
  if (!given) return std::nullopt;
  return naming(std::string("--") + name, [&] { return parse_integer(*given, min, max); });
}

ConfigRequest Options::config_request(bool with_workload, const std::optional<std::filesystem::path>& saved) const {
  ConfigRequest request;
  request.board = text("board");
  request.config = text("config");
  if (saved) request.config = saved;
  std::vector<const char*> keys = {"seed"};
  if (with_workload) {
    if (!operands_.empty()) request.workload = operands_.front();
    if (!request.workload && !request.config) {
      throw InputError("no workload: name mnist-dnn, mnist-cnn, cifar10-cnn or a file of your own");
    }
    request.fl = integer("fl", INT32_MIN, INT32_MAX);
    keys.insert(keys.end(), {"rounding", "epochs", "batch"});
  }
  for (const char* key : keys) {
    if (const auto given = text(key)) request.sets.push_back(std::string(key) + '=' + *given);
  }
  for (const std::string& set : texts("set")) request.sets.push_back(set);
  return request;
}

void Options::require_own_file(const char* output) const {
  std::error_code ignored;
  const auto place = [&](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path), ignored);
  };
  const std::optional<std::string> path = text(output);
  if (!path || std::filesystem::is_character_file(*path, ignored)) return;
  std::vector<std::string> others = operands_;
  for (const char* flag : {"vcd", "trace", "dram-trace", "out", "config", "board", "a", "b"}) {
    if (has(flag) && std::string_view(flag) != output) others.push_back(*text(flag));
  }
  if (std::ranges::any_of(others, [&](const std::string& other) { return place(other) == place(*path); })) {
    throw InputError(fmt::format("--{}: {} is named twice, and would be overwritten: give it a file of its own", output,
                                 in_quotes(*path)));
  }
}

BenchOptions Options::bench_options() const {
  for (const char* output : {"vcd", "trace", "dram-trace"}) require_own_file(output);
  choose_simd_target(text("simd").value_or("auto"));
  const std::string fidelity = text("fidelity").value_or("tlm");
  if (fidelity != "tlm" && fidelity != "cycle") {
    throw InputError(fmt::format("--fidelity: {} is no fidelity: use tlm or cycle", in_quotes(fidelity)));
  }
  if (has("vcd") && fidelity != "cycle")
    throw InputError("--vcd: only the clocked array has waveforms: add --fidelity cycle");
  return {.fidelity = fidelity == "cycle" ? Fidelity::kCycle : Fidelity::kTransaction,
          .threads = static_cast<int>(integer("threads", 1, kMaxThreads).value_or(default_threads())),
          .vcd = text("vcd"),
          .timeline = text("trace"),
          .dram_trace = text("dram-trace")};
}

}  // namespace fxsim
