#include <fmt/core.h>

#include "tools/cli/subcommands.h"
#include "tools/cli/summary.h"
#include "tools/cli/workload_setup.h"
#include "workloads/training/step_runner.h"

namespace fxsim {

int run_estimate(const Arguments& arguments) {
  Options options(
      "estimate WORKLOAD [FLAGS]",
      "Gives the time, energy, traffic and resources of one training step. It runs the same model as train with\n"
      "the arithmetic switched off, and needs no data. WORKLOAD is a built-in name, or a YAML, ONNX or SCALE-Sim file.",
      "  fxsim estimate cifar10-cnn --board kintex-trainer\n"
      "  fxsim estimate resnet50.onnx --inference --batch 1 --set array.rows=16");
  options.group("Step").flag("inference", "the forward pass alone");
  add_recipe_flags(options);
  options.configuration_flags().simulation_flags().output_flags();
  if (!options.parse(arguments, 1)) return 0;
  const ConfigRequest request = options.config_request(true);
  const RunConfig config = resolve_workload(request);
  const Workload& workload = *config.workload;
  if (workload.numbers != NumberSystem::kFixed) {
    throw InputError("rounding: a floating-point run has no hardware to estimate: use a fixed-point mode");
  }
  const bool inference =
      options.has("inference") || earlier_command_config(request, "estimate").value("inference", Json()) == true;
  BenchOptions bench_options = options.bench_options();
  bench_options.with_values = false;

  StepRunner runner(workload, config.board, bench_options, !inference);
  StepRunner::HostBuffers no_values;
  Account account;
  runner.run(runner.step(workload.batch, !inference), no_values, true, account);
  runner.bench().finish();

  Json result = result_header("estimate", config, {{"inference", inference}});
  add_hardware_result(account.parts, config.board, runner.resources(), result);
  add_network_notes(workload, result);
  result["simulator"] = simulator_json(bench_options);
  print_result(result, options.has("json"),
               fmt::format("{} on {}: one {} step, batch {}", workload.name, config.board.name,
                           inference ? "inference" : "training", workload.batch));
  return 0;
}

}  // namespace fxsim
