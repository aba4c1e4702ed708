#include <map>
#include <oneapi/dnnl/dnnl.hpp>

#include "sidelight/core/buffer.hpp"
#include "sidelight/core/parallel.hpp"
#include "sidelight/nn/cpu/kernels/activations.hpp"
#include "sidelight/nn/cpu/layers/convolution.hpp"

namespace sidelight::nn::cpu {
namespace {

using dnnl::memory;
using Tag = memory::format_tag;

memory::desc floats(const memory::dims& dimensions, Tag layout) { return {dimensions, memory::data_type::f32, layout}; }

// oneDNN's three passes for one batch size. Each keeps the weights in the order that it likes best.
struct Primitives {
  Primitives(const dnnl::engine& engine, const PlannedLayer& layer, memory::dim rows) {
    const auto dim = [](std::size_t size) { return static_cast<memory::dim>(size); };
    const memory::dims taps{dim(layer.width), dim(layer.input.channels), dim(layer.window)};
    in = floats({rows, dim(layer.input.channels), dim(layer.input.length)}, Tag::nwc);
    out = floats({rows, dim(layer.width), dim(layer.output.length)}, Tag::nwc);
    weights = floats(taps, Tag::wio);
    bias = floats({dim(layer.width)}, Tag::x);
    const memory::desc any = floats(taps, Tag::any);
    const Padding padding(layer);
    const memory::dims stride{dim(layer.stride)};
    const memory::dims before{dim(padding.before)};
    const memory::dims after{dim(padding.after)};
    constexpr auto direct = dnnl::algorithm::convolution_direct;

    const dnnl::convolution_forward::primitive_desc ahead(engine, dnnl::prop_kind::forward_training, direct, in, any,
                                                          bias, out, stride, before, after);
    const dnnl::convolution_backward_data::primitive_desc back(engine, direct, in, any, out, stride, before, after,
                                                               ahead);
    const dnnl::convolution_backward_weights::primitive_desc learn(engine, direct, in, any, bias, out, stride, before,
                                                                   after, ahead);
    forward = {dnnl::convolution_forward(ahead), ahead.weights_desc()};
    input_gradient = {dnnl::convolution_backward_data(back), back.weights_desc()};
    weight_gradient = {dnnl::convolution_backward_weights(learn), learn.diff_weights_desc()};
  }

  struct Pass {
    dnnl::primitive primitive;
    memory::desc weights;
  };

  memory::desc in, out, weights, bias;
  Pass forward, input_gradient, weight_gradient;
};

class WideConvolution final : public Stage {
 public:
  explicit WideConvolution(const Setup& setup)
      : layer_(setup.layer),
        threads_(setup.threads_for_products()),
        weights_(setup.parameters),
        bias_offset_(layer_.parameters - layer_.width),
        gradient_(layer_.parameters) {}

  void forward(const Flow& flow) override {
    const Primitives& p = primitives(flow.rows);
    p.forward.primitive.execute(stream_, {{DNNL_ARG_SRC, wrap(p.in, flow.in)},
                                          {DNNL_ARG_WEIGHTS, arranged_weights(p, p.forward)},
                                          {DNNL_ARG_BIAS, wrap(p.bias, weights_ + bias_offset_)},
                                          {DNNL_ARG_DST, wrap(p.out, flow.out)}});
    each_share(flow, [&](std::size_t at, std::size_t count) {
      activate(layer_.activation, flow.out + at, count, flow.out + at);
    });
  }

  void backward(const Flow& flow, const GradientSink& sink) override {
    each_share(flow, [&](std::size_t at, std::size_t count) {
      apply_slope(layer_.activation, flow.out + at, flow.out_gradient + at, count, flow.out_gradient + at);
    });
    const Primitives& p = primitives(flow.rows);
    const memory out_gradient = wrap(p.out, flow.out_gradient);
    if (flow.in_gradient) {
      p.input_gradient.primitive.execute(stream_, {{DNNL_ARG_DIFF_DST, out_gradient},
                                                   {DNNL_ARG_WEIGHTS, arranged_weights(p, p.input_gradient)},
                                                   {DNNL_ARG_DIFF_SRC, wrap(p.in, flow.in_gradient)}});
    }
    memory arranged = scratch(p.weight_gradient.weights);
    p.weight_gradient.primitive.execute(stream_, {{DNNL_ARG_SRC, wrap(p.in, flow.in)},
                                                  {DNNL_ARG_DIFF_DST, out_gradient},
                                                  {DNNL_ARG_DIFF_WEIGHTS, arranged},
                                                  {DNNL_ARG_DIFF_BIAS, wrap(p.bias, &gradient_[bias_offset_])}});
    memory plain = wrap(p.weights, gradient_.data());
    dnnl::reorder(arranged, plain).execute(stream_, arranged, plain);
    parallel_shares(threads_, bias_offset_, [&](Share part) {
      sink(weights_ + part.first, gradient_.span().subspan(part.first, part.size()), Role::weights);
    });
    sink(weights_ + bias_offset_, gradient_.span().subspan(bias_offset_), Role::other);
  }

 private:
  const Primitives& primitives(std::size_t rows) {
    return by_rows_.try_emplace(rows, engine_, layer_, rows).first->second;
  }

  memory wrap(const memory::desc& layout, const float* data) const {
    return {layout, engine_, const_cast<float*>(data)};
  }

  memory scratch(const memory::desc& layout) {
    if (scratch_.size() < layout.get_size() / sizeof(float))
      scratch_ = Buffer<float>(layout.get_size() / sizeof(float));
    return wrap(layout, scratch_.data());
  }

  memory arranged_weights(const Primitives& p, const Primitives::Pass& pass) {
    memory plain = wrap(p.weights, weights_);
    if (pass.weights == p.weights) return plain;
    memory arranged = scratch(pass.weights);
    dnnl::reorder(plain, arranged).execute(stream_, plain, arranged);
    return arranged;
  }

  template <typename Task>
  void each_share(const Flow& flow, Task task) const {
    parallel_shares(threads_, flow.rows,
                    [&](Share rows) { task(rows.first * layer_.output.size(), rows.size() * layer_.output.size()); });
  }

  PlannedLayer layer_;
  int threads_;
  float* weights_;
  std::size_t bias_offset_;
  Buffer<float> gradient_;
  Buffer<float> scratch_;
  // On the CPU each primitive has finished when it returns, so the stream needs no waiting for.
  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  std::map<std::size_t, Primitives> by_rows_;
};

}  // namespace

std::unique_ptr<Stage> make_wide_convolution(const Setup& setup) { return std::make_unique<WideConvolution>(setup); }

}  // namespace sidelight::nn::cpu
