#include <cmath>
#include <set>

#include "sidelight/model/exchange/arrangement.hpp"
#include "sidelight/model/exchange/draft.hpp"
#include "sidelight/model/exchange/onnx_constants.hpp"

namespace sidelight::exchange {
namespace {

// One channel, wherever it stands, and one or two other axes after the batch's.
nn::Shape onnx_input(const Graph& graph, const std::string& file) {
  if (graph.inputs.size() != 1 || graph.outputs.size() != 1 || graph.inputs.front().sizes.size() < 2)
    throw Error(file, "does not have one input, with a batch, and one output; export one classifier");
  std::vector<std::size_t> sizes;
  for (const std::int64_t size : std::span(graph.inputs.front().sizes).subspan(1)) {
    if (size != 1) sizes.push_back(std::max<std::int64_t>(size, 0));
  }
  if (sizes.size() > 2) return {1, 2};
  return {sizes.empty() ? 1 : sizes.front(), 1, sizes.size() == 2 ? sizes.back() : 1};
}

Sizes for_one(Sizes sizes) {
  sizes.front() = 1;
  return sizes;
}

// Follows the one path from the input to the output.
class OnnxReader {
 public:
  OnnxReader(Graph graph, const std::string& file)
      : graph_(std::move(graph)),
        draft_(file, onnx_input(graph_, file)),
        tensor_(for_one(graph_.inputs.front().sizes)),
        latest_(graph_.inputs.front().name),
        sizes_{{latest_, tensor_.sizes}},
        views_{{latest_, tensor_}} {}

  ForeignNetwork read() {
    for (const Node& node : graph_.nodes) {
      draft_.begin(node.kind, node.name);
      if (node.outputs.empty()) draft_.refuse();
      node_ = &node;
      if (!fold()) follow();
    }
    if (!views_.contains(graph_.outputs.front().name)) draft_.refuse("an output that comes before it");
    return draft_.finish();
  }

 private:
  bool fold() {
    const Node& node = *node_;
    if (node.kind == "Shape" && !node.inputs.empty() && sizes_.contains(node.inputs.front())) {
      const Sizes& sizes = sizes_[node.inputs.front()];
      const auto bound = [&](const char* name, std::int64_t by_default) {
        const std::int64_t at = node.get(name, by_default);
        return sizes.begin() + std::clamp<std::int64_t>(at < 0 ? at + std::ssize(sizes) : at, 0, std::ssize(sizes));
      };
      const Sizes part(bound("start", 0), std::max(bound("start", 0), bound("end", INT32_MAX)));
      graph_.constants[node.outputs.front()] = {{std::ssize(part)}, {}, part};
      return true;
    }
    if (!std::ranges::all_of(node.inputs, [&](const std::string& name) { return graph_.constants.contains(name); }))
      return false;
    std::optional<Constant> folded = fold_constants(node, graph_);
    if (!folded) draft_.refuse();
    graph_.constants[node.outputs.front()] = std::move(*folded);
    return true;
  }

  void follow() {
    const Node& node = *node_;
    std::multiset<std::string> variables;
    for (const std::string& name : node.inputs) {
      if (!name.empty() && !graph_.constants.contains(name)) variables.insert(name);
    }
    if (variables.size() == 1 && views_.contains(*variables.begin())) tensor_ = views_.at(latest_ = *variables.begin());
    bool same_values = false;
    if (node.kind == "Mul" && variables == std::multiset{latest_, before_sigmoid_}) {
      draft_.gate_last_sigmoid();
    } else if (variables != std::multiset{latest_}) {
      draft_.refuse("other inputs than the layer before it");
    } else if (!scale()) {
      if (node.inputs.front() != latest_) draft_.refuse("a constant as its first input");
      same_values = rearrange();
      if (!same_values && !activate()) weigh();
    }
    before_sigmoid_ = node.kind == "Sigmoid" ? latest_ : "";
    latest_ = node.outputs.front();
    sizes_[latest_] = tensor_.sizes;
    if (!same_values) views_.clear();
    views_.insert_or_assign(latest_, tensor_);
  }

  // Empty for one that is left out.
  const Constant& input(std::size_t index) {
    return graph_.constants[index < node_->inputs.size() ? node_->inputs[index] : ""];
  }
  std::int64_t whole(const std::string& name, std::int64_t by_default) const { return node_->get(name, by_default); }
  std::int64_t rank() const { return std::ssize(tensor_.sizes); }

  std::vector<double> spread(const Constant& constant) const {
    std::optional<std::vector<double>> values = tensor_.spread(constant);
    if (!values) draft_.refuse("weights that do not fit its input");
    return std::move(*values);
  }

