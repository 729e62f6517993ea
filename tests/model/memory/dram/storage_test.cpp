#include "model/memory/dram/storage.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <new>

namespace fxsim {
namespace {

TEST(DramStorage, KeepsItsContentsAndZeroesWhatIsNew) {
  DramStorage storage;
  for (const uint64_t bytes : {100, 4096, 5'000'000, 3'000'000, 4'000'000, 1000, 2000, 0, 10}) {
    const uint64_t kept = std::min(bytes, storage.size());
    storage.resize(bytes);
    uint8_t* const data = storage.data();
    ASSERT_EQ(storage.size(), bytes);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(data) % 64, 0);
    EXPECT_EQ(std::count(data, data + kept, 7), kept);
    const uint64_t readable = bytes + DramStorage::kSlackBytes;
    EXPECT_EQ(std::count(data + kept, data + readable, 0), readable - kept);
    std::fill_n(data, bytes, 7);
  }
}

TEST(DramStorage, AnImpossibleSizeChangesNothing) {
  DramStorage storage;
  storage.resize(10);
  storage.data()[9] = 7;
  EXPECT_THROW(storage.resize(~uint64_t{0}), std::bad_alloc);
  EXPECT_EQ(storage.size(), 10);
  EXPECT_EQ(storage.data()[9], 7);
}

}  // namespace
}  // namespace fxsim
