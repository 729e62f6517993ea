#include "tb/config/node.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/error.h"
#include "tb/io/number.h"
#include "tb/io/suggest.h"
#include "tb/io/text.h"

namespace fxsim {
namespace {

// Gives a parser's complaint its place.
template <class Parser>
auto parse_scalar(const Node& node, Parser parse) {
  const std::string text = node.text();
  try {
    return parse(text);
  } catch (const InputError& error) {
    node.fail(error.what());
  }
}

std::string choice_spelling(std::string_view name) {
  std::string spelling = lower_case(name);
  std::replace(spelling.begin(), spelling.end(), '_', '-');
  return spelling;
}

Node node_of_kind(Node::Kind kind, std::vector<Node> children = {}) {
  Node node;
  node.kind = kind;
  node.children = std::move(children);
  return node;
}

}  // namespace

std::string to_string(const Location& where) {
  if (!where.file) return "command line";
  return where.line > 0 ? fmt::format("{}:{}", printable(*where.file), where.line) : printable(*where.file);
}

Node Node::of_text(std::string_view text) {
  Node node = of_literal(text);
  node.quoted = true;
  return node;
}

Node Node::of_literal(std::string_view number_or_boolean) {
  Node node = node_of_kind(Kind::kScalar);
  node.scalar = number_or_boolean;
  return node;
}

Node Node::of_list(std::vector<Node> items) { return node_of_kind(Kind::kList, std::move(items)); }

Node Node::of_map(std::vector<Node> members) { return node_of_kind(Kind::kMap, std::move(members)); }

Node Node::named(std::string_view name) const {
  Node copy = *this;
  copy.key = name;
  return copy;
}

const Node* Node::find(std::string_view name) const {
  if (kind != Kind::kMap) return nullptr;
  const auto found = std::find_if(children.begin(), children.end(), [&](const Node& n) { return n.key == name; });
  return found == children.end() ? nullptr : &*found;
}

std::string Node::text() const {
  if (kind == Kind::kList || kind == Kind::kMap)
    fail(fmt::format("takes one value, not a {}", kind == Kind::kList ? "list" : "map"));
  if (trim(scalar).empty()) fail("has no value: give one, or leave the key out");
  return std::string(trim(scalar));
}

bool Node::boolean() const {
  const std::string word = lower_case(text());
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  fail(fmt::format("{} is neither true nor false", in_quotes(scalar)));
}

int Node::integer(int min, int max) const {
  return static_cast<int>(
      parse_scalar(*this, [=](std::string_view digits) { return parse_integer(digits, min, max); }));
}

uint64_t Node::unsigned64() const { return parse_scalar(*this, parse_unsigned); }

double Node::real(double min, double max) const {
  const double value = parse_scalar(*this, parse_real);
  if (value < min || value > max) fail(fmt::format("{} is out of range: use {} to {}", in_quotes(scalar), min, max));
  return value;
}

Format Node::format() const {
  if (scalar.starts_with('<') && scalar.find(',') == std::string::npos) {
    fail(fmt::format("{} is not a format: inside brackets or braces, quote \"<IL,FL>\" or write QIL.FL",
                     in_quotes(scalar)));
  }
  return parse_scalar(*this, [](std::string_view name) { return parse_format(name.substr(0, 80)); });
}

size_t Node::choice(const std::vector<std::string>& names) const {
  const std::string word = text();
  for (size_t i = 0; i < names.size(); ++i) {
    if (choice_spelling(names[i]) == choice_spelling(word)) return i;
  }
  fail(fmt::format("{} is unknown{}: use {}", in_quotes(word), did_you_mean(word, names), list_of_choices(names)));
}

std::vector<Node> Node::items() const {
  if (kind == Kind::kNull) return {};
  if (kind != Kind::kList) return {*this};
  std::vector<Node> list = children;
  for (Node& item : list) item.key = key;
  return list;
}

void Node::fail(std::string_view message) const {
  throw InputError(
      printable(fmt::format("{}: {}{}{}", to_string(where), key.substr(0, 200), key.empty() ? "" : ": ", message)));
}

}  // namespace fxsim
