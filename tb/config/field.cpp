#include "tb/config/field.h"

#include <fmt/core.h>

#include <algorithm>

#include "tb/io/text.h"

namespace fxsim {

Field field(std::string_view key, int& member, int min, int max) {
  return {std::string(key), [&member, min, max](const Node& node) { member = node.integer(min, max); },
          [&member] { return Node::of_literal(std::to_string(member)); }};
}

Field field(std::string_view key, double& member, double min, double max) {
  // Adding 0 turns -0 into 0. The shortest digits that give the same double are written.
  return {std::string(key), [&member, min, max](const Node& node) { member = node.real(min, max) + 0.0; },
          [&member] { return Node::of_literal(fmt::format("{}", member)); }};
}

Field field(std::string_view key, bool& member) {
  return {std::string(key), [&member](const Node& node) { member = node.boolean(); },
          [&member] { return Node::of_literal(member ? "true" : "false"); }};
}

Field field(std::string_view key, std::string& member) {
  return {std::string(key), [&member](const Node& node) { member = printable(node.text()); },
          [&member] { return Node::of_text(member); }};
}

Field field(std::string_view key, std::string& member, const std::vector<std::string>& choices) {
  return {std::string(key), [&member, choices](const Node& node) { member = choices[node.choice(choices)]; },
          [&member] { return Node::of_text(member); }};
}

Field field(std::string_view key, Format& member) {
  return {std::string(key), [&member](const Node& node) { member = node.format(); },
          [&member] { return Node::of_text(to_string(member)); }};
}

Field field(std::string_view key, std::optional<Format>& member) {
  return {std::string(key),
          [&member](const Node& node) {
            member = node.kind == Node::Kind::kNull ? std::nullopt : std::optional(node.format());
          },
          [&member] { return member ? Node::of_text(to_string(*member)) : Node{}; }};
}

void read_fields(const Fields& fields, const Settings& settings) {
  for (const Node& setting : settings) {
    const auto found = std::find_if(fields.begin(), fields.end(), [&](const Field& f) { return f.key == setting.key; });
    if (found != fields.end()) {
      found->read(setting);
      continue;
    }
    const auto in_group = [&](const Field& f) { return f.key.starts_with(setting.key + "."); };
    if (setting.kind != Node::Kind::kNull || std::none_of(fields.begin(), fields.end(), in_group)) {
      refuse_unknown_key(setting, keys_of(fields));
    }
  }
}

Settings write_fields(const Fields& fields) {
  Settings settings;
  for (const Field& entry : fields) {
    const Node value = entry.write();
    if (value.kind != Node::Kind::kNull) settings.push_back(value.named(entry.key));
  }
  return settings;
}

std::vector<std::string> keys_of(const Fields& fields) {
  std::vector<std::string> keys;
  keys.reserve(fields.size());
  for (const Field& entry : fields) keys.push_back(entry.key);
  return keys;
}

}  // namespace fxsim