  bool rearrange() {
    const std::string& kind = node_->kind;
    if (kind == "Transpose") {
      const std::optional<Sizes> axes = permutation_of(*node_, rank());
      if (!axes) draft_.refuse("axes that do not fit its input");
      tensor_ = tensor_.permuted(*axes);
    } else if (kind == "Reshape" || kind == "Flatten" || kind == "Squeeze" || kind == "Unsqueeze") {
      const std::optional<Sizes> sizes = reshaped(*node_, graph_, tensor_.sizes);
      if (!sizes || sizes->empty()) draft_.refuse("sizes that do not fit its input");
      tensor_.sizes = *sizes;
    } else {
      // ONNX's numbers for float32 and float64.
      return kind == "Identity" || kind == "Dropout" ||
             (kind == "Cast" && (whole("to", 0) == 1 || whole("to", 0) == 11));
    }
    return true;
  }

  bool scale() {
    const std::string& kind = node_->kind;
    if (kind != "Add" && kind != "Sub" && kind != "Mul" && kind != "Div") return false;
    const bool constant_first = node_->inputs.front() != latest_;
    std::vector<double> values = spread(input(constant_first ? 0 : 1));
    if (kind == "Div" && constant_first) draft_.refuse("a constant as its first input");
    if (kind == "Div") std::ranges::transform(values, values.begin(), [](double value) { return 1 / value; });
    if (kind == "Add") draft_.affine({.shift = values});
    if (kind == "Sub") draft_.affine({.gain = {constant_first ? -1.0 : 1.0}, .centre = values});
    if (kind == "Mul" || kind == "Div") draft_.affine({.gain = values});
    return true;
  }

  bool activate() {
    const std::string& kind = node_->kind;
    const auto differs = [&](const char* name, float usual) {
      return std::abs(node_->get(name, usual) - usual) > 1e-5;
    };
    if (kind == "Softmax" || kind == "LogSoftmax") {
      const std::int64_t axis = whole("axis", graph_.opset < 13 ? 1 : -1);
      if (std::cmp_not_equal(tensor_.sizes[((axis % rank()) + rank()) % rank()], draft_.shape().size()))
        draft_.refuse("an axis other than that of the classes");
      draft_.softmax();
    } else if (kind == "LeakyRelu") {
      draft_.activate(nn::Activation::leaky_relu, node_->get("alpha", 0.01F));
    } else if (const nn::Activation* known = nn::activation_names.find(kind == "Swish" ? "silu" : lower_case(kind))) {
      if (differs("alpha", kind == "Selu" ? 1.6732632F : 1) || differs("gamma", 1.050701F) ||
          node_->get<std::string>("approximate", "none") != "none")
        draft_.refuse("other than its usual settings");
      draft_.activate(*known);
    } else {
      return false;
    }
    return true;
  }

  void weigh() {
    const std::string& kind = node_->kind;
    if (kind == "Gemm" || kind == "MatMul") return multiply();
    if (kind == "Conv") return convolve();
    if (kind == "AveragePool" || kind == "MaxPool") return pool();
    if (kind == "GlobalAveragePool" || kind == "GlobalMaxPool" || kind == "ReduceMean" || kind == "ReduceMax")
      return reduce();
    if (kind == "BatchNormalization") return batch_norm();
    if (kind == "GRU") return recur();
    if (kind == "Slice") return crop();
    if (kind != "LayerNormalization") draft_.refuse();
    if (whole("axis", -1) != -1 && whole("axis", -1) != rank() - 1) draft_.refuse("an axis other than the last");
    check_channels_at(rank() - 1);
    draft_.layer_norm(input(1).reals, input(2).reals, node_->get("epsilon", 1e-5F));
  }

  void check_channels_at(std::int64_t axis) const {
    if (axis >= rank() || std::cmp_not_equal(tensor_.sizes[axis], draft_.shape().channels) ||
        !tensor_.moved(axis, rank() - 1).is_in_order())
      draft_.refuse("other channels than the layer before it");
  }

