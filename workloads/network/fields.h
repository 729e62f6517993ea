// Kinds of value that both a workload and its layers have.
#pragma once

#include "tb/config/field.h"
#include "workloads/network/workload.h"

namespace fxsim {

// [channels, height, width], [height, width] or a flat vector's length.
Field shape_field(std::string_view key, MapShape& member);

// formats.weights and so on, of Formats or FormatOverrides.
template <class FormatSet>
Fields format_fields(FormatSet& formats) {
  return {field("formats.weights", formats.weights), field("formats.activations", formats.activations),
          field("formats.logits", formats.logits), field("formats.errors", formats.errors),
          field("formats.gradients", formats.gradients)};
}

Node integer_list(const std::vector<int>& values);
Fields operator+(Fields first, const Fields& second);

}  // namespace fxsim
