#include "sidelight/testbed/traffic.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iterator>

namespace sidelight::testbed {
namespace {

constexpr std::size_t shortest_burst = 5;
constexpr std::size_t longest_burst = 50;

enum class Burst { repeat, one_image, one_method };

struct Order {
  const Method* method;
  std::size_t turn;
  // An earlier query, of which this is a copy.
  std::optional<std::size_t> copy_of{};
};

std::vector<Order> draw_orders(std::span<const Method* const> benign, const Traffic& traffic, std::size_t first,
                               std::size_t count, Random& random) {
  const double mean_burst = (shortest_burst + longest_burst) / 2.0;
  const double burst_chance = traffic.bursts / (traffic.bursts + mean_burst * (1 - traffic.bursts));
  const auto any_turn = [&] { return random.below(UINT32_MAX); };
  std::vector<Order> orders;
  std::size_t leader = 0;
  std::size_t left = 0;
  Burst burst{};
  while (orders.size() < count) {
    if (traffic.attack != nullptr && first + orders.size() >= traffic.attack_after &&
        random.uniform() < traffic.attack_share) {
      orders.push_back({traffic.attack, any_turn()});
    } else if (left > 0) {
      --left;
      orders.push_back({orders[leader].method, burst == Burst::one_method ? any_turn() : orders[leader].turn,
                        burst == Burst::repeat ? std::optional(leader) : std::nullopt});
    } else {
      leader = orders.size();
      orders.push_back({benign[random.below(benign.size())], any_turn()});
      if (random.uniform() < burst_chance) left = shortest_burst - 1 + random.below(longest_burst - shortest_burst + 1);
      burst = static_cast<Burst>(random.below(3));
    }
  }
  return orders;
}

}  // namespace

std::vector<Query> send_traffic(const Senders& senders, std::span<const Method* const> round, const Traffic& traffic,
                                std::size_t first, std::size_t count, std::uint64_t seed) {
  std::vector<const Method*> benign;
  std::ranges::copy_if(round, std::back_inserter(benign),
                       [](const Method* method) { return method->threat == guard::Threat::benign; });
  Random random(seed, Stream::traffic, first);
  const std::vector<Order> orders = draw_orders(benign, traffic, first, count, random);
  std::vector<Query> queries(count);
  for (const Method& method : methods) {
    std::vector<std::size_t> places;
    std::vector<std::size_t> turns;
    for (std::size_t i = 0; i < count; ++i) {
      if (orders[i].method != &method || orders[i].copy_of) continue;
      places.push_back(i);
      turns.push_back(orders[i].turn);
    }
    if (places.empty()) continue;
    for (std::size_t i = 0; Query& query : senders.make(method, turns, true, random))
      queries[places[i++]] = std::move(query);
  }
  for (std::size_t i = 0; i < count; ++i) {
    if (const std::optional<std::size_t> original = orders[i].copy_of) queries[i] = queries[*original];
  }
  return queries;
}

const Method& attack_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Method& method : methods) {
    if (method.threat == guard::Threat::benign) continue;
    if (method.name == lower_case(name)) return method;
    names.push_back(method.name);
  }
  throw UsageError(fmt::format("unknown attack '{}'; choose from {}", name, fmt::join(names, ", ")));
}

}  // namespace sidelight::testbed
