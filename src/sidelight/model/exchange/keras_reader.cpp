#include <fmt/format.h>

#include <highfive/highfive.hpp>
#include <set>

#include "sidelight/model/exchange/draft.hpp"
#include "sidelight/model/json.hpp"
#include "sidelight/traces/formats/hdf5.hpp"

// The file that model.save("NAME.h5") writes, in Keras 2 and 3.
namespace sidelight::exchange {
namespace {

// Keras writes one size alone or in a list.
std::size_t size_along(const Json& sizes, std::size_t axis) { return sizes.is_array() ? sizes.at(axis) : sizes; }

// NOLINTNEXTLINE(misc-no-recursion)
void collect_names(const Json& json, const std::set<std::string>& layers, std::vector<std::string>& found) {
  if (json.is_string() && layers.contains(json)) found.push_back(json);
  if (!json.is_structured()) return;
  for (const Json& part : json) collect_names(part, layers, found);
}

nn::Shape keras_input(const Json& first, const Json& model) {
  const Json& config = first.at("config");
  const Json sizes = config.value(
      "batch_shape",
      config.value("batch_input_shape", model.is_object() ? model.value("build_input_shape", Json()) : Json()));
  const auto size = [&](std::size_t axis) -> std::size_t {
    if (axis >= sizes.size()) return 1;
    return sizes[axis].is_number_unsigned() ? sizes[axis].get<std::size_t>() : 0;
  };
  if (sizes.size() < 2 || sizes.size() > 4) return {0};
  return sizes.size() == 4 ? nn::Shape{size(1), size(3), size(2)} : nn::Shape{size(1), size(2)};
}

class KerasReader {
 public:
  KerasReader(const HighFive::File& file, nn::Shape input) : file_(file), draft_(file.getName(), input) {}

  Draft& draft() { return draft_; }

  void add(const std::string& kind, const Json& config) {
    config_ = config;
    if (kind == "InputLayer" || kind.ends_with("Dropout") || kind.starts_with("SpatialDropout") ||
        kind == "GaussianNoise" || kind == "ActivityRegularization" || kind == "Identity")
      return;
    if (config.value("data_format", Json()) == "channels_first") draft_.refuse("channels first");
    if (!add_weighted(kind) && !add_pool(kind) && !add_activation(kind)) rearrange(kind);
    if (config.contains("activation")) activate(config["activation"]);
  }

  // A dense layer takes a whole trace only if that has been flattened.
  void set_flat(bool flat) { flat_ = flat; }

 private:
  // In the order in which the layer made them, with an empty one for each that it lacks.
  std::vector<Weights> weights(std::initializer_list<bool> present) const {
    const HighFive::Group group = file_.getGroup("model_weights/" + config_.at("name").get<std::string>());
    std::vector<std::string> names;
    if (std::ranges::count(present, true) > 0) group.getAttribute("weight_names").read(names);
    if (std::cmp_not_equal(names.size(), std::ranges::count(present, true))) draft_.refuse("other weights than usual");
    std::vector<Weights> all;
    for (auto name = names.begin(); const bool there : present) {
      Weights& own = all.emplace_back();
      if (!there) continue;
      // Names of a fixed size are padded with zeros.
      const HighFive::DataSet data = group.getDataSet(name->substr(0, name->find('\0')));
      ++name;
      if (data.getElementCount() > nn::max_parameters) draft_.refuse("too many weights");
      own.resize(data.getElementCount());
      data.read_raw(own.data());
    }
    return all;
  }

  std::vector<Sweep> sweeps(const std::string& kind, const char* size_name) const {
    const std::string padding = config_.value("padding", "valid");
    if (padding != "valid" && padding != "same") draft_.refuse(padding + " padding");
    const Json& strides = config_.at("strides").is_null() ? config_.at(size_name) : config_.at("strides");
    std::vector<Sweep> all;
    for (std::size_t axis = 0; axis < (kind.ends_with("2D") ? 2U : 1U); ++axis) {
      const Sweep own{size_along(config_.at(size_name), axis), size_along(strides, axis),
                      size_along(config_.value("dilation_rate", Json(1)), axis)};
      all.push_back(padding == "same" ? own.keeping(axis == 0 ? draft_.shape().length : draft_.shape().breadth) : own);
    }
    // A trace is often given to layers for images as one column.
    if (all.size() == 2 && draft_.shape().breadth == 1 && all.back().size == 1) all.pop_back();
    return all;
  }

