#include <fmt/core.h>

#include "tb/config/json.h"
#include "tb/config/settings.h"
#include "tb/config/yaml.h"
#include "tests/support/input_files.h"

namespace fxsim {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> leaves_of(const Node& root) {
  std::vector<std::string> leaves;
  for (const Node& leaf : flatten(root))
    leaves.push_back(fmt::format("{}={}@{}", leaf.key, leaf.scalar, leaf.where.line));
  return leaves;
}

std::string yaml_refusal(const std::string& text) {
  return refusal([&] { flatten(parse_yaml(text, "f")); });
}

TEST(Yaml, NestedMapsAndDottedKeysAreTheSame) {
  EXPECT_THAT(leaves_of(parse_yaml("---\na:\n  b: 2.10\n\na.c: {d: '3'}\n---\n", "f")),
              ElementsAre("a.b=2.10@3", "a.c.d=3@5"));
  EXPECT_THAT(leaves_of(parse_yaml("{\n\t\"a\": {\"b\":1}\n}", "f")), ElementsAre("a.b=1@2"));
}

TEST(Yaml, WritesOutAliasesAndMerges) {
  EXPECT_THAT(leaves_of(parse_yaml("a: &x {p: 1, q: 2}\nb: {<<: *x, q: 3}\n", "f")),
              ElementsAre("a.p=1@1", "a.q=2@1", "b.q=3@2", "b.p=1@1"));
}

TEST(Yaml, NamesTheLineAndTheCause) {
  EXPECT_THAT(yaml_refusal("a: 1\nb: 2\na: 3\n"), HasSubstr("f:3: duplicate key 'a', first on line 1"));
  EXPECT_THAT(yaml_refusal("a: {b: 1}\na.b: 2\n"), HasSubstr("f:2: a.b: duplicate key, first on line 1"));
  EXPECT_THAT(yaml_refusal("a:\n\tb: 1\n"), HasSubstr("f:2: indented with a tab"));
  EXPECT_THAT(yaml_refusal("a: 1\n---\nb: 2\n"), HasSubstr("f:3: a second document"));
  EXPECT_THAT(yaml_refusal("a: 1\nb: c: d\n"), HasSubstr("f:2: not valid YAML"));
  EXPECT_THAT(yaml_refusal("a:1\n"), HasSubstr("space after the colon"));
  EXPECT_THAT(yaml_refusal("a: &x [*x]\n"), HasSubstr("f:1: an alias refers"));
  EXPECT_THAT(yaml_refusal(","), HasSubstr("stray"));
}

TEST(Yaml, RefusesBombs) {
  const ResourceLimit cap = two_gigabyte_cap();
  std::string bomb = "a0: &a0 [x, x, x, x]\n";
  for (int i = 1; i < 25; ++i) bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}]\n", i, i - 1);
  EXPECT_THAT(yaml_refusal(bomb), HasSubstr("aliases"));
  std::string long_text = "a: &a " + std::string(100'000, 'x') + "\nb:\n";
  for (int i = 0; i < 1000; ++i) long_text += "- *a\n";
  EXPECT_THAT(yaml_refusal(long_text), HasSubstr("aliases"));
  EXPECT_THAT(yaml_refusal(std::string(20'000, '[')), HasSubstr("nests deeper than 32"));
  const InputFolder folder;
  EXPECT_THAT(refusal([&] { read_yaml_file(folder.write("f", std::string(kMaxYamlBytes + 1, '#'))); }),
              HasSubstr("over the limit"));
}

TEST(Json, ReadsOnlyTheMembersAskedFor) {
  const char* text =
      "{\"x\": [{\"a\": 5}],\n\"a\": {\"b\": 1\n, \"c\": 18446744073709551615,\n\"d\": 0.10},\n\"y\": {}}";
  EXPECT_THAT(leaves_of(parse_json_members(text, "f", {"a"})),
              ElementsAre("a.b=1@2", "a.c=18446744073709551615@3", "a.d=0.10@4"));
  EXPECT_THAT(refusal([] { parse_json_members("{\"a\": {\"b\": 1,\n\"b\": 2}}", "f", {"a"}); }),
              HasSubstr("f:2: duplicate key 'b'"));
  EXPECT_THAT(refusal([] { parse_json_members("{\n\"a\": [1, ", "f", {"a"}); }), HasSubstr("f:2: not valid JSON"));
  EXPECT_THAT(refusal([] { parse_json_members(std::string(20'000, '['), "f", {"a"}); }), HasSubstr("nests deeper"));
}

TEST(Sets, TakeTextListsAndMaps) {
  const Settings settings = parse_sets({"a=<2,14>", " b = [1, 2] ", "c={d: x=y}"});
  ASSERT_EQ(settings.size(), 3);
  EXPECT_EQ(settings[0].format(), (Format{2, 14}));
  EXPECT_EQ(settings[1].items().at(1).integer(0, 9), 2);
  EXPECT_EQ(find_setting(settings, "c.d")->text(), "x=y");
  EXPECT_THAT(refusal([] { parse_sets({"a"}); }), HasSubstr("KEY=VALUE"));
  EXPECT_THAT(refusal([] { parse_sets({"a=[1"}); }), HasSubstr("in the value of 'a'"));
}

}  // namespace
}  // namespace fxsim
