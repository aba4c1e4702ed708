#pragma once

#include <array>

#include "sidelight/model/exchange/foreign_network.hpp"

namespace sidelight::exchange {

using Weights = std::vector<float>;

// How a filter or a pool moves along one axis.
struct Sweep {
  std::size_t size = 1;
  std::size_t stride = 1;
  std::size_t dilation = 1;
  std::size_t before = 0;
  std::size_t after = 0;

  bool operator==(const Sweep&) const = default;
  std::size_t reach() const { return (size - 1) * dilation + 1; }
  // Pads as Keras's "same" does.
  Sweep keeping(std::size_t length) const;
};

// out = (in − centre) × gain + shift. Each has one value, or one for each channel, or one for each value.
struct Affine {
  std::vector<double> gain{1};
  std::vector<double> centre{0};
  std::vector<double> shift{0};

  static Affine of_batch_norm(const Weights& gain, const Weights& shift, const Weights& mean, const Weights& variance,
                              double epsilon);
};

// Builds a network from another framework's layers, one after another. Weights come in the orders of nn/plan.hpp, and
// an empty bias is zero. Whatever has no exact equal is refused.
class Draft {
 public:
  Draft(std::string file, nn::Shape input);

  // Says what errors call the layers that follow.
  void begin(std::string_view kind, std::string_view name);
  [[noreturn]] void refuse(std::string_view feature = {}) const;

  nn::Shape shape() const { return shape_; }
  // Before any layer, one channel may be seen as a trace or as an image.
  bool reshape_input(nn::Shape shape);

  void dense(Weights weights, const Weights& bias, std::size_t units);
  // With one sweep for a trace, and two for an image.
  void convolve(const Weights& weights, const Weights& bias, std::size_t filters, std::span<const Sweep> sweeps);
  void pool(bool largest, std::span<const Sweep> sweeps);
  void crop(std::size_t length) { add({.kind = nn::LayerKind::crop, .window = length}); }
  // For each direction: the input's weights and bias, and the state's. Their gates are update, reset and candidate.
  void recur(std::span<const Weights, 8> weights, std::size_t units);
  void layer_norm(const Weights& gain, const Weights& shift, double epsilon);
  void affine(const Affine& map);
  void activate(nn::Activation activation, double slope = nn::Layer{}.slope);
  // Makes the sigmoid that came last a factor of its own input.
  void gate_last_sigmoid();
  void softmax();

  ForeignNetwork finish();

 private:
  void add(const nn::Layer& layer, Weights parameters = {});
  void add_with_bias(const nn::Layer& layer, Weights weights, const Weights& bias);
  void scale_input(const Affine& map);
  void fold_back(const Affine& map);
  void check_open() const;
  bool last_is(nn::LayerKind kind) const { return !layers_.empty() && layers_.back().kind == kind; }

  std::string file_;
  std::string layer_ = "its input";
  ForeignNetwork result_;
  nn::Shape shape_;
  std::vector<nn::Layer> layers_;
  std::vector<Weights> parameters_;
  // One that differs along the trace waits for a dense layer to take it in.
  std::optional<Affine> pending_;
  bool ended_ = false;
};

// From [a][b][c] to [a][c][b].
Weights transposed(const Weights& values, std::size_t rows, std::size_t columns);

}  // namespace sidelight::exchange