  void check_last_axis() const {
    const Json axis = config_.value("axis", Json(-1));
    const int rank = flat_ ? 1 : 2 + (draft_.shape().breadth > 1 ? 1 : 0);
    const Json only = axis.is_array() && axis.size() == 1 ? axis[0] : axis;
    if (!only.is_number() || (only != -1 && only < rank)) draft_.refuse("an axis other than the last");
  }

  bool add_weighted(const std::string& kind) {
    const bool biased = config_.value("use_bias", true);
    if (kind == "Dense") {
      const std::vector<Weights> own = weights({true, biased});
      const std::size_t units = config_.at("units");
      if (flat_) draft_.dense(transposed(own[0], draft_.shape().size(), units), own[1], units);
      if (!flat_) draft_.convolve(own[0], own[1], units, std::vector<Sweep>(draft_.shape().breadth > 1 ? 2 : 1));
    } else if (kind == "Conv1D" || kind == "Conv2D") {
      if (config_.value("groups", 1) != 1) draft_.refuse("groups");
      const std::vector<Weights> own = weights({true, biased});
      draft_.convolve(own[0], own[1], config_.at("filters"), sweeps(kind, "kernel_size"));
    } else if (kind == "BatchNormalization" || kind == "LayerNormalization") {
      normalise(kind == "BatchNormalization");
    } else if (kind == "Rescaling") {
      const auto listed = [](const Json& values) { return values.is_array() ? values : Json::array({values}); };
      draft_.affine({listed(config_.at("scale")), {0}, listed(config_.at("offset"))});
    } else if (kind == "Bidirectional") {
      recur();
    } else {
      return false;
    }
    return true;
  }

  void normalise(bool by_batch) {
    check_last_axis();
    if (config_.value("rms_scaling", false)) draft_.refuse("RMS scaling");
    std::vector<Weights> own =
        weights({config_.value("scale", true), config_.value("center", true), by_batch, by_batch});
    const std::size_t count = flat_ ? draft_.shape().size() : draft_.shape().channels;
    if (own[0].empty()) own[0].resize(count, 1);
    if (own[1].empty()) own[1].resize(count, 0);
    const double epsilon = config_.at("epsilon");
    by_batch ? draft_.affine(Affine::of_batch_norm(own[0], own[1], own[2], own[3], epsilon))
             : draft_.layer_norm(own[0], own[1], epsilon);
  }

  void recur() {
    const Json& inner = config_.at("layer");
    const Json& gru = inner.at("config");
    if (inner.at("class_name") != "GRU") draft_.refuse(inner.at("class_name").get<std::string>());
    if (config_.value("merge_mode", Json()) != "concat" || !gru.value("reset_after", false) ||
        !gru.value("return_sequences", false) || gru.value("go_backwards", false) || gru.value("stateful", false) ||
        gru.at("activation") != "tanh" || gru.at("recurrent_activation") != "sigmoid")
      draft_.refuse("other than the default settings and return_sequences");
    const bool biased = gru.value("use_bias", true);
    const std::vector<Weights> own = weights({true, true, biased, true, true, biased});
    std::array<Weights, 8> parts;
    for (std::size_t way = 0; way < 2; ++way) {
      const Weights& bias = own[3 * way + 2];
      const auto middle = bias.begin() + std::ssize(bias) / 2;
      std::ranges::copy(
          std::array{own[3 * way], Weights(bias.begin(), middle), own[3 * way + 1], Weights(middle, bias.end())},
          &parts[4 * way]);
    }
    draft_.recur(parts, gru.at("units"));
  }

  bool add_pool(const std::string& kind) {
    const bool largest = kind.find("Max") != std::string::npos;
    if (kind == "GlobalAveragePooling1D" || kind == "GlobalMaxPooling1D") {
      draft_.pool(largest, std::array{Sweep{draft_.shape().length}});
      flat_ = !config_.value("keepdims", false);
      return true;
    }
    if (!std::set<std::string>{"AveragePooling1D", "MaxPooling1D", "AveragePooling2D", "MaxPooling2D"}.contains(kind))
      return false;
    draft_.pool(largest, sweeps(kind, "pool_size"));
    return true;
  }

