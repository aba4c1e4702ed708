#include "sidelight/testbed/accelerator.hpp"

#include <bit>
#include <utility>

#include "sidelight/testbed/schedule.hpp"

namespace sidelight::testbed {
namespace {

// One layer on its way through the accelerator. Registers start each layer at zero.
class LayerRun {
 public:
  LayerRun(const IntegerLayer& layer, const Activations& input, Activity& activity)
      : layer_(layer),
        breadth_(layer.input.breadth + 2 * layer.padding),
        plane_((layer.input.length + 2 * layer.padding) * breadth_),
        buffer_(blocks_of(layer) * plane_),
        output_{Activations(layer.output.size())} {
    const std::size_t start = activity.clocks();
    const std::size_t end = start + count_clocks(layer);
    for (std::size_t unit = 0; unit < unit_count; ++unit) {
      activity.toggles.at(unit).resize(end);
      toggles_.at(unit) = &activity.toggles.at(unit)[start];
    }
    each_input_word([&](Word& word, std::size_t block, std::size_t position) {
      std::copy_n(&input[position * layer.input.channels + block * atom], channels_in(layer, block), word.begin());
    });
  }

  LayerOutput run() {
    if (!layer_.has_weights()) {
      pool();
      return std::move(output_);
    }
    std::size_t clock = 0;
    each_input_word([&](const Word& word, std::size_t, std::size_t) { transfer(read_port_, word, clock++); });
    if (layer_.kind == IntegerLayer::Kind::convolution) fetch(layer_.weights, clock);
    each_stripe(layer_, [&](const Stripe& stripe) {
      std::array<Sums, longest_stripe> sums{};
      multiply(stripe, sums.data());
      drain(stripe, sums.data());
    });
    return std::move(output_);
  }

 private:
  template <typename Task>
  void each_input_word(Task task) {
    for (std::size_t block = 0; block < blocks_of(layer_); ++block) {
      for (std::size_t y = 0; y < layer_.input.length; ++y) {
        Word* row = &buffer_[block * plane_ + (y + layer_.padding) * breadth_ + layer_.padding];
        for (std::size_t x = 0; x < layer_.input.breadth; ++x) task(row[x], block, y * layer_.input.breadth + x);
      }
    }
  }

  template <typename Value>
  void latch(Unit unit, Value& held, Value next, std::size_t clock) {
    toggles_[unit][clock] += std::popcount(static_cast<std::make_unsigned_t<Value>>(std::exchange(held, next) ^ next));
  }

  void transfer(std::uint64_t& port, const Word& word, std::size_t clock) {
    latch(memory_port, port, std::bit_cast<std::uint64_t>(word), clock);
  }

  void fetch(std::span<const std::int8_t> bytes, std::size_t clock) {
    Word word{};
    for (; bytes.size() >= atom; bytes = bytes.subspan(atom)) {
      std::copy_n(bytes.begin(), atom, word.begin());
      transfer(read_port_, word, clock++);
    }
    if (bytes.empty()) return;
    std::fill(std::ranges::copy(bytes, word.begin()).out, word.end(), 0);
    transfer(read_port_, word, clock);
  }

  // One group's weights as [block][tap][channel][kernel].
  void arrange_weights(const Stripe& stripe) {
    const std::size_t taps = layer_.taps();
    const std::size_t channels = layer_.input.channels;
    group_.assign(blocks_of(layer_) * taps * atom * atom, 0);
    const std::int8_t* weight = &layer_.weights[stripe.first_kernel * taps * channels];
    for (std::size_t kernel = 0; kernel < stripe.kernels; ++kernel) {
      for (std::size_t c = 0; c < channels; ++c) {
        std::int8_t* place = &group_[(c / atom * taps * atom + c % atom) * atom + kernel];
        for (std::size_t tap = 0; tap < taps; ++tap)
          place[tap * atom * atom] = weight[(kernel * taps + tap) * channels + c];
      }
    }
  }

  // A dense layer's weights for one sweep cross the port kernel by kernel.
  void stream_weights(const Stripe& stripe, std::size_t block, std::size_t tap, std::size_t clock) {
    const std::size_t channels = channels_in(layer_, block);
    const std::int8_t* weights = &group_[(block * layer_.taps() + tap) * atom * atom];
    if (channels == 1) return fetch({weights, stripe.kernels}, clock);
    std::array<std::int8_t, atom * atom> bytes{};
    for (std::size_t c = 0; c < channels; ++c) {
      for (std::size_t kernel = 0; kernel < atom; ++kernel) bytes[kernel * channels + c] = weights[c * atom + kernel];
    }
    fetch(std::span(bytes).first(stripe.kernels * channels), clock);
  }

