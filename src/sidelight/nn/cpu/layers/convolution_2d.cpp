#include <cstring>
#include <vector>

#include "sidelight/nn/cpu/kernels/activations.hpp"
#include "sidelight/nn/cpu/kernels/transpose.hpp"
#include "sidelight/nn/cpu/partial_sums.hpp"
#include "sidelight/nn/cpu/stage.hpp"

namespace sidelight::nn::cpu {
namespace {

// out[y][x][filter] = activation(bias[filter] + Σ in[y + row][x + column][channel] ×
// weights[row][column][channel][filter])
//
// The patches under the filter are copied into the rows of a matrix, a band of the image at a time.
class Convolution2d final : public Stage {
 public:
  explicit Convolution2d(const Setup& setup)
      : layer_(setup.layer),
        depth_(layer_.fan_in()),
        filters_(layer_.width),
        run_(layer_.window * layer_.input.channels),
        padded_row_((layer_.input.breadth + 2 * layer_.padding.value_or(0)) * layer_.input.channels),
        band_(std::max<std::size_t>(band_floats / (depth_ * layer_.output.breadth), 1)),
        threads_(setup.threads_for_products()),
        weights_(setup.parameters),
        transposed_(depth_ * filters_),
        sums_(threads_, layer_.parameters),
        scratch_(threads_) {
    for (Scratch& own : scratch_) {
      own.padded = Buffer<float>((layer_.input.length + 2 * layer_.padding.value_or(0)) * padded_row_ + short_run);
      own.patches = Buffer<float>(band_ * layer_.output.breadth * depth_ + short_run);
    }
  }

  void forward(const Flow& flow) override {
    parallel_shares(threads_, flow.rows, [&](Share rows) {
      const Scratch& own = scratch_[rows.index];
      for (std::size_t row = rows.first; row < rows.last; ++row) {
        float* out = flow.out + row * layer_.output.size();
        each_band_of_patches(flow.in + row * layer_.input.size(), own, [&](std::size_t at, std::size_t count) {
          multiply(Product{count,
                           depth_,
                           filters_,
                           {own.patches.data(), depth_},
                           weights_,
                           out + at * filters_,
                           weights_ + depth_ * filters_});
        });
        activate(layer_.activation, out, layer_.output.size(), out);
      }
    });
  }

  void backward(const Flow& flow, const GradientSink& sink) override {
    if (flow.in_gradient) transpose(weights_, depth_, filters_, transposed_.data());
    const std::span<const float> total = sums_.gather(flow.rows, [&](Share rows, float* sums) {
      const Scratch& own = scratch_[rows.index];
      for (std::size_t row = rows.first; row < rows.last; ++row) {
        float* gradient = flow.out_gradient + row * layer_.output.size();
        apply_slope(layer_.activation, flow.out + row * layer_.output.size(), gradient, layer_.output.size(), gradient);
        if (flow.in_gradient) find_input_gradient(gradient, own, flow.in_gradient + row * layer_.input.size());
        if (!sink) continue;
        each_band_of_patches(flow.in + row * layer_.input.size(), own, [&](std::size_t at, std::size_t count) {
          multiply(Product{depth_, count, filters_, Strided{own.patches.data(), depth_}.transposed(),
                           gradient + at * filters_, sums, sums, filters_});
          add_rows(gradient + at * filters_, count, filters_, sums + depth_ * filters_);
        });
      }
    });
    if (sink) sink(weights_, total, Role::other);
  }

 private:
  struct Scratch {
    Buffer<float> padded;
    Buffer<float> patches;
  };

  static constexpr std::size_t band_floats = 16'384;
  // A run this short is copied with what follows it, in one fixed move.
  static constexpr std::size_t short_run = 8;

  // Calls task(first position, positions) for each band of the output's rows.
  template <typename Task>
  void each_band(Task task) const {
    for (std::size_t y = 0; y < layer_.output.length; y += band_) {
      task(y * layer_.output.breadth, std::min(band_, layer_.output.length - y) * layer_.output.breadth);
    }
  }

  // Calls task(place in the padded image, place among the patches) for each row of each patch of a band.
  template <typename Task>
  void each_run(std::size_t first, std::size_t count, const Scratch& own, Task task) const {
    float* patch = own.patches.data();
    for (std::size_t y = first / layer_.output.breadth; y < (first + count) / layer_.output.breadth; ++y) {
      for (std::size_t x = 0; x < layer_.output.breadth; ++x) {
        float* corner = &own.padded[y * padded_row_ + x * layer_.input.channels];
        for (std::size_t row = 0; row < layer_.window; ++row, patch += run_) task(corner + row * padded_row_, patch);
      }
    }
  }

  // Calls task(place in the padded image, place in the image, floats) for each of the image's rows.
  template <typename Task>
  void each_image_row(const Scratch& own, Task task) const {
    const std::size_t floats = layer_.input.breadth * layer_.input.channels;
    for (std::size_t y = 0; y < layer_.input.length; ++y) {
      task(&own.padded[(y + layer_.padding.value_or(0)) * padded_row_ +
                       layer_.padding.value_or(0) * layer_.input.channels],
           y * floats, floats);
    }
  }

  template <typename Task>
  void each_band_of_patches(const float* image, const Scratch& own, Task task) const {
    if (layer_.padding.value_or(0) > 0) std::ranges::fill(own.padded.span(), 0.0F);
    each_image_row(own,
                   [&](float* padded, std::size_t at, std::size_t count) { std::copy_n(image + at, count, padded); });
    each_band([&](std::size_t first, std::size_t count) {
      if (run_ <= short_run) {
        each_run(first, count, own,
                 [](const float* from, float* to) { std::memcpy(to, from, short_run * sizeof(float)); });
      } else {
        each_run(first, count, own, [&](const float* from, float* to) { std::copy_n(from, run_, to); });
      }
      task(first, count);
    });
  }

  void find_input_gradient(const float* gradient, const Scratch& own, float* image) const {
    std::ranges::fill(own.padded.span(), 0.0F);
    each_band([&](std::size_t first, std::size_t count) {
      multiply(Product{
          count, filters_, depth_, {gradient + first * filters_, filters_}, transposed_.data(), own.patches.data()});
      each_run(first, count, own, [run = run_](float* __restrict sums, const float* __restrict patch) {
        for (std::size_t i = 0; i < run; ++i) sums[i] += patch[i];
      });
    });
    each_image_row(
        own, [&](const float* padded, std::size_t at, std::size_t count) { std::copy_n(padded, count, image + at); });
  }

  PlannedLayer layer_;
  std::size_t depth_;
  std::size_t filters_;
  std::size_t run_;
  std::size_t padded_row_;
  std::size_t band_;
  int threads_;
  float* weights_;
  Buffer<float> transposed_;
  PartialSums sums_;
  std::vector<Scratch> scratch_;
};

}  // namespace

std::unique_ptr<Stage> make_convolution_2d(const Setup& setup) { return std::make_unique<Convolution2d>(setup); }

}  // namespace sidelight::nn::cpu
