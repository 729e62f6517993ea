#include "workloads/data/npy.h"

#include <cmath>

#include "tb/io/file.h"
#include "tests/support/input_files.h"
#include "tests/workloads/data/sample_files.h"

namespace fxsim {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Npy, WritesWhatNumpyWrites) {
  const InputFolder folder;
  const auto path = folder.path() / "a.npy";
  const std::vector<int32_t> words = {1, -2};
  write_npy(path, {1, 2}, words, Format{2, 6});
  EXPECT_EQ(read_file(path, 999), npy_file("<i2", "(1, 2)", std::string("\x01\x00\xFE\xFF", 4)));
  write_npy(path, {2}, words, Format{2, 15});
  EXPECT_EQ(read_file(path, 999), npy_file("<i4", "(2,)", bytes_of(words)));
  EXPECT_TRUE(npy_holds_integers(path));
  write_npy(path, {}, std::vector<float>{0.5});
  EXPECT_EQ(read_file(path, 999), npy_file("<f4", "()", std::string("\0\0\0\x3F", 4)));
  EXPECT_FALSE(npy_holds_integers(path));
}

TEST(Npy, ReadsAnyIntegerTypeOrderAndByteOrder) {
  const InputFolder folder;
  SplitMix64 random(4);
  for (int trial = 0; trial < 256; ++trial) {
    const int size = 1 << trial % 4;
    const bool is_signed = trial & 4, big_endian = trial & 8, fortran = trial & 16;
    const int a = 1 + static_cast<int>(random.next() % 4), b = 1 + static_cast<int>(random.next() % 4), c = 3;
    const int span = size == 1 ? 256 : 65536;
    std::vector<int32_t> values(a * b * c);
    std::string bytes(values.size() * size, 0);
    for (int i = 0; i < a * b * c; ++i) {
      values[i] = static_cast<int32_t>(random.next() % span) - (is_signed ? span / 2 : 0);
      const int at = fortran ? i / (b * c) + i / c % b * a + i % c * a * b : i;
      for (int k = 0; k < size; ++k)
        bytes[at * size + (big_endian ? size - 1 - k : k)] = static_cast<char>(int64_t{values[i]} >> 8 * k);
    }
    const std::string type = {big_endian ? '>' : '<', is_signed ? 'i' : 'u', static_cast<char>('0' + size)};
    const std::string shape = "(" + std::to_string(a) + ", " + std::to_string(b) + ", 3)";
    const IntArray array = read_npy_words(folder.write("a", npy_file(type, shape, bytes, fortran)), Format{10, 14});
    ASSERT_THAT(array.shape, ElementsAre(a, b, c));
    ASSERT_EQ(array.values, values) << type << shape << fortran;
  }
}

TEST(Npy, ReadsRealsOfAnyWidth) {
  const InputFolder folder;
  const auto reals = [&](const char* type, const std::string& bytes) {
    return read_npy_reals(folder.write("a", npy_file(type, "(3,)", bytes))).values;
  };
  EXPECT_THAT(reals("<f2", bytes_of<uint16_t>({0x3C00, 0xC100, 0x0001})), ElementsAre(1, -2.5, 0x1p-24));
  EXPECT_THAT(reals("<f8", bytes_of<double>({1, -2.5, 0.1})), ElementsAre(1, -2.5, 0.1F));
  EXPECT_THAT(reals("|i1", "\x01\xFF\x7F"), ElementsAre(1, -1, 127));
  EXPECT_THAT(refusal([&] { reals("<f4", bytes_of<float>({0, NAN, 0})); }), HasSubstr("holds nan at [1]"));
  EXPECT_THAT(refusal([&] { reals("<f8", bytes_of<double>({0, 0, 1e300})); }), HasSubstr("not a finite"));
}

TEST(Npy, NamesEachFault) {
  const ResourceLimit cap = two_gigabyte_cap();
  const InputFolder folder;
  const std::vector<std::pair<std::string, std::string>> cases = {
      {npy_file("<i4", "(2, 2)", bytes_of<int32_t>({0, 32768, 0, 0}), true), "holds 32768 at [1, 0], outside Q2.14"},
      {npy_file("<i8", "(1,)", bytes_of<int64_t>({int64_t{1} << 32})), "outside Q2.14"},
      {npy_file("<u8", "(1,)", bytes_of<int64_t>({-1})), "outside Q2.14"},
      {npy_file("<f4", "(1,)", "abcd"), "holds floats"},
      {npy_file("|O", "(1,)", "abcd"), "pickled Python objects"},
      {npy_file("<c8", "(1,)", "abcdefgh"), "'<c8'"},
      {npy_file("<i2", "(3,)", "abcd"), "truncated after 2 of the 3 values"},
      {npy_file("<i2", "(1,)", "abcd"), "holds more than"},
      {npy_file("<i2", "(0, 3)", ""), "no values"},
      {npy_file("<i2", "(-1,)", ""), "damaged .npy header"},
      {npy_file("<i2", "(60000, 60000)", "abcd"), "truncated after 2 of"},
      {npy_file("<i2", "(4294967296, 4294967296)", ""), "over the limit"},
      {npy_file("<i2", "(1,)", "").substr(0, 30), "truncated in its header"},
      {archived("zip", {{"a.npy", "x"}}), "is an archive"},
      {"1,2\n3,4\n", "is not a .npy file"},
      {"", "is empty"},
  };
  for (const auto& test : cases) {
    EXPECT_THAT(refusal([&] {
                  read_npy_words(folder.write("a.npy", test.first), Format{2, 14});
                }),
                testing::AllOf(HasSubstr("a.npy "), HasSubstr(test.second)));
  }
}

TEST(Npy, ADamagedFileGivesAWholeArrayOrARefusal) {
  const InputFolder folder;
  SplitMix64 random(5);
  int refused = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const std::string path = folder.write("a", mutated(npy_file(">i2", "(2, 3)", "abcdefghijkl", true), random));
    refused += "(accepted)" != refusal([&] {
                 const RealArray array = read_npy_reals(path);
                 int64_t count = 1;
                 for (const int64_t extent : array.shape) count *= extent;
                 EXPECT_EQ(count, std::ssize(array.values));
               });
  }
  EXPECT_THAT(refused, testing::AllOf(testing::Gt(0), testing::Lt(1000)));
}

}  // namespace
}  // namespace fxsim
