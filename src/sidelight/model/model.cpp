#include "sidelight/model/model.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace sidelight {

void keep_bytes(Model& model, std::span<const std::size_t> bytes, const std::string& name) {
  const auto byte_of = [](const Predictor& predictor) { return predictor.target.byte; };
  for (const std::size_t byte : bytes) {
    if (std::ranges::count(model.predictors, byte, byte_of) > 0) continue;
    throw Error(name, fmt::format("has no network for key byte {}; profile that byte, or leave out --byte", byte));
  }
  std::erase_if(model.predictors,
                [&](const Predictor& predictor) { return std::ranges::count(bytes, byte_of(predictor)) == 0; });
}

}  // namespace sidelight