  void multiply() {
    const Constant& matrix = input(1);
    const bool by_unit = whole("transB", 0) != 0;
    if (matrix.sizes.size() != 2 || matrix.sizes[by_unit ? 1 : 0] != tensor_.sizes.back() || whole("transA", 0) != 0 ||
        matrix.reals.empty() || node_->get("alpha", 1.0F) != 1 || node_->get("beta", 1.0F) != 1)
      draft_.refuse("a factor, or weights that do not fit its input");
    const std::size_t inputs = tensor_.sizes.back();
    const std::size_t units = matrix.sizes[by_unit ? 0 : 1];
    if (inputs == draft_.shape().size()) {
      Weights weights(matrix.reals.size());
      for (std::size_t unit = 0; unit < units; ++unit) {
        for (std::size_t i = 0; i < inputs; ++i)
          weights[unit * inputs + tensor_.places[i]] = matrix.reals[by_unit ? unit * inputs + i : i * units + unit];
      }
      draft_.dense(std::move(weights), {}, units);
    } else {
      check_channels_at(rank() - 1);
      draft_.convolve(by_unit ? transposed(matrix.reals, units, inputs) : matrix.reals, {}, units,
                      std::vector<Sweep>(draft_.shape().breadth > 1 ? 2 : 1));
    }
    tensor_.sizes.back() = static_cast<std::int64_t>(units);
    tensor_ = Arrangement(tensor_.sizes);
    if (!input(2).reals.empty()) draft_.affine({.shift = spread(input(2))});
  }

  // Those of a trace or an image that lies as [1][channel][…]. An axis of one value that nothing moves along is
  // dropped.
  std::vector<Sweep> sweeps(const Sizes& window) {
    const std::size_t axes = rank() - 2;
    const Sizes strides = node_->get("strides", Sizes(axes, 1));
    const Sizes dilations = node_->get("dilations", Sizes(axes, 1));
    const Sizes pads = node_->get("pads", Sizes(2 * axes, 0));
    const auto automatic = node_->get<std::string>("auto_pad", "NOTSET");
    if (axes < 1 || axes > 2 || window.size() != axes || strides.size() != axes || dilations.size() != axes ||
        pads.size() != 2 * axes || automatic == "SAME_LOWER" || tensor_.sizes.front() != 1)
      draft_.refuse("sizes that do not fit its input");
    std::vector<Sweep> all;
    std::vector<std::size_t> lengths;
    for (std::size_t axis = 0; axis < axes; ++axis) {
      const std::size_t length = tensor_.sizes[axis + 2];
      const Sweep own(window[axis], strides[axis], dilations[axis], pads[axis], pads[axes + axis]);
      if (axes == 2 && length == 1 && own == Sweep{1, own.stride} && (axis == 0 || !all.empty())) continue;
      all.push_back(automatic == "SAME_UPPER" ? own.keeping(length) : own);
      lengths.push_back(length);
      along_ = axis + 2;
    }
    const nn::Shape shape(lengths.front(), tensor_.sizes[1], lengths.size() == 2 ? lengths.back() : 1);
    draft_.reshape_input(shape);
    check_channels_at(1);
    if (shape.length != draft_.shape().length) draft_.refuse("other rows than the layer before it");
    return all;
  }

  void arrange_channels_first(std::size_t axes) {
    const nn::Shape shape = draft_.shape();
    Sizes sizes = tensor_.sizes;
    sizes[along_] = static_cast<std::int64_t>(axes == 2 ? shape.breadth : shape.length);
    if (axes == 2) sizes[2] = static_cast<std::int64_t>(shape.length);
    sizes.erase(sizes.begin() + 1);
    sizes.push_back(static_cast<std::int64_t>(shape.channels));
    tensor_ = Arrangement(sizes).moved(sizes.size() - 1, 1);
  }

  void convolve() {
    const Constant& kernel = input(1);
    if (whole("group", 1) != 1) draft_.refuse("groups");
    if (kernel.sizes.size() < 3 || kernel.reals.empty()) draft_.refuse("weights that do not fit its input");
    const Sizes window(kernel.sizes.begin() + 2, kernel.sizes.end());
    const std::vector<Sweep> own = sweeps(window);
    const std::size_t filters = kernel.sizes[0];
    // From [filter][channel][tap] to [tap][channel][filter].
    const Weights by_tap = transposed(kernel.reals, kernel.sizes[1], count_of(window));
    draft_.convolve(transposed(by_tap, filters, by_tap.size() / filters), input(2).reals, filters, own);
    arrange_channels_first(own.size());
  }

  void pool() {
    const std::vector<Sweep> own = sweeps(node_->get("kernel_shape", Sizes{}));
    const nn::Shape shape = draft_.shape();
    draft_.pool(node_->kind == "MaxPool", own);
    if (whole("ceil_mode", 0) != 0 &&
        (shape.length % own.front().size != 0 || (own.size() == 2 && shape.breadth % own.back().size != 0)))
      draft_.refuse("ceil_mode");
    arrange_channels_first(own.size());
  }

