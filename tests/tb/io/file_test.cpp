#include "tb/io/file.h"

#include <csignal>
#include <system_error>

#include "tb/io/sha256.h"
#include "tests/support/input_files.h"

namespace fxsim {
namespace {

using testing::HasSubstr;

TEST(File, SaysWhyItCannotBeRead) {
  const InputFolder folder;
  EXPECT_THAT(refusal([&] { read_file(folder.path() / "none", 10); }), HasSubstr("none: No such file"));
  EXPECT_THAT(refusal([&] { read_file(folder.path(), 10); }), HasSubstr("Is a directory"));
  EXPECT_EQ(read_file(folder.write("f", "1234"), 4), "1234");
  EXPECT_THAT(refusal([&] { read_file(folder.path() / "f", 3); }), HasSubstr("over the limit"));
}

TEST(File, AFailedWriteLeavesTheOldFileAndNothingElse) {
  const InputFolder folder;
  const std::string path = folder.write("f", "old");
  {
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    const ResourceLimit nearly_full(RLIMIT_FSIZE, 100'000);
    EXPECT_THROW(write_file_atomically(path, std::string(200'000, 'x')), std::system_error);
    std::signal(SIGXFSZ, handler);
  }
  EXPECT_EQ(read_file(path, 10), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
  EXPECT_THAT(refusal([&] { write_file_atomically(folder.path() / "no/f", ""); }), HasSubstr("no/f: No such file"));
}

TEST(File, ReplacesTheTargetOfALinkAndKeepsItsPermissions) {
  const InputFolder folder;
  const std::string path = folder.write("f", "old");
  const auto private_mode = std::filesystem::perms::owner_read | std::filesystem::perms::owner_write;
  std::filesystem::permissions(path, private_mode);
  std::filesystem::create_symlink(path, folder.path() / "link");
  write_file_atomically(folder.path() / "link", "new");
  EXPECT_EQ(read_file(path, 10), "new");
  EXPECT_EQ(std::filesystem::status(path).permissions(), private_mode);
}

TEST(Sha256, MatchesTheStandardsExamplesInPieces) {
  Sha256 hash;
  EXPECT_EQ(hash.hex(), "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
  hash.update("a");
  hash.update("bc");
  EXPECT_EQ(hash.hex(), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

}  // namespace
}  // namespace fxsim
