#include "tb/config/tree_builder.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/error.h"
#include "tb/io/text.h"

namespace fxsim {
namespace {

[[noreturn]] void refuse_tree(const Location& where, std::string_view message) {
  throw InputError(fmt::format("{}: {}", to_string(where), message));
}

// YAML's "<<: *other" brings in the members of other maps that this one lacks.
void merge_members(Node& map, std::map<std::string, int>& key_lines) {
  const auto merge =
      std::find_if(map.children.begin(), map.children.end(), [](const Node& n) { return n.key == "<<"; });
  if (merge == map.children.end()) return;
  const std::vector<Node> sources = merge->items();
  map.children.erase(merge);
  for (const Node& source : sources) {
    if (source.kind != Node::Kind::kMap) source.fail("only a map can be merged into a map");
    for (const Node& member : source.children) {
      if (key_lines.emplace(member.key, member.where.line).second) map.children.push_back(member);
    }
  }
}

}  // namespace

void TreeBuilder::add(Node node) {
  count(node, open_.size(), node.where);
  attach(std::move(node));
}

void TreeBuilder::open(Node container) {
  count(container, open_.size(), container.where);
  open_.push_back({std::move(container), {}, {}});
}

const Node& TreeBuilder::close() {
  Frame frame = std::move(open_.back());
  open_.pop_back();
  merge_members(frame.node, frame.key_lines);
  return attach(std::move(frame.node));
}

void TreeBuilder::count(const Node& node, size_t depth, const Location& where) {
  if (depth > kMaxTreeDepth) {
    refuse_tree(where, fmt::format("nests deeper than {} levels: check its brackets and indentation", kMaxTreeDepth));
  }
  text_bytes_ += node.key.size() + node.scalar.size();
  if (++nodes_ > kMaxTreeNodes || text_bytes_ > kMaxTreeTextBytes) {
    refuse_tree(where, fmt::format("holds over {} values or {} MiB, with aliases written out: make it smaller",
                                   kMaxTreeNodes, kMaxTreeTextBytes >> 20));
  }
  for (const Node& child : node.children) count(child, depth + 1, where);
}

const Node& TreeBuilder::attach(Node node) {
  node.key.clear();
  if (open_.empty()) return root_ = std::move(node);
  Frame& parent = open_.back();
  if (parent.node.kind == Node::Kind::kList) return parent.node.children.emplace_back(std::move(node));
  if (parent.key) {
    node.key = parent.key->scalar;
    node.where = parent.key->where;
    parent.key.reset();
    return parent.node.children.emplace_back(std::move(node));
  }
  node.scalar = std::string(trim(node.scalar));
  if (node.scalar.empty() || node.scalar.size() > kMaxKeyBytes) {
    refuse_tree(node.where,
                fmt::format("a key must be a name of 1 to {} characters: write 'key: value'", kMaxKeyBytes));
  }
  const auto [first, is_new] = parent.key_lines.emplace(node.scalar, node.where.line);
  if (!is_new) {
    refuse_tree(node.where,
                fmt::format("duplicate key {}, first on line {}: keep one", in_quotes(node.scalar), first->second));
  }
  return parent.key.emplace(std::move(node));
}

}  // namespace fxsim
