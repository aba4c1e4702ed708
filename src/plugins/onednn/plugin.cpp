#include "sidelight/core/plugin.hpp"

#include <map>
#include <oneapi/dnnl/dnnl.hpp>

#include "sidelight/core/buffer.hpp"
#include "sidelight/numeric/onednn.hpp"

namespace sidelight {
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
  Primitives(const dnnl::engine& engine, const ConvolutionSizes& sizes, std::size_t rows) {
    constexpr auto floats = memory::data_type::f32;
    constexpr auto direct = dnnl::algorithm::convolution_direct;
    const memory::dims weight_sizes = dims({sizes.filters, sizes.channels, sizes.taps});
    in = {dims({rows, sizes.channels, sizes.length}), floats, memory::format_tag::nwc};
    out = {dims({rows, sizes.filters, sizes.output_length}), floats, memory::format_tag::nwc};
    weights = {weight_sizes, floats, memory::format_tag::wio};
    const memory::desc any(weight_sizes, floats, memory::format_tag::any);
    const memory::dims stride = dims({sizes.stride});
    const memory::dims before = dims({sizes.before});
    const memory::dims after = dims({sizes.after});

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

// On the CPU a primitive has finished when execute() returns.
class DirectConvolution final : public BatchConvolution {
 public:
  explicit DirectConvolution(const ConvolutionSizes& sizes) : sizes_(sizes) {}

  void forward(std::size_t rows, const float* in, const float* weights, float* out) override {
    const Primitives& p = primitives(rows);
    p.forward.primitive.execute(stream_,
                                {{DNNL_ARG_SRC, wrap(p.in, in)},
                                 {DNNL_ARG_WEIGHTS, reorder(wrap(p.weights, weights), scratch(p.forward.weights))},
                                 {DNNL_ARG_DST, wrap(p.out, out)}});
  }

  void weight_gradient(std::size_t rows, const float* in, const float* out_gradient, float* gradient) override {
    const Primitives& p = primitives(rows);
    const memory arranged = scratch(p.weight_gradient.weights);
    p.weight_gradient.primitive.execute(stream_, {{DNNL_ARG_SRC, wrap(p.in, in)},
                                                  {DNNL_ARG_DIFF_DST, wrap(p.out, out_gradient)},
                                                  {DNNL_ARG_DIFF_WEIGHTS, arranged}});
    reorder(arranged, wrap(p.weights, gradient));
  }

  void input_gradient(std::size_t rows, const float* out_gradient, const float* weights, float* in_gradient) override {
    const Primitives& p = primitives(rows);
    p.input_gradient.primitive.execute(
        stream_, {{DNNL_ARG_DIFF_DST, wrap(p.out, out_gradient)},
                  {DNNL_ARG_WEIGHTS, reorder(wrap(p.weights, weights), scratch(p.input_gradient.weights))},
                  {DNNL_ARG_DIFF_SRC, wrap(p.in, in_gradient)}});
  }

 private:
  const Primitives& primitives(std::size_t rows) {
    return by_rows_.try_emplace(rows, engine_, sizes_, rows).first->second;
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

  ConvolutionSizes sizes_;
  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  std::map<std::size_t, Primitives> by_rows_;
  Buffer<float> scratch_;
};

void limit(InstructionSet widest) {
  if (widest != InstructionSet::avx512)
    dnnl::set_max_cpu_isa(widest == InstructionSet::portable ? dnnl::cpu_isa::sse41 : dnnl::cpu_isa::avx2);
}

void multiply(char op_a, char op_b, std::size_t rows, std::size_t columns, std::size_t depth, const float* a,
              std::size_t a_stride, const float* b, std::size_t b_stride, float kept, float* c, std::size_t c_stride) {
  if (dnnl_sgemm(op_a, op_b, rows, columns, depth, 1, a, a_stride, b, b_stride, kept, c, c_stride) != dnnl_success)
    throw std::bad_alloc();
}

std::unique_ptr<BatchConvolution> make_convolution(const ConvolutionSizes& sizes) {
  return std::make_unique<DirectConvolution>(sizes);
}

constexpr OneDnn functions{limit, multiply, make_convolution};

}  // namespace

extern "C" [[gnu::visibility("default")]] const Plugin sidelight_plugin{.functions = &functions};

}  // namespace sidelight
