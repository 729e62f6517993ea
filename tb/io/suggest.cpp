#include "tb/io/suggest.h"

#include <algorithm>
#include <numeric>

#include "tb/io/text.h"

namespace fxsim {
namespace {

std::string fold_spelling(std::string_view word) {
  std::string folded = lower_case(word);
  std::replace_if(
      folded.begin(), folded.end(), [](char c) { return c == '-' || c == ' '; }, '_');
  return folded;
}

// Insertions, deletions, substitutions and swaps of neighbours.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> before(b.size() + 1), last(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    before.swap(last);
    last.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], before[j - 2] + 1);
    }
  }
  return row[b.size()];
}

std::string_view last_part(std::string_view name) { return name.substr(name.rfind('.') + 1); }

size_t spelling_distance(std::string_view word, std::string_view name) {
  size_t distance = std::min(edit_distance(word, name), edit_distance(word, last_part(name)) + 1);
  const bool extends = std::min(word.size(), name.size()) >= 3 && (name.starts_with(word) || word.starts_with(name));
  if (extends || last_part(word) == last_part(name)) distance = std::min<size_t>(distance, 2);
  return distance;
}

}  // namespace

std::optional<std::string> nearest_name(std::string_view word, const std::vector<std::string>& candidates) {
  constexpr size_t kLongestWord = 200;
  const std::string folded = fold_spelling(word.substr(0, kLongestWord));
  std::optional<std::string> nearest;
  size_t to_beat = std::min(folded.size(), std::max<size_t>(2, folded.size() / 3) + 1);
  for (const std::string& candidate : candidates) {
    const size_t distance = spelling_distance(folded, fold_spelling(candidate));
    if (distance >= to_beat) continue;
    to_beat = distance;
    nearest = candidate;
  }
  return nearest;
}

std::string did_you_mean(std::string_view word, const std::vector<std::string>& candidates) {
  const auto nearest = nearest_name(word, candidates);
  return nearest ? " (did you mean " + in_quotes(*nearest) + "?)" : "";
}

}  // namespace fxsim
