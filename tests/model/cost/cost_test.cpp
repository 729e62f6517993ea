#include <gtest/gtest.h>

#include "model/cost/energy.h"
#include "tb/config/board_file.h"

namespace fxsim {
namespace {

TEST(Resources, WideOperandsTakeMoreDsps) {
  const PartConfig kintex = builtin_board("paper").part;
  EXPECT_EQ(dsps_per_product(16, 16, kintex), 1);
  EXPECT_EQ(dsps_per_product(18, 24, kintex), 1);
  EXPECT_EQ(dsps_per_product(20, 20, kintex), 2);
  const PartConfig square{"18 x 18", 0, 0, 0, 0, 18, 18};
  EXPECT_EQ(dsps_per_product(20, 20, square), 4);
}

TEST(Resources, MatchACountByHand) {
  const Resources paper = resources_of(builtin_board("paper"), {1, 16, 16});
  EXPECT_EQ(paper.bram36.used, 256 + 16 + 2 * 28 + 3 * 28 / 2 + 10);  // L2, WRITE, parked sums, FIFOs, MIG and PCIe
  EXPECT_TRUE(paper.fits());
  const Resources trainer = resources_of(builtin_board("kintex-trainer"), {1, 16, 16});
  EXPECT_EQ(trainer.dsp.used, 840);
  EXPECT_TRUE(trainer.fits());
  const Resources wide = resources_of(builtin_board("paper"), {2, 20, 20});
  EXPECT_EQ(wide.dsp.used, 2 * 784 + 28);
  EXPECT_FALSE(wide.fits());
}

// This pins the calibration; it validates nothing.
TEST(Energy, ASaturatedArrayDrawsThePapersSevenWatts) {
  const Board board = builtin_board("paper", {"host.watts=50"});
  Usage second;
  second.cycles = second.counters.issue_cycles = 166'000'000;
  second.counters.fed_bytes = second.cycles * (28 + 28) * 2;
  const Energy energy = energy_of(second, board, resources_of(board, {1, 16, 16}));
  EXPECT_NEAR(energy.fpga_joules(), 7, 0.01);
  EXPECT_DOUBLE_EQ(energy.joules() - energy.fpga_joules(), 50);
}

}  // namespace
}  // namespace fxsim
