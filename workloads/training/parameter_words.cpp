#include "workloads/training/parameter_words.h"

#include <algorithm>
#include <bit>

#include "tb/io/sha256.h"

namespace fxsim {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class To, class From, class Fixed>
Parameters<To> recode(const Parameters<From>& from, const Workload& workload, int epoch, const Fixed& fixed) {
  Parameters<To> to(from.size());
  for (size_t index = 0; index < from.size(); ++index) {
    const Format format = formats_at(workload, epoch, index).weights;
    const auto recode_all = [&](const std::vector<From>& values) {
      std::vector<To> recoded(values.size());
      std::ranges::transform(values, recoded.begin(), [&](From value) {
        return workload.numbers == NumberSystem::kFixed ? fixed(format, value) : std::bit_cast<To>(value);
      });
      return recoded;
    };
    to[index] = {recode_all(from[index].weights), recode_all(from[index].bias)};
  }
  return to;
}

}  // namespace

Parameters<int32_t> to_words(const Parameters<float>& reals, const Workload& workload, int epoch) {
  return recode<int32_t>(reals, workload, epoch, [](Format format, float value) { return format.word_of(value); });
}

Parameters<float> to_reals(const Parameters<int32_t>& words, const Workload& workload, int epoch) {
  return recode<float>(words, workload, epoch,
                       [](Format format, int32_t word) { return static_cast<float>(format.value_of(word)); });
}

std::string parameters_sha256(const Parameters<int32_t>& words) {
  Sha256 hash;
  for (const LayerParameters<int32_t>& layer : words) {
    hash.update(std::as_bytes(std::span(layer.weights)));
    hash.update(std::as_bytes(std::span(layer.bias)));
  }
  return hash.hex();
}

}  // namespace fxsim