  void reduce() {
    Sizes axes = axes_of(*node_, graph_, rank());
    for (std::int64_t axis = 2; node_->kind.starts_with("Global") && axis < rank(); ++axis) axes.push_back(axis);
    if (axes.empty() || axes.front() < 0 || axes.back() >= rank() || std::ranges::adjacent_find(axes) != axes.end())
      draft_.refuse("axes that do not fit its input");
    Sizes kept;
    Sizes order = axes;
    for (std::int64_t axis = 0; axis < rank(); ++axis) {
      const bool gone = std::ranges::binary_search(axes, axis);
      if (!gone) order.push_back(axis);
      if (!gone || whole("keepdims", 1) != 0) kept.push_back(gone ? 1 : tensor_.sizes[axis]);
    }
    if (std::cmp_not_equal(count_of(kept), draft_.shape().channels) || draft_.shape().breadth != 1 || kept.empty() ||
        !tensor_.permuted(order).is_in_order())
      draft_.refuse("other axes than the length of a trace");
    draft_.pool(node_->kind.find("Max") != std::string::npos, std::array{Sweep{draft_.shape().length}});
    tensor_ = Arrangement(kept);
  }

  void crop() {
    const Sizes axes = input(3).wholes;
    const Sizes& ends = input(2).wholes;
    if (input(1).wholes != Sizes{0} || ends.size() != 1 || ends[0] < 1 || axes != Sizes{2} || rank() != 3 ||
        !input(4).wholes.empty())
      draft_.refuse("anything but the start of a trace");
    sweeps({1});
    draft_.crop(ends[0]);
    arrange_channels_first(1);
  }

  void batch_norm() {
    if (rank() < 2 || whole("training_mode", 0) != 0) draft_.refuse("the statistics of each batch");
    Sizes sizes(rank() - 1, 1);
    sizes.front() = tensor_.sizes[1];
    const auto along = [&](std::size_t index) {
      if (std::ssize(input(index).reals) != sizes.front()) draft_.refuse("weights that do not fit its input");
      const std::vector<double> values = spread({sizes, input(index).reals});
      return Weights(values.begin(), values.end());
    };
    draft_.affine(Affine::of_batch_norm(along(1), along(2), along(3), along(4), node_->get("epsilon", 1e-5F)));
  }

  void recur() {
    const std::vector<std::string> usual{"Sigmoid", "Tanh", "Sigmoid", "Tanh"};
    const Weights& start = input(5).reals;
    if (node_->get<std::string>("direction", "") != "bidirectional" || whole("linear_before_reset", 0) != 1 ||
        whole("layout", 0) != 0 || node_->get("activations", usual) != usual || node_->attributes.contains("clip") ||
        !input(4).wholes.empty() || std::ranges::count(start, 0) != std::ssize(start))
      draft_.refuse("one direction, or other settings than PyTorch's");
    if (rank() != 3 || tensor_.sizes[1] != 1) draft_.refuse("sizes that do not fit its input");
    draft_.reshape_input(nn::Shape(tensor_.sizes[0], tensor_.sizes[2]));
    check_channels_at(2);
    const std::int64_t units = std::clamp<std::int64_t>(whole("hidden_size", 0), 1, 1'000'000);
    const auto part = [&](std::size_t index, std::size_t which, std::size_t of) {
      const Weights& all = input(index).reals;
      const std::size_t size = all.size() / of;
      return transposed({all.begin() + which * size, all.begin() + (which + 1) * size}, 3 * units, size / (3 * units));
    };
    draft_.recur(std::array{part(1, 0, 2), part(3, 0, 4), part(2, 0, 2), part(3, 1, 4), part(1, 1, 2), part(3, 2, 4),
                            part(2, 1, 2), part(3, 3, 4)},
                 units);
    tensor_ = Arrangement({tensor_.sizes[0], 2, 1, units});
  }

  Graph graph_;
  Draft draft_;
  Arrangement tensor_;
  // The name of that tensor, and the sizes of each so far.
  std::string latest_;
  std::map<std::string, Sizes> sizes_;
  // The tensors that hold the latest layer's values, of which any may go on.
  std::map<std::string, Arrangement> views_;
  std::string before_sigmoid_;
  const Node* node_ = nullptr;
  // The last axis that the latest sweeps moved along.
  std::size_t along_ = 2;
};

}  // namespace

ForeignNetwork read_onnx(const std::filesystem::path& path) {
  return OnnxReader(onnx_plugin().read(path), path.string()).read();
}

}  // namespace sidelight::exchange
