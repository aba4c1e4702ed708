#include <vector>

#include "sidelight/core/buffer.hpp"
#include "sidelight/core/parallel.hpp"
#include "sidelight/nn/cpu/kernels/windows.hpp"
#include "sidelight/nn/cpu/stage.hpp"

namespace sidelight::nn::cpu {
namespace {

// The largest of each square, as a pool down the image and then one across it. Pixels that are left over are dropped,
// as an accelerator drops them.
class MaxPool2d final : public Stage {
 public:
  explicit MaxPool2d(const Setup& setup)
      : layer_(setup.layer),
        threads_(setup.threads_for_values()),
        row_(layer_.input.breadth * layer_.input.channels),
        down_{1, layer_.output.length * layer_.window, row_, layer_.window},
        across_{1, layer_.output.breadth * layer_.window, layer_.input.channels, layer_.window},
        halfway_(setup.max_rows * layer_.output.length * row_) {}

  void forward(const Flow& flow) override {
    parallel_shares(threads_, flow.rows, [&](Share rows) {
      for (std::size_t image = rows.first; image < rows.last; ++image) {
        window_maxima(down_, flow.in + image * layer_.input.size(), halfway(image));
        for (std::size_t y = 0; y < layer_.output.length; ++y) {
          window_maxima(across_, halfway(image) + y * row_, flow.out + out_row(image, y));
        }
      }
    });
  }

  void backward(const Flow& flow, const GradientSink& /*sink*/) override {
    parallel_shares(threads_, flow.rows, [&](Share rows) {
      std::vector<float> gradient(layer_.output.length * row_);
      for (std::size_t image = rows.first; image < rows.last; ++image) {
        for (std::size_t y = 0; y < layer_.output.length; ++y) {
          const std::size_t at = out_row(image, y);
          route_gradient(across_, halfway(image) + y * row_, flow.out + at, flow.out_gradient + at,
                         &gradient[y * row_]);
        }
        float* in_gradient = flow.in_gradient + image * layer_.input.size();
        route_gradient(down_, flow.in + image * layer_.input.size(), halfway(image), gradient.data(), in_gradient);
        std::fill(in_gradient + down_.length * row_, in_gradient + layer_.input.size(), 0.0F);
      }
    });
  }

 private:
  float* halfway(std::size_t image) const { return &halfway_[image * layer_.output.length * row_]; }
  std::size_t out_row(std::size_t image, std::size_t y) const {
    return image * layer_.output.size() + y * layer_.output.breadth * layer_.output.channels;
  }

  PlannedLayer layer_;
  int threads_;
  std::size_t row_;
  Windows down_;
  Windows across_;
  Buffer<float> halfway_;
};

}  // namespace

std::unique_ptr<Stage> make_max_pool_2d(const Setup& setup) { return std::make_unique<MaxPool2d>(setup); }

}  // namespace sidelight::nn::cpu