  void multiply(const Stripe& stripe, Sums* sums) {
    if (stripe.first_position == 0) arrange_weights(stripe);
    std::array<std::size_t, longest_stripe> corners{};
    for (std::size_t i = 0; i < stripe.positions; ++i) {
      const std::size_t position = stripe.first_position + i;
      corners[i] = position / layer_.output.breadth * breadth_ + position % layer_.output.breadth;
    }
    std::array<Word, longest_stripe> words{};
    std::size_t clock = stripe.start;
    for (std::size_t block = 0; block < blocks_of(layer_); ++block) {
      const std::size_t clocks = sweep_clocks(layer_, stripe, block);
      for (std::size_t tap = 0, row = 0, column = 0; tap < layer_.taps(); ++tap, clock += clocks) {
        const Word* first = &buffer_[block * plane_ + row * breadth_ + column];
        if (++column == layer_.window_columns) {
          column = 0;
          ++row;
        }
        for (std::size_t i = 0; i < stripe.positions; ++i) words[i] = first[corners[i]];
        if (layer_.kind == IntegerLayer::Kind::dense) stream_weights(stripe, block, tap, clock);
        const std::size_t at = clock + clocks - stripe.positions;
        run_sweep(array_, {&group_[(block * layer_.taps() + tap) * atom * atom], stripe.kernels,
                           std::span(words).first(stripe.positions), sums, toggles_[multipliers] + at,
                           toggles_[accumulators] + at, layer_.input.channels == 1});
      }
    }
  }

  void store(const Word& word, std::size_t position, std::size_t first_channel, std::size_t channels,
             std::size_t clock) {
    std::copy_n(word.begin(), channels, &output_.values[position * layer_.output.channels + first_channel]);
    transfer(write_port_, word, clock);
  }

  void drain(const Stripe& stripe, const Sums* sums) {
    std::size_t clock = stripe.drain;
    for (std::size_t i = 0; i < stripe.positions; ++i) {
      Word word{};
      for (std::size_t kernel = 0; kernel < stripe.kernels; ++kernel, ++clock) {
        const std::int64_t value = std::int64_t{sums[i][kernel]} - layer_.offsets[stripe.first_kernel + kernel];
        output_.peak = std::max(output_.peak, layer_.relu ? value : std::abs(value));
        word[kernel] = layer_.requantise(value);
        latch(post_processor, arriving_sum_, sums[i][kernel], clock);
        latch(post_processor, result_, word[kernel], clock);
      }
      store(word, stripe.first_position + i, stripe.first_kernel, stripe.kernels, clock - 1);
    }
  }

  // A lone ReLU is a pool of one element that starts from zero.
  void pool() {
    std::size_t clock = 0;
    for (std::size_t block = 0; block < blocks_of(layer_); ++block) {
      const std::size_t channels = channels_in(layer_, block);
      for (std::size_t position = 0; position < layer_.output.length * layer_.output.breadth; ++position) {
        const Word* corner =
            &buffer_[block * plane_ + position / layer_.output.breadth * layer_.window_rows * breadth_ +
                     position % layer_.output.breadth * layer_.window_columns];
        Word largest{};
        std::fill_n(largest.begin(), channels, layer_.relu ? 0 : -128);
        for (std::size_t tap = 0; tap < layer_.taps(); ++tap) {
          const Word& word = corner[tap / layer_.window_columns * breadth_ + tap % layer_.window_columns];
          transfer(read_port_, word, clock);
          for (std::size_t c = 0; c < channels; ++c, ++clock) {
            largest[c] = std::max(largest[c], word[c]);
            latch(post_processor, arriving_value_, word[c], clock);
            latch(post_processor, result_, largest[c], clock);
          }
        }
        store(largest, position, block * atom, channels, clock - 1);
      }
    }
  }

  const IntegerLayer& layer_;
  std::size_t breadth_;
  std::size_t plane_;
  // The input with its padding, as [block][row][column].
  std::vector<Word> buffer_;
  std::vector<std::int8_t> group_;
  LayerOutput output_;
  std::array<std::uint16_t*, unit_count> toggles_{};

  MultiplierArray array_;
  std::uint64_t read_port_ = 0;
  std::uint64_t write_port_ = 0;
  std::int32_t arriving_sum_ = 0;
  std::int8_t arriving_value_ = 0;
  std::int8_t result_ = 0;
};

// Counting bits is a library call in the oldest x86-64, so the processor's own instruction is chosen at run time.
#if defined(__x86_64__) && !defined(__clang__)
[[gnu::target_clones("popcnt", "default"), gnu::flatten]]
#endif
LayerOutput run_whole(LayerRun& layer) {
  return layer.run();
}

}  // namespace

LayerOutput run_layer(const IntegerLayer& layer, const Activations& input, Activity& activity) {
  LayerRun run(layer, input, activity);
  return run_whole(run);
}

Activations run_network(const IntegerNetwork& network, Image image, Activity& activity) {
  for (std::vector<std::uint16_t>& toggles : activity.toggles) toggles.clear();
  Activations values(image.size());
  std::ranges::transform(image, values.begin(), quantise_pixel);
  for (const IntegerLayer& layer : network) values = run_layer(layer, values, activity).values;
  return values;
}

std::uint8_t class_of(const Activations& logits) { return std::ranges::max_element(logits) - logits.begin(); }

std::uint8_t classify(const IntegerNetwork& network, Image image) {
  Activity activity;
  return class_of(run_network(network, image, activity));
}

std::size_t count_clocks(const IntegerNetwork& network) {
  std::size_t clocks = 0;
  for (const IntegerLayer& layer : network) clocks += count_clocks(layer);
  return clocks;
}

}  // namespace sidelight::testbed
