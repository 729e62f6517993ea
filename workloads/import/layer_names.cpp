#include "workloads/import/layer_names.h"

namespace fxsim {
namespace {

std::string plain_name(std::string_view wanted) {
  constexpr size_t kMostBytes = 100;  // leaves room for a number
  std::string name;
  bool gap = false;
  for (const char c : wanted.substr(0, kMostBytes)) {
    const bool alphanumeric = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    const bool usable = alphanumeric || (!name.empty() && (c == '_' || c == '-' || c == '.'));
    if (usable && gap) name += '_';
    if (usable) name += c;
    gap = !usable && !name.empty();
  }
  return name;
}

}  // namespace

std::string LayerNames::take(std::string_view wanted, std::string_view stem) {
  std::string name = plain_name(wanted);
  const std::string prefix = name.empty() ? std::string(stem) : name + '_';
  int& count = counts_.try_emplace(prefix, name.empty() ? 0 : 1).first->second;
  while (name.empty() || !taken_.insert(name).second) name = prefix + std::to_string(++count);
  return name;
}

}  // namespace fxsim
