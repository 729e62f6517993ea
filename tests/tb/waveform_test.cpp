#include <gmock/gmock.h>

#include <sstream>

#include "tb/config/board_file.h"
#include "tests/support/gemm_rig.h"
#include "tests/support/input_files.h"

namespace fxsim {
namespace {

// The successive values of the one vector in a VCD that has this name, in this scope.
std::vector<uint64_t> values_in_vcd(const std::string& vcd, const std::string& scope, const std::string& name) {
  std::istringstream words(vcd.substr(vcd.find("$scope module " + scope + " ")));
  std::string code;
  for (std::string word; words >> word && word != name;) code = word;
  std::vector<uint64_t> values;
  for (std::string word, before; words >> word; before = word) {
    if (word == code && before.starts_with('b')) values.push_back(std::stoull(before.substr(1), nullptr, 2));
  }
  return values;
}

TEST(Waveform, ShowsACellAtWorkAndChangesNothing) {
  const InputFolder folder;
  const std::string path = folder.write("array.waves", "old");
  const Board board = builtin_board("paper", {"array.rows=2", "array.cols=2"});
  GemmRig plain(board, {.fidelity = Fidelity::kCycle}, 1);
  GemmRig traced(board, {.fidelity = Fidelity::kCycle, .vcd = path}, 1);
  const Format whole{16, 0};
  const GemmCase gemm{2, 2, 3, whole, whole, {whole}, {0, 0, 0, 1, 2, 3}, {0, 4, 0, 5, 0, 6}};

  const GemmOutcome outcome = traced.multiply(gemm);
  EXPECT_THAT(outcome.words, testing::ElementsAre(0, 0, 0, 32));
  EXPECT_TRUE(outcome.usage == plain.multiply(gemm).usage);
  EXPECT_EQ(read_file(path, 100), "old");
  traced.bench.finish();
  const std::string vcd = read_file(path, 1 << 20);
  EXPECT_THAT(values_in_vcd(vcd, "cell_1_1", "accumulator"), testing::ElementsAre(0, 4, 4 + 10, 4 + 10 + 18));
  EXPECT_THAT(values_in_vcd(vcd, "foot_1", "out"), testing::ElementsAre(0, 32, 0));
}

TEST(Waveform, RefusesAMissingFolderBeforeTheRun) {
  const InputFolder folder;
  const std::filesystem::path path = folder.path() / "missing" / "array.vcd";
  EXPECT_THAT(refusal([&] { Waveform{path}; }), testing::HasSubstr(path.string()));
}

}  // namespace
}  // namespace fxsim
