// Everything that decides a run, from files, an earlier result and the command line.
#pragma once

#include <cstdint>
#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "model/config.h"
#include "workloads/network/workload.h"

namespace fxsim {

// `sets` beat `fl`, which beats files, which beat defaults.
struct ConfigRequest {
  std::optional<std::string> workload;          // a built-in name or a file; with `config`, it must be that run's
  std::optional<std::string> board;             // likewise; with `config`, it replaces that run's board
  std::optional<std::filesystem::path> config;  // an earlier result.json, read in place of the files
  std::optional<int> fl;
  std::vector<std::string> sets;  // KEY=VALUE, for the board, the workload or `seed`; later ones win
};

struct RunConfig {
  Board board;
  std::optional<Workload> workload;
  uint64_t seed = 1;
};

// Throws InputError.
RunConfig resolve_config(const ConfigRequest& request);

// The "config" of a result.json: every key where --set names it, and the two names as `board` and `workload`.
nlohmann::ordered_json to_json(const RunConfig& config);

}  // namespace fxsim
