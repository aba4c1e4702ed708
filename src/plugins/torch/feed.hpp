#pragma once

#include <ATen/Functions.h>
#include <ATen/TensorOperators.h>

#include "sidelight/nn/inputs.hpp"

namespace sidelight::nn::torch {

// Without a copy. LibTorch has no tensors of constants, and these are only read.
template <typename T>
at::Tensor view_of(std::span<const T> values) {
  return at::from_blob(const_cast<T*>(values.data()), std::ssize(values), at::CppTypeToScalarType<T>::value);
}

// Traces on the device, in their stored type. The engines of one window share its copy.
class Feed {
 public:
  explicit Feed(at::Device device) : device_(device) {}

  // Returns whether any of its tensors now lies elsewhere.
  bool take(const Inputs& inputs) {
    const Rows& all = inputs.window != nullptr ? inputs.window->rows : inputs.rows;
    std::shared_ptr<void> unshared;
    std::shared_ptr<void>& copy = inputs.window != nullptr ? inputs.window->on_device : unshared;
    if (!copy) {
      const std::span bytes(reinterpret_cast<const std::uint8_t*>(all.data), all.count * all.row_bytes());
      copy = std::make_shared<at::Tensor>(view_of(bytes).view({static_cast<std::int64_t>(all.count), -1}).to(device_));
    }
    rows_ = std::static_pointer_cast<at::Tensor>(copy)->narrow(0, (inputs.rows.data - all.data) / all.row_bytes(),
                                                               inputs.rows.count);
    bool moved = std::exchange(address_, rows_.const_data_ptr()) != rows_.const_data_ptr();
    const at::ScalarType type = scalar_type(all.type);
    moved |= std::exchange(type_, type) != type;
    // A large offset is lost in doubles, where a float cannot hold the samples.
    const at::ScalarType real = size_of(all.type) <= 2 || type == at::kFloat ? at::kFloat : at::kDouble;
    if (!mean_.defined() || mean_.scalar_type() != real) {
      mean_ = at::empty(all.width, at::device(device_).dtype(real));
      scale_ = at::empty_like(mean_);
    }
    mean_.copy_(view_of(std::span(inputs.standardisation.mean())));
    scale_.copy_(view_of(std::span(inputs.standardisation.scale())));
    return moved;
  }

  // So that a stream's next window need not lie beside this one.
  void release() { rows_.reset(); }

  at::Tensor standardised(const at::Tensor& chosen) const { return standard(rows_.index_select(0, chosen)); }
  at::Tensor standardised(std::size_t first, std::size_t count) const {
    return standard(rows_.narrow(0, first, count));
  }

 private:
  static at::ScalarType scalar_type(NumberType type) {
    return visit_type(type, []<typename T>(T) {
      return at::CppTypeToScalarType<std::conditional_t<std::is_arithmetic_v<T>, T, at::Half>>::value;
    });
  }

  at::Tensor standard(const at::Tensor& bytes) const {
    return ((bytes.view(type_).to(mean_.scalar_type()) - mean_) * scale_).to(at::kFloat);
  }

  at::Device device_;
  // As bytes, since LibTorch cannot index every type.
  at::Tensor rows_;
  const void* address_ = nullptr;
  at::ScalarType type_ = at::ScalarType::Undefined;
  at::Tensor mean_;
  at::Tensor scale_;
};

}  // namespace sidelight::nn::torch