  bool add_activation(const std::string& kind) {
    if (kind == "ReLU" || kind == "LeakyReLU") {
      if (!config_.value("max_value", Json()).is_null() || config_.value("threshold", 0.0) != 0)
        draft_.refuse("a maximum or a threshold");
      const double slope = config_.value("negative_slope", config_.value("alpha", 0.0));
      slope == 0 ? draft_.activate(nn::Activation::relu) : draft_.activate(nn::Activation::leaky_relu, slope);
    } else if (kind == "ELU") {
      config_.value("alpha", 1.0) == 1 ? activate("elu") : draft_.refuse("an alpha other than 1");
    } else if (kind == "Softmax") {
      check_last_axis();
      activate("softmax");
    } else {
      return kind == "Activation";
    }
    return true;
  }

  void activate(const Json& given) {
    const std::string name = given.is_string() ? given.get<std::string>() : "of its own";
    if (name == "linear") return;
    if (name == "softmax" || name == "log_softmax") return draft_.softmax();
    if (name == "leaky_relu") return draft_.activate(nn::Activation::leaky_relu, 0.2);
    const nn::Activation* known = nn::activation_names.find(name == "swish" ? "silu" : name);
    known != nullptr ? draft_.activate(*known) : draft_.refuse(fmt::format("the activation {:.40}", name));
  }

  void rearrange(const std::string& kind) {
    if (kind != "Flatten" && kind != "Reshape") draft_.refuse();
    std::vector<std::int64_t> sizes = config_.value("target_shape", std::vector<std::int64_t>{-1});
    flat_ = sizes.size() == 1;
    if (flat_) return;
    std::int64_t known = 1;
    for (const std::int64_t size : sizes) known *= std::clamp<std::int64_t>(size, 1, 1'000'000'000);
    std::ranges::replace(sizes, -1, draft_.shape().size() / known);
    const nn::Shape shape(sizes.at(0), sizes.back(), sizes.size() == 3 ? sizes[1] : 1);
    const nn::Shape now = draft_.shape();
    const bool same = shape.length == now.length && shape.channels == now.channels && shape.breadth == now.breadth;
    if (sizes.size() > 3 || (!same && !draft_.reshape_input(shape))) draft_.refuse("a new shape after the first layer");
  }

  const HighFive::File& file_;
  Draft draft_;
  Json config_;
  bool flat_ = false;
};

ForeignNetwork read_layers(const HighFive::File& file, const Json& model) {
  const Json& layers = model.is_array() ? model : model.at("layers");
  const Json& first = layers.at(0).at("config");
  KerasReader reader(file, keras_input(layers.at(0), model));
  reader.set_flat(first.value("batch_shape", first.value("batch_input_shape", Json())).size() == 2);
  std::set<std::string> names;
  std::string previous;
  for (const Json& layer : layers) {
    const std::string name = layer.at("config").at("name");
    reader.draft().begin(layer.at("class_name").get<std::string>(), name);
    std::vector<std::string> sources;
    collect_names(layer.value("inbound_nodes", Json()), names, sources);
    if (layer.contains("inbound_nodes") && !names.empty() && sources != std::vector{previous})
      reader.draft().refuse("other inputs than the layer before it");
    reader.add(layer.at("class_name"), layer.at("config"));
    names.insert(previous = name);
  }
  std::vector<std::string> outputs;
  if (model.is_object()) collect_names(model.value("output_layers", Json()), names, outputs);
  if (outputs.size() > 1) reader.draft().refuse("other outputs beside it");
  return reader.draft().finish();
}

}  // namespace

ForeignNetwork read_keras(const std::filesystem::path& path) {
  return hdf5::reading(path.string(), [&] {
    const HighFive::File file(path.string(), HighFive::File::ReadOnly);
    if (file.hasAttribute("sidelight_format"))
      throw Error(path.string(), "is one of Sidelight's own files; use it as it is");
    const std::string description = hdf5::read_text(file, "model_config");
    if (description.empty())
      throw Error(path.string(),
                  "describes no layers, so it holds only weights or no network; save the whole model with "
                  "model.save(\"NAME.h5\")");
    const auto shallow = [&](int depth, Json::parse_event_t, const Json&) {
      if (depth > 100)
        throw Error(path.string(), "its description of the layers is nested too deeply; save it again with Keras");
      return true;
    };
    try {
      return read_layers(file, Json::parse(description, shallow).at("config"));
    } catch (const Json::exception& failure) {
      throw Error(
          path.string(),
          fmt::format(
              "its description of the layers is not as Keras 2 or 3 writes it ({}); save it again with one of those",
              failure.what()));
    }
  });
}

}  // namespace sidelight::exchange
