#pragma once

#include <optional>
#include <vector>

#include "sidelight/leakage/target.hpp"
#include "sidelight/nn/training.hpp"
#include "sidelight/traces/transforms/transform.hpp"

namespace sidelight {

inline constexpr std::size_t max_effort = 16;

struct ProfileOptions {
  // Found from the profiling traces if absent.
  std::optional<Leakage> leakage{};
  std::vector<std::size_t> bytes{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  std::optional<nn::Network> network{};
  // At 0 the search tries only templates. Its seeds and its patience grow with this.
  std::size_t effort = 1;
  nn::TrainingOptions training{};
  // If the leakage is masked and the masks are known in profiling: the masks, and then the masked value.
  std::vector<Leakage> shares{};
  // Without any, the search cuts long traces to where they leak.
  Transforms transforms{};

  // The one network to train, in place of the search. A loss, balance or shift describes one, which is `ascad` unless
  // named.
  std::optional<nn::Network> lone_network() const {
    const bool described =
        training.loss != nn::Loss::cross_entropy || training.balance != nn::Balance::none || training.most_shift > 0;
    return described && !network ? nn::parse_network("ascad") : network;
  }
};

}  // namespace sidelight
