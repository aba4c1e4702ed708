#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "sidelight/model/exchange/onnx_graph.hpp"

namespace sidelight::exchange {

inline std::int64_t count_of(const Sizes& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), std::int64_t{1}, [](std::int64_t count, std::int64_t size) {
    return count < 0 || size < 0 || 1.0 * count * size > 1e12 ? -1 : count * size;
  });
}

// How an ONNX tensor, for a batch of one, holds a layer's values. Exporters wrap layers in transposes and reshapes of
// every kind, and following each value through them leaves nothing to recognise.
struct Arrangement {
  Sizes sizes;
  // For each of the tensor's values, its place among ours.
  std::vector<std::uint32_t> places;

  explicit Arrangement(Sizes in_order) : sizes(std::move(in_order)), places(count_of(sizes)) {
    std::iota(places.begin(), places.end(), 0);
  }

  bool is_in_order() const { return std::ranges::is_sorted(places); }

  // For each value of the tensor, Σ its index along an axis × that axis's step.
  template <typename Visit>
  void walk(const Sizes& steps, Visit visit) const {
    Sizes index(sizes.size());
    std::int64_t at = 0;
    for (std::size_t i = 0; i < places.size(); ++i) {
      visit(i, at);
      for (std::size_t axis = sizes.size(); axis-- > 0;) {
        at += steps[axis];
        if (++index[axis] < sizes[axis]) break;
        at -= steps[axis] * std::exchange(index[axis], 0);
      }
    }
  }

  // `axes` must be a permutation.
  Arrangement permuted(const Sizes& axes) const {
    Arrangement turned = *this;
    Sizes steps;
    for (std::size_t i = 0; i < axes.size(); ++i) {
      turned.sizes[i] = sizes[axes[i]];
      steps.push_back(count_of({sizes.begin() + axes[i] + 1, sizes.end()}));
    }
    turned.walk(steps, [&](std::size_t i, std::int64_t at) { turned.places[i] = places[at]; });
    return turned;
  }

  // Moves one axis to another place.
  Arrangement moved(std::size_t from, std::size_t to) const {
    Sizes axes(sizes.size());
    std::iota(axes.begin(), axes.end(), 0);
    axes.erase(axes.begin() + from);
    axes.insert(axes.begin() + to, from);
    return permuted(axes);
  }

  // A constant's value for each of ours. Absent unless it broadcasts to the tensor.
  std::optional<std::vector<double>> spread(const Constant& constant) const {
    if (constant.sizes.size() > sizes.size() || constant.reals.empty()) return std::nullopt;
    Sizes steps(sizes.size());
    for (std::int64_t back = 1, step = 1; back <= std::ssize(constant.sizes); ++back) {
      const std::int64_t size = constant.sizes.end()[-back];
      if (size != 1 && size != sizes.end()[-back]) return std::nullopt;
      steps.end()[-back] = size == 1 ? 0 : std::exchange(step, step * size);
    }
    std::vector<double> values(places.size());
    walk(steps, [&](std::size_t i, std::int64_t at) { values[places[i]] = constant.reals[at]; });
    return values;
  }
};

}  // namespace sidelight::exchange
