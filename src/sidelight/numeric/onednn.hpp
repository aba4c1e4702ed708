#pragma once

#include <memory>

#include "sidelight/numeric/instruction_set.hpp"

// What Sidelight asks of oneDNN. It is a plug-in, since loading it takes longer than many commands do.
namespace sidelight {

// In one dimension, with channels last, and weights as [tap][channel][filter].
struct ConvolutionSizes {
  std::size_t length, channels, filters, taps, stride;
  // Zeros at each end of the input.
  std::size_t before, after;
  std::size_t output_length;
};

// The three passes of a convolution over a whole batch, without a bias.
class BatchConvolution {
 public:
  BatchConvolution() = default;
  BatchConvolution(const BatchConvolution&) = delete;
  BatchConvolution& operator=(const BatchConvolution&) = delete;
  virtual ~BatchConvolution() = default;

  virtual void forward(std::size_t rows, const float* in, const float* weights, float* out) = 0;
  // These follow forward(), in this order.
  virtual void weight_gradient(std::size_t rows, const float* in, const float* out_gradient, float* gradient) = 0;
  virtual void input_gradient(std::size_t rows, const float* out_gradient, const float* weights,
                              float* in_gradient) = 0;
};

struct OneDnn {
  void (*limit)(InstructionSet widest);
  // c = op(a) × op(b) + kept × c, by rows, where 'T' transposes and 'N' does not. It uses OpenMP's number of threads.
  void (*multiply)(char op_a, char op_b, std::size_t rows, std::size_t columns, std::size_t depth, const float* a,
                   std::size_t a_stride, const float* b, std::size_t b_stride, float kept, float* c,
                   std::size_t c_stride);
  std::unique_ptr<BatchConvolution> (*make_convolution)(const ConvolutionSizes& sizes);
};

const OneDnn& onednn();

}  // namespace sidelight
