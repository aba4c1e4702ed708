#pragma once

#include <vector>

#include "sidelight/core/buffer.hpp"
#include "sidelight/nn/cpu/layers/convolution.hpp"
#include "sidelight/numeric/onednn.hpp"

namespace sidelight::nn::cpu {

// The passes for a stride of 1, in about half the multiplications (Toom and Cook; Winograd's F(4, 4)).
//
// Four outputs of a filter of four taps are part of a product of polynomials, which seven values fix where sixteen
// multiplications would be needed. The trace and the filter are both cut into fours and evaluated at seven points. At
// each point, what remains is a convolution over tiles with a quarter of the taps and of the length.
class TiledConvolution final : public BatchConvolution {
 public:
  explicit TiledConvolution(const Setup& setup);

  void forward(std::size_t rows, const float* in, const float* weights, float* out) override;
  // These use what forward() kept, and are its transposes.
  void weight_gradient(std::size_t rows, const float* in, const float* out_gradient, float* gradient) override;
  void input_gradient(std::size_t rows, const float* out_gradient, const float* weights, float* in_gradient) override;

 private:
  // Calls task(values of the input, of the weights and of the output), as offsets, for each point and tile of taps.
  template <typename Task>
  void each_product(std::size_t rows, Task task) const;

  PlannedLayer layer_;
  int threads_;
  std::size_t before_;
  std::size_t tap_tiles_;
  std::size_t out_tiles_;
  std::size_t in_tiles_;

  // At the seven points: [tile][row][point][channel] and [tile][point][channel][filter]. With tiles outermost, each
  // tile of taps meets the whole batch in one matrix product.
  Buffer<float> in_;
  Buffer<float> out_;
  Buffer<float> weights_;
  Buffer<float> gradient_;
  // One trace for each thread.
  std::vector<std::vector<float>> padded_;
};

}  // namespace sidelight::nn::cpu
