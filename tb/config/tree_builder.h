#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tb/config/node.h"

namespace fxsim {

inline constexpr size_t kMaxTreeDepth = 32;
inline constexpr size_t kMaxTreeNodes = 500'000;
inline constexpr size_t kMaxTreeTextBytes = size_t{16} << 20;
inline constexpr size_t kMaxKeyBytes = 256;

// Makes a tree from a parser's events. Inside a map, nodes alternate between key and value. It refuses duplicate keys,
// and stops at the limits above as soon as they are passed.
class TreeBuilder {
 public:
  // A scalar, a null, or the whole subtree that an alias stands for.
  void add(Node node);
  // An empty list or map, which takes the nodes that follow until close().
  void open(Node container);
  // Returns what it closed, valid until the next call.
  const Node& close();

  Node take_root() { return std::move(root_); }

 private:
  struct Frame {
    Node node;
    std::optional<Node> key;  // that awaits its value
    std::map<std::string, int> key_lines;
  };

  void count(const Node& node, size_t depth, const Location& where);
  const Node& attach(Node node);

  std::vector<Frame> open_;
  Node root_;
  size_t nodes_ = 0;
  size_t text_bytes_ = 0;
};

}  // namespace fxsim
