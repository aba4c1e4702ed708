#include "sidelight/core/parallel.hpp"
#include "sidelight/nn/cpu/kernels/windows.hpp"
#include "sidelight/nn/cpu/stage.hpp"

namespace sidelight::nn::cpu {
namespace {

// out[window][channel] = the mean or the largest of in[position][channel] over the window.
class Pool final : public Stage {
 public:
  explicit Pool(const Setup& setup) : layer_(setup.layer), threads_(setup.threads_for_values()) {}

  void forward(const Flow& flow) override {
    each_share(flow, [&](const Windows& windows, std::size_t in, std::size_t out) {
      if (layer_.kind == LayerKind::max_pool) return window_maxima(windows, flow.in + in, flow.out + out);
      window_means(windows, flow.in + in, flow.out + out);
    });
  }

  void backward(const Flow& flow, const GradientSink& /*sink*/) override {
    each_share(flow, [&](const Windows& windows, std::size_t in, std::size_t out) {
      if (layer_.kind == LayerKind::average_pool) {
        return spread_gradient(windows, flow.out_gradient + out, flow.in_gradient + in);
      }
      route_gradient(windows, flow.in + in, flow.out + out, flow.out_gradient + out, flow.in_gradient + in);
    });
  }

 private:
  template <typename Task>
  void each_share(const Flow& flow, Task task) const {
    parallel_shares(threads_, flow.rows, [&](Share rows) {
      task({rows.size(), layer_.input.length, layer_.input.channels, layer_.window}, rows.first * layer_.input.size(),
           rows.first * layer_.output.size());
    });
  }

  PlannedLayer layer_;
  int threads_;
};

}  // namespace

std::unique_ptr<Stage> make_pool(const Setup& setup) { return std::make_unique<Pool>(setup); }

}  // namespace sidelight::nn::cpu
