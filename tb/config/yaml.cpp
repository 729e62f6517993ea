#include "tb/config/yaml.h"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "model/error.h"
#include "tb/config/tree_builder.h"
#include "tb/io/text.h"

namespace fxsim {
namespace {

// Works from events, since yaml-cpp's own tree keeps duplicate keys without a word and lets aliases form cycles.
class YamlEvents : public YAML::EventHandler {
 public:
  explicit YamlEvents(Location file) : file_(std::move(file)) {}

  Node take_root() { return builder_.take_root(); }

  void OnDocumentStart(const YAML::Mark&) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add(placed(Node{}, mark), anchor); }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    add(placed(tag == "?" ? Node::of_literal(value) : Node::of_text(value), mark), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) placed(Node{}, mark).fail("an alias refers to the value that holds it: remove it");
    builder_.add(placed(found->second, mark));
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open(placed(Node::of_list({}), mark), anchor);
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open(placed(Node::of_map({}), mark), anchor);
  }
  void OnMapEnd() override { close(); }

 private:
  Node placed(Node node, const YAML::Mark& mark) const {
    node.where = {file_.file, mark.line + 1};
    return node;
  }

  void add(Node node, YAML::anchor_t anchor) {
    remember(node, anchor);
    builder_.add(std::move(node));
  }

  void open(Node container, YAML::anchor_t anchor) {
    open_anchors_.push_back(anchor);
    builder_.open(std::move(container));
  }

  void close() {
    remember(builder_.close(), open_anchors_.back());
    open_anchors_.pop_back();
  }

  void remember(const Node& node, YAML::anchor_t anchor) {
    if (anchor == YAML::NullAnchor) return;
    copies_.add(node);
    anchored_[anchor] = copies_.take_root();
  }

  Location file_;
  TreeBuilder builder_;
  TreeBuilder copies_;  // holds the anchors' copies to the same limits
  std::vector<YAML::anchor_t> open_anchors_;
  std::map<YAML::anchor_t, Node> anchored_;
};

// YAML forbids tabs in indentation, and yaml-cpp may take such a line for one of the outer map. Between the brackets of
// JSON they do no harm.
void refuse_tab_indentation(std::string_view text, Location where) {
  if (trim(text).starts_with('{') || trim(text).starts_with('[')) return;
  for (size_t start = 0; start < text.size();) {
    const std::string_view line = text.substr(start, text.find('\n', start) - start);
    const size_t first = line.find_first_not_of(" \t");
    ++where.line;
    if (first != std::string_view::npos && line[first] != '#' && line.find('\t') < first) {
      throw InputError(fmt::format("{}: indented with a tab, which YAML forbids: use spaces", to_string(where)));
    }
    start += line.size() + 1;
  }
}

}  // namespace

Node parse_yaml(std::string_view text, std::string_view origin) {
  constexpr int kMaxEmptyDocuments = 8;  // yaml-cpp finds endless ones in front of a stray comma
  Node root;
  if (!origin.empty()) root.where.file = std::make_shared<const std::string>(origin);
  const Location file = root.where;
  refuse_tab_indentation(text, file);
  std::istringstream stream{std::string(text)};
  try {
    YAML::Parser parser(stream);
    for (int empty_documents = 0;;) {
      YamlEvents events(file);
      if (!parser.HandleNextDocument(events)) return root;
      Node document = events.take_root();
      if (document.kind == Node::Kind::kNull) {
        if (++empty_documents > kMaxEmptyDocuments) document.fail("not valid YAML: remove the stray ',' or '---'");
        continue;
      }
      if (root.kind != Node::Kind::kNull)
        document.fail("a second document starts here: check the indentation, or remove the '---'");
      root = std::move(document);
    }
  } catch (const YAML::Exception& error) {
    throw InputError(fmt::format("{}: not valid YAML ({}): check the indentation, colons, brackets and quotes",
                                 to_string(Location{file.file, error.mark.line + 1}),
                                 printable(error.msg.substr(0, 200))));
  }
}

Node read_yaml_file(const std::filesystem::path& path) {
  return parse_yaml(read_text_file(path, kMaxYamlBytes), path.string());
}

}  // namespace fxsim
