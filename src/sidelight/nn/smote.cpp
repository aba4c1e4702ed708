#include "sidelight/nn/smote.hpp"

#include <algorithm>
#include <array>

#include "sidelight/core/parallel.hpp"
#include "sidelight/core/random.hpp"
#include "sidelight/numeric/matrix.hpp"

namespace sidelight::nn {
namespace {

constexpr std::size_t neighbours = 5;
using Nearest = std::array<std::uint32_t, neighbours>;

// Nearest first. Where there are too few others, the row itself fills the list.
Nearest nearest_to(std::uint32_t own, const float* products, const Eigen::VectorXf& half_squares) {
  Nearest nearest;
  nearest.fill(own);
  std::array<float, neighbours> distances;
  distances.fill(HUGE_VALF);
  for (std::uint32_t other = 0; other < half_squares.size(); ++other) {
    // Half the squared distance, less a constant.
    const float distance = half_squares[other] - products[other];
    if (distance >= distances.back() || other == own) continue;
    std::size_t place = neighbours - 1;
    for (; place > 0 && distance < distances[place - 1]; --place) {
      distances[place] = distances[place - 1];
      nearest[place] = nearest[place - 1];
    }
    distances[place] = distance;
    nearest[place] = other;
  }
  return nearest;
}

// Among the members of one class, for those that are wanted: a large class lends only some of its rows.
std::vector<Nearest> find_neighbours(const Inputs& inputs, std::span<const std::uint32_t> members,
                                     std::vector<std::uint32_t> wanted, const Runtime& runtime) {
  std::ranges::sort(wanted);
  wanted.erase(std::ranges::unique(wanted).begin(), wanted.end());
  Matrix all(members.size(), inputs.rows.width);
  Eigen::VectorXf half_squares(members.size());
  parallel_shares(runtime.threads, members.size(), [&](Share share) {
    gather(inputs, {members.subspan(share.first, share.size())}, false, all.row(share.first).data());
    half_squares.segment(share.first, share.size()) =
        all.middleRows(share.first, share.size()).rowwise().squaredNorm() / 2;
  });
  std::vector<Nearest> nearest(members.size());
  const std::size_t block_rows = std::clamp<std::size_t>(4'000'000 / members.size(), 64, 512);
  const std::size_t blocks = divide_up(wanted.size(), block_rows * runtime.threads) * runtime.threads;
  parallel_for(runtime.threads, std::min(blocks, wanted.size()), [&](std::size_t block) {
    runtime.throw_if_cancelled();
    const Share share = share_of(block, std::min(blocks, wanted.size()), wanted.size());
    const std::span own = std::span(wanted).subspan(share.first, share.size());
    const Matrix products = product(all(own, Eigen::placeholders::all), all, Transpose::second, 1);
    for (std::size_t i = 0; i < own.size(); ++i)
      nearest[own[i]] = nearest_to(own[i], products.row(i).data(), half_squares);
  });
  return nearest;
}

}  // namespace

ExampleList smote(const Inputs& inputs, std::span<const std::uint8_t> labels, std::uint64_t seed,
                  const Runtime& runtime) {
  ExampleList list{{}, {labels.begin(), labels.end()}, {}};
  std::array<std::vector<std::uint32_t>, 256> by_class;
  for (std::uint32_t row = 0; row < labels.size(); ++row) {
    by_class[labels[row]].push_back(row);
    list.rows.push_back(row);
    list.blends.push_back({row, 0});
  }
  const std::size_t largest = std::ranges::max_element(by_class, {}, std::ranges::size)->size();
  for (std::size_t label = 0; label < by_class.size(); ++label) {
    const std::vector<std::uint32_t>& members = by_class[label];
    if (members.empty() || members.size() == largest) continue;
    Random random(seed, Stream::smote, label);
    std::vector<std::uint32_t> bases(largest - members.size());
    std::ranges::generate(bases, [&] { return random.below(members.size()); });
    const std::vector<Nearest> nearest = find_neighbours(inputs, members, bases, runtime);
    for (const std::uint32_t base : bases) {
      const std::uint32_t partner = nearest[base][random.below(std::min(neighbours, members.size() - 1))];
      list.rows.push_back(members[base]);
      list.labels.push_back(label);
      list.blends.push_back({members[partner], static_cast<float>(random.uniform())});
    }
  }
  return list;
}

}  // namespace sidelight::nn
