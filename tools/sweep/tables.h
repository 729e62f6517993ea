// Views of a sweep's results.json.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace fxsim {

// A row for each point.
std::string results_csv(const nlohmann::ordered_json& results);
// A row for each design, with means and spreads over its seeds.
std::string summary_csv(const nlohmann::ordered_json& results);
// For the terminal: the designs' objectives; of many designs, only those on the front.
std::string designs_text(const nlohmann::ordered_json& results);

}  // namespace fxsim
