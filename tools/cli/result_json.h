// The parts of the JSON result that the subcommands share. docs/results.md describes every field.
#pragma once

#include <nlohmann/json.hpp>

#include "model/cost/resources.h"
#include "model/cost/usage.h"
#include "tb/bench_options.h"
#include "workloads/lowering/profile.h"
#include "workloads/network/run_config.h"

namespace fxsim {

using Json = nlohmann::ordered_json;

inline constexpr int kResultFormatVersion = 1;

// `format_version`, `command`, `version` and `config`. What only this command takes goes in config.command.
Json result_header(std::string_view command, const RunConfig& config, Json command_config);
// The config.command of the result that --config names, if that came from the same command; else an empty object.
Json earlier_command_config(const ConfigRequest& request, std::string_view command);

// Adds `hardware`, `resources`, `layers` and `warnings`.
void add_hardware_result(const std::vector<PartProfile>& parts, const Board& board, const Resources& resources,
                         Json& result);
Json tensors_json(const std::vector<TensorProfile>& tensors);
Json simulator_json(const BenchOptions& options);

// Text that is not valid UTF-8, such as an odd file name, is mended.
std::string dump_result(const Json& result);

}  // namespace fxsim
