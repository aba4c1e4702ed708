#include "sidelight/nn/cpu/stage.hpp"

namespace sidelight::nn::cpu {
namespace {

// out = the first positions of in.
class Crop final : public Stage {
 public:
  explicit Crop(const Setup& setup) : size_(setup.layer.input.size()), kept_(setup.layer.output.size()) {}

  void forward(const Flow& flow) override {
    for (std::size_t row = 0; row < flow.rows; ++row) std::copy_n(flow.in + row * size_, kept_, flow.out + row * kept_);
  }

  void backward(const Flow& flow, const GradientSink& /*sink*/) override {
    for (std::size_t row = 0; row < flow.rows; ++row)
      std::fill_n(std::copy_n(flow.out_gradient + row * kept_, kept_, flow.in_gradient + row * size_), size_ - kept_,
                  0);
  }

 private:
  std::size_t size_;
  std::size_t kept_;
};

}  // namespace

std::unique_ptr<Stage> make_crop(const Setup& setup) { return std::make_unique<Crop>(setup); }

}  // namespace sidelight::nn::cpu
