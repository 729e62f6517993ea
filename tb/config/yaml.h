#pragma once

#include <cstddef>
#include <filesystem>
#include <string_view>

#include "tb/config/node.h"

namespace fxsim {

inline constexpr size_t kMaxYamlBytes = size_t{1} << 20;

// One document, with aliases and merges written out; null if there is none. JSON is YAML too. An empty `origin` means
// the command line. Throws InputError.
Node parse_yaml(std::string_view text, std::string_view origin);
Node read_yaml_file(const std::filesystem::path& path);

}  // namespace fxsim
