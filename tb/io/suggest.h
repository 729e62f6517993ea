#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fxsim {

// The candidate that `word` most likely stands for, if any is close. Case and the choice of - or _ do not count. Of a
// dotted candidate the last part is enough, so "rows" finds "array.rows". Ties go to the earlier candidate.
std::optional<std::string> nearest_name(std::string_view word, const std::vector<std::string>& candidates);

// " (did you mean 'NAME'?)", or nothing.
std::string did_you_mean(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace fxsim
