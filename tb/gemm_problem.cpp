#include "tb/gemm_problem.h"

#include "model/control/tiling.h"

namespace fxsim {

GemmCommand place_gemm(const GemmProblem& problem, const Board& board, MemoryMap& map) {
  GemmCommand gemm{.a = LeftOperand::plain(map.allocate("A", problem.m, problem.k, problem.a)),
                   .b = {map.allocate("B", problem.k, problem.n, problem.b)},
                   .out = map.allocate("the result", problem.m, problem.n, problem.out),
                   .depth = problem.k,
                   .rounding = problem.rounding};
  require_tileable(board, gemm);
  return gemm;
}

}  // namespace fxsim
