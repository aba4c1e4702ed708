#include "sidelight/core/parallel.hpp"
#include "sidelight/core/random.hpp"
#include "sidelight/nn/cpu/kernels/random_mask.hpp"
#include "sidelight/nn/cpu/stage.hpp"

namespace sidelight::nn::cpu {
namespace {

// In training, out = in / (1 − rate), or 0 with probability `rate`. Otherwise out = in.
class Dropout final : public Stage {
 public:
  explicit Dropout(const Setup& setup)
      : rate_(setup.layer.dropout_rate),
        size_(setup.layer.input.size()),
        seed_(setup.seed),
        threads_(setup.threads_for_values()) {}

  void forward(const Flow& flow) override { apply(flow, flow.in, flow.out); }
  void backward(const Flow& flow, const GradientSink& /*sink*/) override {
    apply(flow, flow.out_gradient, flow.in_gradient);
  }

 private:
  void apply(const Flow& flow, const float* from, float* to) const {
    const std::uint64_t batch_key = Random(seed_, Stream::dropout, flow.step)();
    parallel_shares(threads_, flow.rows, [&](Share rows) {
      for (std::size_t row = rows.first; row < rows.last; ++row) {
        const std::uint64_t key = Random(batch_key, Stream::dropout, row)();
        drop_at_random(from + row * size_, size_, flow.training ? rate_ : 0, key, to + row * size_);
      }
    });
  }

  double rate_;
  std::size_t size_;
  std::uint64_t seed_;
  int threads_;
};

}  // namespace

std::unique_ptr<Stage> make_dropout(const Setup& setup) { return std::make_unique<Dropout>(setup); }

}  // namespace sidelight::nn::cpu
