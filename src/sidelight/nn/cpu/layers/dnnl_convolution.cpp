#include "sidelight/nn/cpu/layers/dnnl_convolution.hpp"

#include <map>
#include <oneapi/dnnl/dnnl.hpp>

#include "sidelight/core/buffer.hpp"
#include "sidelight/nn/cpu/layers/convolution.hpp"

namespace sidelight::nn::cpu {
namespace {

using dnnl::memory;

memory::dims dims(std::initializer_list<std::size_t> sizes) { return {sizes.begin(), sizes.end()}; }

// One pass, with the order in which it likes its weights.
struct Pass {
  dnnl::primitive primitive;
  memory::desc weights;
};

// The passes for one batch size.
struct Primitives {
  Primitives(const dnnl::engine& engine, const PlannedLayer& layer, std::size_t rows) {
    constexpr auto floats = memory::data_type::f32;
    constexpr auto direct = dnnl::algorithm::convolution_direct;
    const memory::dims weight_sizes = dims({layer.width, layer.input.channels, layer.window});
    in = {dims({rows, layer.input.channels, layer.input.length}), floats, memory::format_tag::nwc};
    out = {dims({rows, layer.width, layer.output.length}), floats, memory::format_tag::nwc};
    weights = {weight_sizes, floats, memory::format_tag::wio};
    const memory::desc any(weight_sizes, floats, memory::format_tag::any);
    const memory::dims stride = dims({layer.stride});
    const memory::dims before = dims({Padding(layer).before});
    const memory::dims after = dims({Padding(layer).after});

    const dnnl::convolution_forward::primitive_desc ahead(engine, dnnl::prop_kind::forward_training, direct, in, any,
                                                          out, stride, before, after);
    const dnnl::convolution_backward_data::primitive_desc back(engine, direct, in, any, out, stride, before, after,
                                                               ahead);
    const dnnl::convolution_backward_weights::primitive_desc learn(engine, direct, in, any, out, stride, before, after,
                                                                   ahead);
    forward = {dnnl::convolution_forward(ahead), ahead.weights_desc()};
    input_gradient = {dnnl::convolution_backward_data(back), back.weights_desc()};
    weight_gradient = {dnnl::convolution_backward_weights(learn), learn.diff_weights_desc()};
  }

  memory::desc in, out, weights;
  Pass forward, input_gradient, weight_gradient;
};

}  // namespace

class DnnlConvolution::State {
 public:
  explicit State(const PlannedLayer& layer) : layer_(layer) {}

  const Primitives& primitives(std::size_t rows) {
    return by_rows_.try_emplace(rows, engine_, layer_, rows).first->second;
  }

  memory wrap(const memory::desc& layout, const float* data) const {
    return {layout, engine_, const_cast<float*>(data)};
  }

  memory scratch(const memory::desc& layout) {
    if (scratch_.size() < layout.get_size() / sizeof(float)) {
      scratch_ = Buffer<float>(layout.get_size() / sizeof(float));
    }
    return wrap(layout, scratch_.data());
  }

  memory reorder(memory from, memory to) {
    dnnl::reorder(from, to).execute(stream_, from, to);
    return to;
  }

  // On the CPU a primitive has finished when this returns.
  void run(const Pass& pass, const std::unordered_map<int, memory>& arguments) {
    pass.primitive.execute(stream_, arguments);
  }

 private:
  PlannedLayer layer_;
  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  std::map<std::size_t, Primitives> by_rows_;
  Buffer<float> scratch_;
};

DnnlConvolution::DnnlConvolution(const Setup& setup) : state_(std::make_unique<State>(setup.layer)) {}
DnnlConvolution::~DnnlConvolution() = default;

void DnnlConvolution::forward(std::size_t rows, const float* in, const float* weights, float* out) {
  State& s = *state_;
  const Primitives& p = s.primitives(rows);
  s.run(p.forward, {{DNNL_ARG_SRC, s.wrap(p.in, in)},
                    {DNNL_ARG_WEIGHTS, s.reorder(s.wrap(p.weights, weights), s.scratch(p.forward.weights))},
                    {DNNL_ARG_DST, s.wrap(p.out, out)}});
}

void DnnlConvolution::input_gradient(std::size_t rows, const float* out_gradient, const float* weights,
                                     float* in_gradient) {
  State& s = *state_;
  const Primitives& p = s.primitives(rows);
  s.run(p.input_gradient,
        {{DNNL_ARG_DIFF_DST, s.wrap(p.out, out_gradient)},
         {DNNL_ARG_WEIGHTS, s.reorder(s.wrap(p.weights, weights), s.scratch(p.input_gradient.weights))},
         {DNNL_ARG_DIFF_SRC, s.wrap(p.in, in_gradient)}});
}

void DnnlConvolution::weight_gradient(std::size_t rows, const float* in, const float* out_gradient, float* gradient) {
  State& s = *state_;
  const Primitives& p = s.primitives(rows);
  const memory arranged = s.scratch(p.weight_gradient.weights);
  s.run(p.weight_gradient, {{DNNL_ARG_SRC, s.wrap(p.in, in)},
                            {DNNL_ARG_DIFF_DST, s.wrap(p.out, out_gradient)},
                            {DNNL_ARG_DIFF_WEIGHTS, arranged}});
  s.reorder(arranged, s.wrap(p.weights, gradient));
}

}  // namespace sidelight::nn::cpu
