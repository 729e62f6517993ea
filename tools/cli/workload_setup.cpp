#include "tools/cli/workload_setup.h"

#include <fmt/core.h>

#include "workloads/baseline/float_engine.h"
#include "workloads/training/hardware_engine.h"

namespace fxsim {

void add_recipe_flags(Options& options, bool with_float) {
  options
      .value("rounding", "MODE",
             with_float ? "stochastic, nearest, nearest-even or truncate; or float or float16, without hardware"
                        : "stochastic, nearest, nearest-even or truncate")
      .value("fl", "N", "the paper's experiment: N fractional bits (6 to 15) in 16-bit words")
      .value("batch", "N", "samples in a step");
}

RunConfig resolve_workload(const ConfigRequest& request) {
  RunConfig config = resolve_config(request);
  if (!config.workload) throw InputError(request.config->string() + ": that run had no workload: name one");
  return config;
}

std::optional<int64_t> count_flag(const Options& options, const char* name, int64_t min, const Json& earlier) {
  if (options.has(name)) return options.integer(name, min, int64_t{1} << 40);
  std::string key = name;
  std::ranges::replace(key, '-', '_');
  if (earlier.contains(key) && earlier[key].is_number_integer() && earlier[key] >= min)
    return earlier[key].get<int64_t>();
  return std::nullopt;
}

Dataset load_workload_data(const Options& options, const Workload& workload, const Json& earlier) {
  DatasetRequest request{workload.dataset, options.text("data"), workload.input, workload.classes()};
  if (!request.path && earlier.contains("data") && earlier["data"].is_string()) {
    std::error_code ignored;
    const std::filesystem::path before = earlier["data"].get<std::string>();
    if (std::filesystem::exists(before, ignored)) request.path = before;
  }
  return load_dataset(request);
}

Json data_json(const Dataset& data) {
  return {{"name", data.name},
          {"sha256", data.sha256},
          {"train_samples", data.train.count()},
          {"test_samples", data.test.count()}};
}

std::unique_ptr<Engine> make_engine(const RunConfig& config, const BenchOptions& options) {
  const Workload& workload = *config.workload;
  if (workload.numbers == NumberSystem::kFixed)
    return std::make_unique<HardwareEngine>(workload, config.board, config.seed, options);
  if (options.fidelity == Fidelity::kCycle || options.timeline || options.dram_trace) {
    throw InputError(
        "--rounding: a floating-point run has no hardware to clock or trace: leave out --fidelity and the traces");
  }
  return make_float_engine(workload, config.seed, options.threads);
}

void add_engine_result(const Engine& engine, const std::vector<PartProfile>& parts, const Board& board, Json& result) {
  if (const auto resources = engine.resources()) return add_hardware_result(parts, board, *resources, result);
  result.update(
      {{"hardware", nullptr}, {"resources", nullptr}, {"layers", Json::array()}, {"warnings", Json::array()}});
}

void add_data_notes(const Workload& workload, const Samples& samples, Json& result) {
  if (workload.batch > samples.count()) {
    result["warnings"].push_back(fmt::format("batch is {}, but there are only {} samples, so each step is smaller",
                                             workload.batch, samples.count()));
  }
  const Format format = formats_at(workload, 1).activations;
  const double limit = -format.value_of(format.min_word());
  const auto beyond = std::ranges::count_if(samples.reals, [&](float value) { return std::abs(value) > limit; });
  if (beyond == 0 || workload.numbers != NumberSystem::kFixed) return;
  result["warnings"].push_back(
      fmt::format("{:.2g}% of the input values saturate in {}: scale the data, or widen formats.activations",
                  100.0 * static_cast<double>(beyond) / static_cast<double>(samples.reals.size()), to_string(format)));
}

void add_network_notes(const Workload& workload, Json& result) {
  for (const std::string& note : workload.network.notes) result["warnings"].push_back(note);
}

std::string run_title(const RunConfig& config) {
  const Workload& workload = *config.workload;
  if (workload.numbers != NumberSystem::kFixed) {
    return fmt::format("{} in {}", workload.name, workload.numbers == NumberSystem::kFloat32 ? "float32" : "float16");
  }
  return fmt::format("{} on {}, {} rounding", workload.name, config.board.name, to_string(workload.rounding));
}

}  // namespace fxsim
