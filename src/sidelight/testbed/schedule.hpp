#pragma once

#include <algorithm>

#include "sidelight/core/parallel.hpp"
#include "sidelight/testbed/integer_network.hpp"
#include "sidelight/testbed/multiplier_array.hpp"

// When the accelerator does what. Nothing here depends on data.
namespace sidelight::testbed {

inline constexpr std::size_t longest_stripe = 16;

// Output positions that share each load of weights, for one group of kernels.
struct Stripe {
  std::size_t first_kernel;
  std::size_t kernels;
  std::size_t first_position;
  std::size_t positions;
  // The clocks at which the array starts on it, and at which its sums start to leave through the activation unit.
  std::size_t start;
  std::size_t drain;
};

inline std::size_t blocks_of(const IntegerLayer& layer) { return divide_up(layer.input.channels, atom); }
inline std::size_t channels_in(const IntegerLayer& layer, std::size_t block) {
  return std::min(atom, layer.input.channels - block * atom);
}
inline std::size_t input_words(const IntegerLayer& layer) {
  return blocks_of(layer) * layer.input.length * layer.input.breadth;
}

// A convolution's weights wait in the buffer. A dense layer's arrive as they are needed, eight bytes a clock.
inline std::size_t sweep_clocks(const IntegerLayer& layer, const Stripe& stripe, std::size_t block) {
  if (layer.kind == IntegerLayer::Kind::convolution) return stripe.positions;
  return divide_up(stripe.kernels * channels_in(layer, block), atom);
}

// Calls task(stripe) in the accelerator's order, and returns the layer's clocks.
template <typename Task>
std::size_t each_stripe(const IntegerLayer& layer, Task task) {
  const std::size_t weights = layer.output.channels * layer.taps() * layer.input.channels;
  const std::size_t positions = layer.output.length * layer.output.breadth;
  std::size_t array_free =
      input_words(layer) + (layer.kind == IntegerLayer::Kind::dense ? 0 : divide_up(weights, atom));
  std::size_t drain_free = 0;
  for (std::size_t kernel = 0; kernel < layer.output.channels; kernel += atom) {
    for (std::size_t done = 0; done < positions;) {
      const std::size_t left = positions - done;
      const std::size_t length = left <= longest_stripe ? left : std::min(left / longest_stripe * atom, longest_stripe);
      Stripe stripe{kernel, std::min(atom, layer.output.channels - kernel), done, length, array_free, 0};
      for (std::size_t block = 0; block < blocks_of(layer); ++block) {
        array_free += layer.taps() * sweep_clocks(layer, stripe, block);
      }
      // The array goes on while one stripe drains, but waits if that has not finished when the next is ready.
      array_free = stripe.drain = std::max(array_free, drain_free);
      drain_free = stripe.drain + stripe.positions * stripe.kernels;
      task(stripe);
      done += length;
    }
  }
  return drain_free;
}

inline std::size_t count_clocks(const IntegerLayer& layer) {
  return layer.has_weights() ? each_stripe(layer, [](const Stripe&) {}) : layer.output.size() * layer.taps();
}

}  // namespace sidelight::testbed
