#include "model/arith/simd/target.h"

#include <fmt/format.h>
#include <hwy/targets.h>

#include "model/error.h"

namespace fxsim {
namespace {

std::string name_of(int64_t target) {
  if (target == HWY_AVX3_DL) return "avx512-vnni";
  if (target == HWY_AVX3) return "avx512";
  if (target == HWY_AVX2) return "avx2";
  if (target == HWY_SSE4) return "sse4";
  if (target == HWY_NEON) return "neon";
  return target == HWY_SCALAR || target == HWY_EMU128 ? "portable" : hwy::TargetName(target);
}

// Asked once, before any is disabled.
const std::vector<int64_t>& runnable_targets() {
  static const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  return targets;
}

}  // namespace

std::vector<std::string> simd_targets() {
  std::vector<std::string> names;
  for (const int64_t target : runnable_targets()) names.push_back(name_of(target));
  return names;
}

void choose_simd_target(std::string_view name) {
  for (const int64_t target : runnable_targets()) {
    if (name == "auto" || name == name_of(target)) return hwy::DisableTargets(target - 1);  // lower bits are better
  }
  throw InputError(
      fmt::format("--simd: this machine cannot run '{}': use auto, {}", name, fmt::join(simd_targets(), ", ")));
}

std::string chosen_simd_target() {
  runnable_targets();
  return name_of(hwy::SupportedAndGeneratedTargets().front());
}

}  // namespace fxsim
