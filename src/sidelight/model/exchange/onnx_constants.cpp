#include "sidelight/model/exchange/onnx_constants.hpp"

#include <set>

#include "sidelight/model/exchange/arrangement.hpp"

namespace sidelight::exchange {
namespace {

Constant list_of(const Sizes& wholes) { return {{std::ssize(wholes)}, {}, wholes}; }

const Constant* input_of(const Node& node, const Graph& graph, std::size_t index) {
  const auto found = index < node.inputs.size() ? graph.constants.find(node.inputs[index]) : graph.constants.end();
  return found == graph.constants.end() ? nullptr : &found->second;
}

std::optional<Sizes> with_target(Sizes target, const Sizes& sizes, std::int64_t batch) {
  for (std::size_t i = 0; i < std::min(target.size(), sizes.size()); ++i) {
    if (target[i] == 0) target[i] = sizes[i];
  }
  // A fixed batch is written into the targets, at the place that it has now.
  const std::size_t place = std::ranges::find(sizes, 1) - sizes.begin();
  if (batch > 1 && place < target.size() && target[place] == batch) target[place] = 1;
  if (const auto free = std::ranges::find(target, -1); free != target.end()) {
    *free = 1;
    *free = count_of(sizes) / std::max<std::int64_t>(count_of(target), 1);
  }
  return count_of(target) == count_of(sizes) ? std::optional(target) : std::nullopt;
}

std::optional<Constant> fold_arithmetic(const std::string& kind, std::int64_t one, std::int64_t other) {
  if (std::abs(1.0 * one) >= 1e9 || std::abs(1.0 * other) >= 1e9) return std::nullopt;
  if (kind == "Add") return list_of({one + other});
  if (kind == "Sub") return list_of({one - other});
  if (kind == "Mul") return list_of({one * other});
  if (kind == "Div" && other > 0) return list_of({one / other});
  if (kind == "Mod" && other > 0) return list_of({(one % other + other) % other});
  return std::nullopt;
}

std::optional<Constant> fold_sizes(const Node& node, const Graph& graph, const Sizes& sizes) {
  const std::int64_t count = std::ssize(sizes);
  const auto second = [&](std::size_t index) {
    const Constant* own = input_of(node, graph, index);
    return own != nullptr && own->wholes.size() == 1 ? std::optional(own->wholes.front()) : std::nullopt;
  };
  const auto from_front = [&](std::int64_t at) { return std::clamp<std::int64_t>(at < 0 ? at + count : at, 0, count); };
  const std::optional<std::int64_t> number = second(1);
  if (node.kind == "Concat") {
    Sizes all;
    for (std::size_t i = 0; i < node.inputs.size(); ++i)
      std::ranges::copy(input_of(node, graph, i)->wholes, std::back_inserter(all));
    return list_of(all);
  }
  if (!number) return std::nullopt;
  if (node.kind == "Gather" && from_front(*number) < count) return list_of({sizes[from_front(*number)]});
  if (count == 1 && node.kind != "Slice") return fold_arithmetic(node.kind, sizes.front(), *number);
  if (const std::optional<std::int64_t> end = second(2); node.kind == "Slice" && end && second(4).value_or(1) == 1)
    return list_of(
        {sizes.begin() + from_front(*number), sizes.begin() + std::max(from_front(*number), from_front(*end))});
  return std::nullopt;
}

}  // namespace

Sizes axes_of(const Node& node, const Graph& graph, std::int64_t rank) {
  const Constant* given = input_of(node, graph, 1);
  Sizes axes = given != nullptr ? given->wholes : node.get("axes", Sizes{});
  for (std::int64_t& axis : axes) axis += axis < 0 ? rank + (node.kind == "Unsqueeze" ? std::ssize(axes) : 0) : 0;
  std::ranges::sort(axes);
  return axes;
}

std::optional<Sizes> permutation_of(const Node& node, std::size_t rank) {
  Sizes reversed(rank);
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  const Sizes axes = node.get("perm", reversed);
  return std::ranges::is_permutation(axes, reversed) ? std::optional(axes) : std::nullopt;
}

std::optional<Sizes> reshaped(const Node& node, const Graph& graph, Sizes sizes) {
  const std::int64_t rank = std::ssize(sizes);
  if (node.kind == "Reshape") {
    const Constant* target = input_of(node, graph, 1);
    return target != nullptr ? with_target(target->wholes, sizes, graph.inputs.front().sizes.front()) : std::nullopt;
  }
  if (node.kind == "Flatten") {
    const auto axis = node.get<std::int64_t>("axis", 1);
    const auto cut = sizes.begin() + std::clamp<std::int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
    return Sizes{count_of({sizes.begin(), cut}), count_of({cut, sizes.end()})};
  }
  const Sizes axes = axes_of(node, graph, rank);
  // Without axes, the batch would go only where it is one.
  if (axes.empty() && rank > 0) sizes.erase(std::remove(sizes.begin() + 1, sizes.end(), 1), sizes.end());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const bool adds = node.kind == "Unsqueeze";
    const std::int64_t axis = adds ? axes[i] : axes[axes.size() - 1 - i];
    if (axis < 0 || axis > std::ssize(sizes) - (adds ? 0 : 1) || (!adds && sizes[axis] != 1)) return std::nullopt;
    adds ? sizes.insert(sizes.begin() + axis, 1) : sizes.erase(sizes.begin() + axis);
  }
  return sizes;
}

std::optional<Constant> fold_constants(const Node& node, const Graph& graph) {
  if (node.kind == "Constant") {
    if (node.attributes.contains("value_ints")) return list_of(node.get("value_ints", Sizes{}));
    if (node.attributes.contains("value_int")) return Constant{{}, {}, {node.get<std::int64_t>("value_int", 0)}};
    return node.get("value", Constant{{}, {node.get("value_float", 0.0F)}});
  }
  const Constant* first = input_of(node, graph, 0);
  if (first == nullptr) return std::nullopt;
  Constant own = *first;
  if (node.kind == "Identity" || node.kind == "Cast") return own;
  // A value that fills a whole tensor stands for it.
  if (node.kind == "ConstantOfShape") return Constant{{}, node.get("value", Constant{{}, {0}}).reals};
  const bool zeros = !own.reals.empty() && std::ranges::count(own.reals, 0) == std::ssize(own.reals);
  if (zeros && (node.kind == "Expand" || node.kind == "Slice")) return Constant{{}, {0}};
  if (std::set<std::string>{"Reshape", "Flatten", "Squeeze", "Unsqueeze"}.contains(node.kind)) {
    const std::optional<Sizes> sizes = reshaped(node, graph, own.sizes);
    return sizes || own.reals.empty() ? std::optional(Constant{sizes.value_or(own.sizes), own.reals, own.wholes})
                                      : std::nullopt;
  }
  if (const std::optional<Sizes> axes = permutation_of(node, own.sizes.size());
      node.kind == "Transpose" && axes && !own.reals.empty()) {
    const Arrangement turned = Arrangement(own.sizes).permuted(*axes);
    std::ranges::transform(turned.places, own.reals.begin(), [&](std::uint32_t place) { return first->reals[place]; });
    own.sizes = turned.sizes;
    return own;
  }
  return own.reals.empty() ? fold_sizes(node, graph, own.wholes) : std::nullopt;
}

}  // namespace sidelight::exchange
