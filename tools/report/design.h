// What a report is about: designs, each with the results of its seeds.
#pragma once

#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace fxsim::report {

using Json = nlohmann::ordered_json;

// These follow a path such as "hardware.gops". What is missing is null, NaN or empty; text is printable.
const Json& value_at(const Json& json, std::string_view path);
double number_at(const Json& json, std::string_view path);
std::string text_at(const Json& json, std::string_view path);
// A string without its quotes, or anything else as JSON.
std::string text_of(const Json& json);

// Over seeds. All are NaN if there is no value or one is NaN; the deviation, the sample's, also if there is only one.
struct Spread {
  double mean, deviation, min, max;
};
Spread spread_of(const std::vector<double>& values);

// A lone run, or the points of a sweep that differ only in their seeds.
struct Design {
  std::string label;       // tells it from the others of its workload
  std::string name;        // tells it from all others
  std::vector<Json> runs;  // not empty
  Json reference;          // a published figure, or null
  Json sweep_metrics;
  int sweep = -1;  // an index into Study::sweeps
  bool pareto = false;
  bool featured = true;           // drawn in detail; the others keep no layers or tensors
  double target_error_pct = NAN;  // its sweep's
  double seeds = 1;               // done or not
  double seeds_at_target = 0;

  const Json& at(std::string_view path) const { return value_at(runs.front(), path); }
  std::string text(std::string_view path) const { return text_at(runs.front(), path); }
  Spread spread(std::string_view path) const;
  double mean(std::string_view path) const { return spread(path).mean; }
  // Of one of its sweep's metrics, or NaN.
  double sweep_mean(const std::string& metric) const;

  bool has_hardware() const { return at("hardware").is_object(); }
  bool fits() const { return at("resources.fits") == true; }
  bool has_validation() const { return at("validation_error_pct").is_number(); }
  bool reaches_target() const { return seeds_at_target == seeds; }
  bool unfinished() const { return at("complete") == false; }
  std::string workload() const;
  // The workload, and whether it is trained, estimated or evaluated. Only designs with the same job compete.
  std::string job() const;
  // What its time and energy are for: "30 epochs", "one training step of 100 samples".
  std::string extent() const;
};

struct Sweep {
  std::string name, description;
  Json objectives;
  size_t points = 0;
};

struct Study {
  std::vector<Design> designs;  // not empty
  std::vector<Sweep> sweeps;
  std::vector<std::string> gaps;  // points that failed or have not ended
};

using Designs = std::vector<const Design*>;

template <class Predicate>
Designs designs_where(const Study& study, const Predicate& wanted) {
  Designs chosen;
  for (const Design& design : study.designs) {
    if (wanted(design)) chosen.push_back(&design);
  }
  return chosen;
}

// All keep the order of first appearance.
std::vector<Designs> grouped_by(const Designs& designs, const std::function<std::string(const Design&)>& key_of);
std::vector<Designs> by_job(const Designs& designs);
Designs featured_hardware(const Study& study);

}  // namespace fxsim::report
