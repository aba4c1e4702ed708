#include "sidelight/nn/cpu/layers/tiled_convolution.hpp"

#include <array>

#include "sidelight/core/parallel.hpp"
#include "sidelight/nn/cpu/kernels/product.hpp"

namespace sidelight::nn::cpu {
namespace {

constexpr std::size_t tile = 4;
constexpr std::size_t points = 2 * tile - 1;
// Small numbers keep the rounding small. The last point is infinity, where a polynomial's value is its top coefficient.
constexpr std::array<double, points - 1> finite_points{0, 1, -1, 2, -0.5, 0.5};

// [point][power]
constexpr auto powers = [] {
  std::array<float, points * tile> table{};
  for (std::size_t p = 0; p < finite_points.size(); ++p) {
    for (std::size_t n = 0; n < tile; ++n) {
      table[p * tile + n] = n == 0 ? 1 : table[p * tile + n - 1] * finite_points[p];
    }
  }
  table.back() = 1;
  return table;
}();

// [point][power]: the coefficients of Lagrange's polynomial for each point.
constexpr auto lagrange = [] {
  std::array<float, points * points> table{};
  for (std::size_t p = 0; p < points; ++p) {
    std::array<double, points> polynomial{1};
    for (std::size_t root = 0; root < finite_points.size(); ++root) {
      if (root == p) continue;
      const double scale = p < finite_points.size() ? 1 / (finite_points[p] - finite_points[root]) : 1;
      for (std::size_t n = points; n-- > 0;) {
        polynomial[n] = ((n > 0 ? polynomial[n - 1] : 0) - finite_points[root] * polynomial[n]) * scale;
      }
    }
    std::ranges::copy(polynomial, &table[p * points]);
  }
  return table;
}();

constexpr Strided evaluation{powers.data(), tile};
constexpr Strided interpolation{lagrange.data(), points};

// One tile of a sequence of `length` vectors, to or from its values at the points. The last tile may be short.
void evaluate(const float* sequence, std::size_t length, std::size_t width, std::size_t index, float* values) {
  multiply(Product{points, std::min(tile, length - index * tile), width, evaluation, sequence + index * tile * width,
                   values});
}

void gather(const float* values, std::size_t length, std::size_t width, std::size_t index, float* sequence) {
  multiply(Product{std::min(tile, length - index * tile), points, width, evaluation.transposed(), values,
                   sequence + index * tile * width});
}

}  // namespace

TiledConvolution::TiledConvolution(const Setup& setup)
    : layer_(setup.layer),
      threads_(setup.threads_for_products()),
      before_(layer_.padded_ends().front()),
      tap_tiles_(divide_up(layer_.window, tile)),
      out_tiles_(divide_up(layer_.output.length, tile)),
      in_tiles_(out_tiles_ + tap_tiles_ - 1),

      in_(setup.max_rows * in_tiles_ * points * layer_.input.channels),
      out_(setup.max_rows * out_tiles_ * points * layer_.width),
      weights_(tap_tiles_ * points * layer_.input.channels * layer_.width),
      gradient_(weights_.size()),
      padded_(threads_) {}

template <typename Task>
void TiledConvolution::each_product(std::size_t rows, Task task) const {
  const std::size_t channels = layer_.input.channels;
  for (std::size_t point = 0; point < points; ++point) {
    for (std::size_t taps = 0; taps < tap_tiles_; ++taps) {
      task((taps * rows * points + point) * channels, (taps * points + point) * channels * layer_.width,
           point * layer_.width);
    }
  }
}

void TiledConvolution::forward(std::size_t rows, const float* in, const float* weights, float* out) {
  const std::size_t channels = layer_.input.channels;
  const std::size_t filters = layer_.width;
  parallel_for(threads_, tap_tiles_, [&](std::size_t i) {
    evaluate(weights, layer_.window, channels * filters, i, &weights_[i * points * channels * filters]);
  });
  parallel_shares(threads_, rows, [&](Share share) {
    std::vector<float>& padded = padded_[share.index];
    padded.assign((in_tiles_ + 1) * tile * channels, 0);
    for (std::size_t row = share.first; row < share.last; ++row) {
      std::copy_n(in + row * layer_.input.size(), layer_.input.size(), &padded[before_ * channels]);
      for (std::size_t i = 0; i < in_tiles_; ++i) {
        multiply(Product{points, points, channels, interpolation, &padded[i * tile * channels],
                         &in_[(i * rows + row) * points * channels]});
      }
    }
  });
  each_product(rows, [&](std::size_t x, std::size_t w, std::size_t y) {
    const bool first_taps = x < points * channels;
    onednn().multiply('N', 'N', out_tiles_ * rows, filters, channels, &in_[x], points * channels, &weights_[w], filters,
                      first_taps ? 0 : 1, &out_[y], points * filters);
  });
  parallel_shares(threads_, out_tiles_ * rows, [&](Share share) {
    for (std::size_t i = share.first; i < share.last; ++i) {
      gather(&out_[i * points * filters], layer_.output.length, filters, i / rows,
             out + i % rows * layer_.output.size());
    }
  });
}

void TiledConvolution::weight_gradient(std::size_t rows, const float* /*in*/, const float* out_gradient,
                                       float* gradient) {
  const std::size_t channels = layer_.input.channels;
  const std::size_t filters = layer_.width;
  parallel_shares(threads_, out_tiles_ * rows, [&](Share share) {
    for (std::size_t i = share.first; i < share.last; ++i) {
      evaluate(out_gradient + i % rows * layer_.output.size(), layer_.output.length, filters, i / rows,
               &out_[i * points * filters]);
    }
  });
  each_product(rows, [&](std::size_t x, std::size_t w, std::size_t y) {
    onednn().multiply('T', 'N', channels, filters, out_tiles_ * rows, &in_[x], points * channels, &out_[y],
                      points * filters, 0, &gradient_[w], filters);
  });
  parallel_for(threads_, tap_tiles_, [&](std::size_t i) {
    gather(&gradient_[i * points * channels * filters], layer_.window, channels * filters, i, gradient);
  });
}

void TiledConvolution::input_gradient(std::size_t rows, const float* /*out_gradient*/, const float* /*weights*/,
                                      float* in_gradient) {
  const std::size_t channels = layer_.input.channels;
  const std::size_t filters = layer_.width;
  parallel_shares(threads_, in_tiles_ * rows * points * channels,
                  [&](Share part) { std::fill_n(&in_[part.first], part.size(), 0.0F); });
  each_product(rows, [&](std::size_t x, std::size_t w, std::size_t y) {
    onednn().multiply('N', 'T', out_tiles_ * rows, channels, filters, &out_[y], points * filters, &weights_[w], filters,
                      1, &in_[x], points * channels);
  });
  parallel_shares(threads_, rows, [&](Share share) {
    std::vector<float>& padded = padded_[share.index];
    for (std::size_t row = share.first; row < share.last; ++row) {
      std::ranges::fill(padded, 0.0F);
      for (std::size_t i = 0; i < in_tiles_; ++i) {
        float* sums = &padded[i * tile * channels];
        multiply(Product{points, points, channels, interpolation.transposed(),
                         &in_[(i * rows + row) * points * channels], sums, sums, channels});
      }
      std::copy_n(&padded[before_ * channels], layer_.input.size(), in_gradient + row * layer_.input.size());
    }
  });
}

}  // namespace sidelight::nn::cpu
