#include "tools/report/design.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tb/io/text.h"
#include "tools/report/document.h"

namespace fxsim::report {

const Json& value_at(const Json& json, std::string_view path) {
  static const Json none;
  const size_t dot = path.find('.');
  const auto member = json.find(std::string(path.substr(0, dot)));
  if (member == json.end()) return none;
  return dot == std::string_view::npos ? *member : value_at(*member, path.substr(dot + 1));
}

double number_at(const Json& json, std::string_view path) {
  const Json& value = value_at(json, path);
  return value.is_number() ? value.get<double>() : NAN;
}

std::string text_at(const Json& json, std::string_view path) { return text_of(value_at(json, path)); }

std::string text_of(const Json& json) {
  if (json.is_null()) return "";
  return printable(json.is_string() ? json.get<std::string>() : json.dump());
}

Spread spread_of(const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  if (std::isnan(mean)) return {NAN, NAN, NAN, NAN};
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {mean, count > 1 ? std::sqrt(squares / (count - 1)) : NAN, std::ranges::min(values), std::ranges::max(values)};
}

Spread Design::spread(std::string_view path) const {
  std::vector<double> values;
  values.reserve(runs.size());
  for (const Json& run : runs) values.push_back(number_at(run, path));
  return spread_of(values);
}

double Design::sweep_mean(const std::string& metric) const {
  const auto found = sweep_metrics.find(metric);  // the key itself has dots
  return found == sweep_metrics.end() ? NAN : number_at(*found, "mean");
}

std::string Design::workload() const { return at("command") == "gemm" ? "gemm" : text("config.workload"); }

std::string Design::job() const {
  if (at("command") == "eval") return workload() + ", evaluation";
  if (at("command") != "estimate") return workload();
  return workload() + (at("config.command.inference") == true ? ", one inference step" : ", one training step");
}

std::string Design::extent() const {
  if (at("command") == "gemm") return "one product";
  if (at("command") == "eval") return "inference on " + counted(mean("samples"), "sample");
  if (at("command") == "estimate") {
    return fmt::format("one {} step at batch {}", at("config.command.inference") == true ? "inference" : "training",
                       text("config.batch"));
  }
  const std::string steps = counted(mean("steps"), "step");
  if (unfinished()) return steps + " (unfinished)";
  return at("config.command.steps").is_null() ? counted(static_cast<double>(at("epochs").size()), "epoch") : steps;
}

std::vector<Designs> grouped_by(const Designs& designs, const std::function<std::string(const Design&)>& key_of) {
  std::vector<Designs> groups;
  for (const Design* design : designs) {
    const std::string key = key_of(*design);
    const auto group =
        std::ranges::find_if(groups, [&](const Designs& other) { return key_of(*other.front()) == key; });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(design);
  }
  return groups;
}

std::vector<Designs> by_job(const Designs& designs) { return grouped_by(designs, &Design::job); }

Designs featured_hardware(const Study& study) {
  return designs_where(study, [](const Design& design) { return design.featured && design.has_hardware(); });
}

}  // namespace fxsim::report
