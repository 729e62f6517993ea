#include <fmt/core.h>

#include "tb/io/file.h"
#include "tools/cli/subcommands.h"
#include "tools/cli/summary.h"
#include "tools/cli/workload_setup.h"
#include "workloads/run/weights_folder.h"
#include "workloads/training/hints.h"
#include "workloads/training/parameter_words.h"

namespace fxsim {

namespace {

// The result of the run that --weights names, unless the command line names another configuration.
std::optional<std::filesystem::path> result_beside_weights(const Options& options) {
  if (!options.has("weights") || options.has("config")) return std::nullopt;
  const std::filesystem::path path = std::filesystem::path(*options.text("weights")) / "result.json";
  if (!std::filesystem::exists(path)) return std::nullopt;
  if (options.operands().empty()) return path;
  const std::string& named = options.operands()[0];
  const Json result = Json::parse(read_file(path, SIZE_MAX / 2), nullptr, false);
  const Json::json_pointer workload("/config/workload");
  const bool same = !std::filesystem::is_regular_file(named) && result.contains(workload) && result[workload] == named;
  return same ? std::optional(path) : std::nullopt;
}

// Evaluation happens in one set of formats: those of the epoch that the weights are from, unless flags set any.
void end_schedule(Workload& workload, int epoch, const ConfigRequest& request) {
  const auto sets_a_format = [](const std::string& set) { return set.starts_with("formats"); };
  if (!request.fl && std::ranges::none_of(request.sets, sets_a_format)) workload.formats = formats_at(workload, epoch);
  workload.format_schedule.clear();
}

}  // namespace

int run_eval(const Arguments& arguments) {
  Options options(
      "eval [WORKLOAD] --weights DIR [FLAGS]",
      "Gives the test error and the inference cost of saved weights, rounded to the nearest words of any format.\n"
      "A run's folder also gives the workload, board and seed, unless WORKLOAD is a file; flags change them.",
      "  fxsim eval mnist-cnn --weights runs/cnn\n"
      "  fxsim eval mnist-cnn --weights runs/cnn --set formats.weights=Q2.6 --rounding nearest");
  options.group("Evaluation")
      .value("weights", "DIR", "a run's folder, or one of .npy files; an ONNX workload has its own")
      .value("data", "PATH", "the data set's folder, or the one above it (default: FXSIM_DATA)")
      .value("test-samples", "N", "use only the first N");
  add_recipe_flags(options, true);
  options.configuration_flags().simulation_flags().output_flags();
  if (!options.parse(arguments, 1)) return 0;
  const ConfigRequest request = options.config_request(true, result_beside_weights(options));
  RunConfig config = resolve_workload(request);
  Workload& workload = *config.workload;
  require_trainable(workload);
  const Json earlier = earlier_command_config(request, "eval");
  const std::optional<int64_t> test_samples = count_flag(options, "test-samples", 1, earlier);
  BenchOptions bench_options = options.bench_options();
  bench_options.inference_only = true;

  const Json folder = options.has("weights") ? Json(*options.text("weights")) : earlier.value("weights", Json());
  if (!folder.is_string() && !workload.given_weights)
    throw InputError("no weights: give --weights the folder of a run");
  const SavedWeights weights = folder.is_string() ? read_weights(folder.get<std::string>(), workload)
                                                  : SavedWeights{*workload.given_weights, {}};
  end_schedule(workload, weights.epoch.value_or(workload.epochs), request);
  const std::unique_ptr<Engine> engine = make_engine(config, bench_options);
  const Dataset data = load_workload_data(options, workload, earlier);
  EngineState state = engine->state();
  state.parameters = to_words(weights.parameters, workload, 1);
  engine->restore(state);

  Account account;
  const Score score =
      engine->evaluate(data.test, Range{0, data.test.count()}.slice(0, test_samples.value_or(data.test.count())),
                       weights.steps, account);
  engine->finish();

  Json result = result_header(
      "eval", config,
      {{"weights", folder}, {"test_samples", json_or_null(test_samples)}, {"data", data.folder.string()}});
  result.update({{"data", data_json(data)},
                 {"samples", score.samples},
                 {"test_error_pct", score.error_pct()},
                 {"test_loss", score.mean_loss()},
                 {"weights_sha256", parameters_sha256(state.parameters)}});
  add_engine_result(*engine, account.parts, config.board, result);
  add_network_notes(workload, result);
  add_data_notes(workload, data.test, result);
  result["tensors"] = tensors_json(account.tensors);
  result["hints"] = format_hints(account.tensors, workload, 1);
  result["simulator"] = simulator_json(bench_options);
  print_result(result, options.has("json"),
               fmt::format("{}: inference on {} test samples of {}", run_title(config), score.samples, data.name));
  return 0;
}

}  // namespace fxsim
