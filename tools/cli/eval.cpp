#include <fmt/core.h>

#include "tools/cli/subcommands.h"
#include "tools/cli/summary.h"
#include "tools/cli/workload_setup.h"
#include "workloads/run/weights_folder.h"
#include "workloads/training/hints.h"
#include "workloads/training/parameter_words.h"

namespace fxsim {

int run_eval(const Arguments& arguments) {
  Options options(
      "eval WORKLOAD --weights DIR [FLAGS]",
      "Gives the test error and the inference cost of saved weights, rounded to the nearest words of any format.",
      "  fxsim eval mnist-cnn --weights runs/cnn\n"
      "  fxsim eval mnist-cnn --weights runs/cnn --set formats.weights=Q2.6 --rounding nearest");
  options.group("Evaluation")
      .value("weights", "DIR", "a run's folder, or one of .npy files; an ONNX workload has its own")
      .value("data", "PATH", "the data set's folder, or the one above it (default: FXSIM_DATA)")
      .value("test-samples", "N", "use only the first N");
  add_recipe_flags(options);
  options.configuration_flags().simulation_flags().output_flags();
  if (!options.parse(arguments, 1)) return 0;
  const ConfigRequest request = options.config_request(true);
  RunConfig config = resolve_workload(request);
  Workload& workload = *config.workload;
  require_trainable(workload);
  const Json earlier = earlier_command_config(request, "eval");
  const std::optional<int64_t> test_samples = count_flag(options, "test-samples", 1, earlier);
  BenchOptions bench_options = options.bench_options();
  bench_options.trace_evaluation = true;

  const Json folder = options.has("weights") ? Json(*options.text("weights")) : earlier.value("weights", Json());
  if (!folder.is_string() && !workload.given_weights)
    throw InputError("no weights: give --weights the folder of a run");
  const SavedWeights weights = folder.is_string() ? read_weights(folder.get<std::string>(), workload)
                                                  : SavedWeights{*workload.given_weights, {}};
  const int epoch = weights.epoch.value_or(workload.epochs);
  const std::unique_ptr<Engine> engine = make_engine(config, bench_options);
  const Dataset data = load_workload_data(options, workload, earlier);
  engine->begin_epoch(epoch);
  EngineState state = engine->state();
  state.parameters = to_words(weights.parameters, workload, epoch);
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
  result["tensors"] = tensors_json(account.tensors);
  result["hints"] = format_hints(account.tensors, workload.rounding);
  result["simulator"] = simulator_json(bench_options);
  print_result(result, options.has("json"),
               fmt::format("{}: inference on {} test samples of {}", run_title(config), score.samples, data.name));
  return 0;
}

}  // namespace fxsim
