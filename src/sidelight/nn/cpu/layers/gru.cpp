#include <array>
#include <vector>

#include "sidelight/nn/cpu/kernels/gru_cell.hpp"
#include "sidelight/nn/cpu/kernels/transpose.hpp"
#include "sidelight/nn/cpu/partial_sums.hpp"
#include "sidelight/nn/cpu/stage.hpp"

namespace sidelight::nn::cpu {
namespace {

// out[t] = the state of a GRU that has read the input up to t, beside that of one that has read it from the end to t.
//
// Each thread takes some of the traces through both directions, so that no data passes between cores. It keeps its
// arrays as [step][row][…], and takes the steps in blocks: whatever does not depend on the previous step is one large
// product for the whole block, made while the block is in the cache.
class BidirectionalGru final : public Stage {
 public:
  explicit BidirectionalGru(const Setup& setup)
      : layer_(setup.layer),
        steps_(layer_.input.length),
        channels_(layer_.input.channels),
        units_(layer_.width),
        gates_(3 * units_),
        threads_(std::min<std::size_t>(setup.threads_for_products(), setup.max_rows)),
        parameters_(setup.parameters),
        sums_(threads_, layer_.parameters),
        scratch_(threads_) {
    const std::size_t rows = divide_up(setup.max_rows, threads_);
    block_ = std::min(divide_up(block_rows, rows), steps_);
    for (Scratch& own : scratch_) {
      own.in = Buffer<float>(block_ * rows * channels_);
      own.x = Buffer<float>(block_ * rows * gates_);
      own.h = Buffer<float>(block_ * rows * gates_);
      own.carried = Buffer<float>(rows * units_);
      for (Buffer<float>& states : own.states) states = Buffer<float>((steps_ + 1) * rows * units_);
      for (Buffer<float>& kept : own.kept) kept = Buffer<float>(steps_ * rows * 4 * units_);
    }
  }

  void forward(const Flow& flow) override {
    parallel_shares(threads_, flow.rows, [&](Share rows) {
      for (const std::size_t direction : {0, 1}) run({flow, rows, direction, scratch_[rows.index]});
    });
  }

  void backward(const Flow& flow, const GradientSink& sink) override {
    const std::span<const float> total = sums_.gather(flow.rows, [&](Share rows, float* sums) {
      Scratch& own = scratch_[rows.index];
      if (own.transposed.size() == 0) own.transposed = Buffer<float>((channels_ + units_) * gates_);
      for (const std::size_t direction : {0, 1}) run_back({flow, rows, direction, own}, sink ? sums : nullptr);
    });
    if (!sink) return;
    parallel_shares(threads_, total.size(), [&](Share part) {
      sink(parameters_ + part.first, total.subspan(part.first, part.size()), Role::other);
    });
  }

 private:
  static constexpr std::size_t block_rows = 160;

  struct Scratch {
    // For one block: the input or its gradient, and the two products or their gradients.
    Buffer<float> in, x, h;
    Buffer<float> carried, transposed;
    // For each direction. The first state is zero.
    std::array<Buffer<float>, 2> states, kept;
  };

  // Some traces in one direction.
  struct Pass {
    const Flow& flow;
    Share rows;
    std::size_t direction;
    const Scratch& own;
  };

  // One direction's parameters, or their gradients. Each bias follows its weights.
  struct Weights {
    float* input;
    float* state;
  };

  Weights weights_in(float* all, const Pass& pass) const {
    float* input = all + pass.direction * layer_.parameters / 2;
    return {input, input + (channels_ + 1) * gates_};
  }

  // Where a step of a row lies among the positions of the whole batch.
  std::size_t position(const Pass& pass, std::size_t step, std::size_t row) const {
    return (pass.rows.first + row) * steps_ + (pass.direction == 0 ? step : steps_ - 1 - step);
  }

  float* state(const Pass& pass, std::size_t before_step) const {
    return &pass.own.states[pass.direction][before_step * pass.rows.size() * units_];
  }

  GruStep cell(const Pass& pass, std::size_t step) const {
    const std::size_t rows = pass.rows.size();
    return {rows, units_, state(pass, step), &pass.own.kept[pass.direction][step * rows * 4 * units_]};
  }

  // Calls task(place in the batch's input, place in the block's) for each position of a block.
  template <typename Task>
  void each_input(const Pass& pass, std::size_t first, std::size_t count, Task task) const {
    for (std::size_t row = 0; row < pass.rows.size(); ++row) {
      for (std::size_t i = 0; i < count; ++i) {
        task(position(pass, first + i, row) * channels_, &pass.own.in[(i * pass.rows.size() + row) * channels_]);
      }
    }
  }

