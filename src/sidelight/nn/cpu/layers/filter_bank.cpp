#include "sidelight/nn/cpu/layers/filter_bank.hpp"

#include <algorithm>
#include <array>

#include "sidelight/nn/cpu/kernels/product.hpp"

namespace sidelight::nn::cpu {
namespace {

constexpr std::size_t widest_vector = 16;

}  // namespace

FilterBank::FilterBank(std::size_t taps, std::size_t channels, std::size_t filters, std::size_t stride)
    : fan_in_(taps * channels),
      filters_(filters),
      step_(stride * channels),
      copies_(stride <= taps ? std::max<std::size_t>(widest_vector / filters, 1) : 1),
      depth_(fan_in_ + (copies_ - 1) * step_),
      columns_(copies_ * filters),
      packed_((depth_ + 1) * columns_) {}

template <typename Task>
void FilterBank::each_copy(Task task) const {
  for (std::size_t copy = 0; copy < copies_; ++copy) {
    for (std::size_t i = 0; i < fan_in_; ++i) task(i * filters_, (copy * step_ + i) * columns_ + copy * filters_);
    task(fan_in_ * filters_, depth_ * columns_ + copy * filters_);
  }
}

void FilterBank::pack(const float* parameters) {
  each_copy(
      [&](std::size_t plain, std::size_t packed) { std::copy_n(parameters + plain, filters_, &packed_[packed]); });
}

void FilterBank::apply(const float* padded, std::size_t positions, float* out) const {
  const std::size_t rows = positions / copies_;
  const std::size_t row_step = copies_ * step_;
  const float* bias = &packed_[depth_ * columns_];
  multiply(Product{rows, depth_, columns_, {padded, row_step}, packed_.data(), out, bias});
  if (positions % copies_ == 0) return;
  std::array<float, widest_vector> last{};
  multiply(Product{1, depth_, columns_, {padded + rows * row_step, row_step}, packed_.data(), last.data(), bias});
  std::copy_n(last.begin(), positions % copies_ * filters_, out + rows * columns_);
}

void FilterBank::add_gradient(const float* padded, const float* out_gradient, std::size_t positions,
                              float* sums) const {
  const std::size_t row_step = copies_ * step_;
  const auto add = [&](std::size_t first, std::size_t rows, const float* gradient) {
    multiply(Product{depth_, rows, columns_, Strided{padded + first * row_step, row_step}.transposed(), gradient, sums,
                     sums, columns_});
    add_rows(gradient, rows, columns_, sums + depth_ * columns_);
  };
  const std::size_t rows = positions / copies_;
  add(0, rows, out_gradient);
  if (positions % copies_ == 0) return;
  std::array<float, widest_vector> last{};
  std::copy_n(out_gradient + rows * columns_, positions % copies_ * filters_, last.begin());
  add(rows, 1, last.data());
}

void FilterBank::unpack(const float* sums, std::span<float> gradient) const {
  std::ranges::fill(gradient, 0.0F);
  each_copy([&](std::size_t plain, std::size_t packed) {
    for (std::size_t i = 0; i < filters_; ++i) gradient[plain + i] += sums[packed + i];
  });
}

}  // namespace sidelight::nn::cpu
