// What board and workload files share: built-in names, `format_version`, `name` and `base`.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tb/config/settings.h"

namespace fxsim {

inline constexpr int kFileFormatVersion = 1;
inline constexpr int kMaxBases = 16;

struct Description {
  std::string name;
  Settings settings;  // its bases' first
};

// A kind of description.
struct Catalogue {
  std::string_view noun;                                        // for messages
  const std::map<std::string_view, std::string_view>& builtin;  // YAML by name

  std::vector<std::string> names() const;
};

// A built-in name beats a file of that name. A base that is a file is found from the folder of the file that names it.
Description load_description(const Catalogue& catalogue, std::string_view name_or_path);
// The same for a tree that has been read already.
Description describe(const Catalogue& catalogue, const Node& root);

// Throws InputError if a later release wrote the file.
void check_format_version(const Node& version);

}  // namespace fxsim
