#pragma once

#include <span>
#include <string_view>

namespace sidelight {

// The known word of which `word` is most likely a misspelling; empty if none is within two edits.
std::string_view closest_word(std::string_view word, std::span<const std::string_view> known);

}  // namespace sidelight
