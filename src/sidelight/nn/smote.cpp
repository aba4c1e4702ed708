#include "sidelight/nn/smote.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "sidelight/core/buffer.hpp"
#include "sidelight/core/parallel.hpp"
#include "sidelight/core/random.hpp"
#include "sidelight/nn/cpu/kernels/product.hpp"
#include "sidelight/numeric/matrix.hpp"

namespace sidelight::nn {
namespace {

constexpr std::size_t neighbours = 5;
// Rows are compared with a tile of others at a time, so that both stay in the cache.
constexpr std::size_t tile_rows = 64;
constexpr std::size_t block_rows = 96;

// The nearest so far, nearest first.
struct Nearest {
  std::array<std::uint32_t, neighbours> members{};
  std::array<float, neighbours> closeness{-HUGE_VALF, -HUGE_VALF, -HUGE_VALF, -HUGE_VALF, -HUGE_VALF};

  void offer(std::span<const float> offered, std::uint32_t first_member, std::uint32_t own) {
    if (Eigen::ArrayXf::Map(offered.data(), std::ssize(offered)).maxCoeff() <= closeness.back()) return;
    for (std::uint32_t i = 0; i < offered.size(); ++i) {
      if (offered[i] <= closeness.back() || first_member + i == own) continue;
      std::size_t place = neighbours - 1;
      for (; place > 0 && offered[i] > closeness[place - 1]; --place) {
        closeness[place] = closeness[place - 1];
        members[place] = members[place - 1];
      }
      closeness[place] = offered[i];
      members[place] = first_member + i;
    }
  }
};

// Among the members of one class, for those that are wanted: a large class lends only some of its rows. The closeness
// of b to a is a·b − b·b / 2, which is half their squared distance with the sign turned, plus a constant.
std::vector<Nearest> find_neighbours(const Inputs& inputs, std::span<const std::uint32_t> members,
                                     std::vector<std::uint32_t> wanted, const Runtime& runtime) {
  std::ranges::sort(wanted);
  wanted.erase(std::ranges::unique(wanted).begin(), wanted.end());
  const std::size_t width = inputs.rows.width;
  const std::size_t tiles = divide_up(members.size(), tile_rows);
  // Each is [sample][member], and ends with a row of the − b·b / 2.
  const Buffer<float> packed(tiles * (width + 1) * tile_rows);
  const auto tile_at = [&](std::size_t tile) {
    return Matrix::Map(&packed[tile * (width + 1) * tile_rows], width + 1, tile_rows);
  };
  const auto members_in = [&](std::size_t tile) { return std::min(tile_rows, members.size() - tile * tile_rows); };
  parallel_for(runtime.threads, tiles, [&](std::size_t tile) {
    Matrix own(members_in(tile), width);
    gather(inputs, {members.subspan(tile * tile_rows, own.rows())}, false, own.data());
    tile_at(tile).topLeftCorner(width, own.rows()) = own.transpose();
    tile_at(tile).row(width).head(own.rows()) = own.rowwise().squaredNorm() / -2;
  });
  std::vector<Nearest> nearest(members.size());
  parallel_for(runtime.threads, divide_up(wanted.size(), block_rows), [&](std::size_t block) {
    runtime.throw_if_cancelled();
    const std::span own =
        std::span(wanted).subspan(block * block_rows, std::min(block_rows, wanted.size() - block * block_rows));
    Matrix rows(own.size(), width);
    for (std::size_t i = 0; i < own.size(); ++i)
      gather(inputs, {members.subspan(own[i], 1)}, false, rows.row(i).data());
    Matrix closeness(own.size(), tile_rows);
    for (std::size_t tile = 0; tile < tiles; ++tile) {
      cpu::multiply(cpu::Product{own.size(),
                                 width,
                                 tile_rows,
                                 {rows.data(), width},
                                 tile_at(tile).data(),
                                 closeness.data(),
                                 tile_at(tile).row(width).data()});
      for (std::size_t i = 0; i < own.size(); ++i)
        nearest[own[i]].offer({closeness.row(i).data(), members_in(tile)}, tile * tile_rows, own[i]);
    }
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
      // A lone member is its own partner.
      const std::uint32_t partner = nearest[base].members[random.below(std::min(neighbours, members.size() - 1))];
      list.rows.push_back(members[base]);
      list.labels.push_back(label);
      list.blends.push_back({members[partner], static_cast<float>(random.uniform())});
    }
  }
  return list;
}

}  // namespace sidelight::nn