  void gather_input(const Pass& pass, std::size_t first, std::size_t count) const {
    each_input(pass, first, count, [&](std::size_t at, float* own) { std::copy_n(pass.flow.in + at, channels_, own); });
  }

  void run(const Pass& pass) const {
    const Scratch& own = pass.own;
    const Weights weights = weights_in(parameters_, pass);
    const std::size_t rows = pass.rows.size();
    std::fill_n(state(pass, 0), rows * units_, 0.0F);
    for (std::size_t first = 0; first < steps_; first += block_) {
      const std::size_t count = std::min(block_, steps_ - first);
      gather_input(pass, first, count);
      multiply(Product{count * rows,
                       channels_,
                       gates_,
                       {own.in.data(), channels_},
                       weights.input,
                       own.x.data(),
                       weights.input + channels_ * gates_});
      for (std::size_t step = first; step < first + count; ++step) {
        multiply(Product{rows,
                         units_,
                         gates_,
                         {state(pass, step), units_},
                         weights.state,
                         own.h.data(),
                         weights.state + units_ * gates_});
        gru_forward(cell(pass, step), &own.x[(step - first) * rows * gates_], own.h.data(), state(pass, step + 1));
        for (std::size_t row = 0; row < rows; ++row) {
          std::copy_n(state(pass, step + 1) + row * units_, units_,
                      pass.flow.out + (2 * position(pass, step, row) + pass.direction) * units_);
        }
      }
    }
  }

  void run_back(const Pass& pass, float* sums) const {
    const Scratch& own = pass.own;
    const Weights weights = weights_in(parameters_, pass);
    const Weights transposed{own.transposed.data(), &own.transposed[channels_ * gates_]};
    transpose(weights.input, channels_, gates_, transposed.input);
    transpose(weights.state, units_, gates_, transposed.state);
    const std::size_t rows = pass.rows.size();
    float* carried = own.carried.data();
    std::fill_n(carried, rows * units_, 0.0F);
    for (std::size_t end = steps_, count = 0; end > 0; end -= count) {
      count = std::min(block_, end);
      const std::size_t first = end - count;
      for (std::size_t step = end; step-- > first;) {
        const std::size_t at = (step - first) * rows * gates_;
        gru_backward(cell(pass, step), pass.flow.out_gradient + (2 * position(pass, step, 0) + pass.direction) * units_,
                     layer_.output.size(), carried, &own.x[at], &own.h[at]);
        multiply(Product{rows, gates_, units_, {&own.h[at], gates_}, transposed.state, carried, carried, units_});
      }
      if (sums) {
        const Weights gradient = weights_in(sums, pass);
        add_gradient(state(pass, first), units_, own.h.data(), count * rows, gradient.state);
        gather_input(pass, first, count);
        add_gradient(own.in.data(), channels_, own.x.data(), count * rows, gradient.input);
      }
      if (pass.flow.in_gradient) find_input_gradient(pass, first, count, transposed.input);
    }
  }

  void add_gradient(const float* in, std::size_t inputs, const float* gradient, std::size_t rows, float* sums) const {
    multiply(Product{inputs, rows, gates_, Strided{in, inputs}.transposed(), gradient, sums, sums, gates_});
    add_rows(gradient, rows, gates_, sums + inputs * gates_);
  }

  void find_input_gradient(const Pass& pass, std::size_t first, std::size_t count, const float* transposed) const {
    const Scratch& own = pass.own;
    multiply(Product{count * pass.rows.size(), gates_, channels_, {own.x.data(), gates_}, transposed, own.in.data()});
    each_input(pass, first, count, [&](std::size_t at, const float* gradient) {
      if (pass.direction == 0) {
        std::copy_n(gradient, channels_, pass.flow.in_gradient + at);
      } else {
        add_rows(gradient, 1, channels_, pass.flow.in_gradient + at);
      }
    });
  }

  PlannedLayer layer_;
  std::size_t steps_;
  std::size_t channels_;
  std::size_t units_;
  std::size_t gates_;
  std::size_t block_ = 1;
  int threads_;
  float* parameters_;
  PartialSums sums_;
  std::vector<Scratch> scratch_;
};

}  // namespace

std::unique_ptr<Stage> make_bidirectional_gru(const Setup& setup) { return std::make_unique<BidirectionalGru>(setup); }

}  // namespace sidelight::nn::cpu
