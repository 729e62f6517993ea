#include "tb/config/description.h"

#include <fmt/core.h>

#include <filesystem>
#include <limits>

#include "model/error.h"
#include "tb/config/yaml.h"
#include "tb/io/suggest.h"
#include "tb/io/text.h"

namespace fxsim {
namespace {

std::filesystem::path file_of(const Node& node) { return node.where.file ? *node.where.file : ""; }

// `reference` holds a built-in name or a path.
Node read_referenced(const Catalogue& catalogue, const Node& reference) {
  const std::string name = reference.text();
  if (const auto builtin = catalogue.builtin.find(name); builtin != catalogue.builtin.end()) {
    return parse_yaml(builtin->second, name + ".yaml");
  }
  const std::filesystem::path path = file_of(reference).parent_path() / name;
  std::error_code error;
  if (!std::filesystem::exists(path, error) && !error) {
    reference.fail(fmt::format("no {} or file is named '{}'{}: give a YAML file, {}", catalogue.noun, name,
                               did_you_mean(name, catalogue.names()), list_of_choices(catalogue.names())));
  }
  return read_yaml_file(path);
}

Description describe_with_bases(const Catalogue& catalogue, const Node& root, int depth) {
  if (root.kind == Node::Kind::kNull) root.fail(fmt::format("is empty: write the {}'s keys in it", catalogue.noun));
  Settings own = flatten(root);
  if (const auto version = take_setting(own, "format_version")) check_format_version(*version);
  const std::optional<Node> name = take_setting(own, "name");
  std::optional<Node> base = take_setting(own, "base");

  Description description{printable(name ? name->text() : file_of(root).stem().string()), {}};
  if (base) {
    if (depth == kMaxBases) base->fail(fmt::format("a chain of over {} bases: does a file name itself?", kMaxBases));
    description.settings = describe_with_bases(catalogue, read_referenced(catalogue, *base), depth + 1).settings;
  }
  append(description.settings, own);
  return description;
}

}  // namespace

std::vector<std::string> Catalogue::names() const {
  std::vector<std::string> all;
  all.reserve(builtin.size());
  for (const auto& entry : builtin) all.emplace_back(entry.first);
  return all;
}

Description load_description(const Catalogue& catalogue, std::string_view name_or_path) {
  return describe(catalogue, read_referenced(catalogue, Node::of_text(name_or_path).named(catalogue.noun)));
}

Description describe(const Catalogue& catalogue, const Node& root) { return describe_with_bases(catalogue, root, 0); }

void check_format_version(const Node& version) {
  const int number = version.integer(1, std::numeric_limits<int>::max());
  if (number > kFileFormatVersion) {
    version.fail(fmt::format("version {} is from a later release, and this one reads up to {}: upgrade fxsim", number,
                             kFileFormatVersion));
  }
}

}  // namespace fxsim
