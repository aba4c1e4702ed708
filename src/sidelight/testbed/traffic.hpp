#pragma once

#include "sidelight/testbed/queries.hpp"

namespace sidelight::testbed {

// Queries as a victim in service meets them, all made from test images.
struct Traffic {
  // Of the benign ones, the share that come in bursts of 5 to 50. A burst repeats one query, disturbs one image again
  // and again, or disturbs different images in one way.
  double bursts = 1.0 / 3;
  // Null for none.
  const Method* attack = nullptr;
  double attack_share = 0.1;
  // The queries before the attack begins.
  std::size_t attack_after = 0;
};

// Queries `first` to `first + count`. Benign ones take their methods from `round`.
std::vector<Query> send_traffic(const Senders& senders, std::span<const Method* const> round, const Traffic& traffic,
                                std::size_t first, std::size_t count, std::uint64_t seed);

// Throws UsageError unless an attack has this name.
const Method& attack_named(std::string_view name);

}  // namespace sidelight::testbed
