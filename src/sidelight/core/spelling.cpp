#include "sidelight/core/spelling.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "sidelight/core/names.hpp"

namespace sidelight {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      diagonal =
          std::exchange(row[i], std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter == to[i - 1] ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace

std::string_view closest_word(std::string_view word, std::span<const std::string_view> known) {
  const auto distance = [lower = lower_case(word)](std::string_view other) {
    return edit_distance(lower, lower_case(other));
  };
  const auto closest = std::ranges::min_element(known, {}, distance);
  return closest != known.end() && distance(*closest) <= 2 ? *closest : "";
}

}  // namespace sidelight
