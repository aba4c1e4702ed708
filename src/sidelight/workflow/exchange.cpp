#include "sidelight/workflow/exchange.hpp"

#include <fmt/format.h>

#include "sidelight/core/atomic_file.hpp"
#include "sidelight/core/number_text.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/model/detector_file.hpp"
#include "sidelight/model/exchange/onnx_writer.hpp"
#include "sidelight/model/model_file.hpp"
#include "sidelight/testbed/victim_file.hpp"
#include "sidelight/traces/formats/hdf5_reader.hpp"
#include "sidelight/traces/standard_rows.hpp"

namespace sidelight {
namespace {

std::vector<double> for_each_sample(const std::string& given, std::size_t samples, const ReadOptions& reading) {
  if (const std::optional<double> number = exact_number<double>(given))
    return std::vector(samples, *number);  // NOLINT(modernize-return-braced-init-list)
  const TraceSet set = open_traces(given, {.held = reading.held}).traces;
  if (set.size() * set.samples() != samples) {
    throw Error(given, fmt::format("has {}, and the network takes {}; give one for each, or one number for all",
                                   counted(set.size() * set.samples(), "value"), counted(samples, "sample")));
  }
  const DoubleRows values = read_doubles(set);
  return {values.data(), values.data() + values.size()};
}

// It comes before whatever scaling the network has of its own.
void add_scaling(exchange::ForeignNetwork& network, const Importing& options, const ReadOptions& reading) {
  const std::size_t samples = network.input.size();
  const std::vector<double> mean = for_each_sample(options.mean.empty() ? "0" : options.mean, samples, reading);
  const std::vector<double> deviation =
      for_each_sample(options.deviation.empty() ? "1" : options.deviation, samples, reading);
  for (std::size_t i = 0; i < samples; ++i) {
    network.mean[i] = mean[i] + network.mean[i] * deviation[i];
    network.scale[i] /= deviation[i];
    if (!std::isfinite(network.mean[i] + network.scale[i]))
      throw UsageError(
          fmt::format("sample {} has a mean of {} and a deviation of {}; give finite ones, and 1 for the deviation of "
                      "a constant sample",
                      i, mean[i], deviation[i]));
  }
}

Model model_of(exchange::ForeignNetwork network, const Importing& options) {
  ForeignLabels labels = options.labels;
  const bool any_byte = !labels.aim.bytes && labels.aim.targets.empty();
  if (any_byte) labels.aim.bytes = {{0}};
  Model model = foreign_model(options.file, network.classes, labels);
  if (model.predictors.size() != 1) throw UsageError("one network is for one key byte; name it with --byte");
  model.provenance.any_byte = any_byte;
  model.standardisation = {std::move(network.mean), std::move(network.scale)};
  Predictor& only = model.predictors.front();
  only.members.push_back(
      {"imported", only.target.leakage, false, network.network, {std::move(network.parameters)}, only.prior});
  return model;
}

}  // namespace

std::variant<Model, ImportedVictim> import_network(const Importing& options, const ReadOptions& reading) {
  exchange::ForeignNetwork network = exchange::read_network(options.file);
  add_scaling(network, options, reading);
  if (!options.as_victim && network.input.breadth == 1 && options.gallery.images.empty())
    return model_of(std::move(network), options);
  if (!options.labels.aim.is_open() || options.labels.aim.bytes || options.labels.balanced)
    throw UsageError(
        "a network of images becomes a victim, which has no key; leave out --leakage, --target, --byte and --balanced");
  const testbed::Gallery gallery(options.gallery);
  return ImportedVictim{testbed::adopt_victim(std::move(network), options.file.string(), gallery.for_victims(),
                                              options.min_accuracy, testbed::victim_seed(0, 0)),
                        gallery};
}

void export_model(Model model, std::span<const std::size_t> bytes, const std::string& name,
                  const std::filesystem::path& out) {
  if (!bytes.empty()) keep_bytes(model, bytes, name);
  write_atomically(out, exchange::onnx_of(model, name));
}

void export_file(const std::filesystem::path& path, std::span<const std::size_t> bytes,
                 const std::filesystem::path& out) {
  const std::string kind = sidelight_kind(path);
  if (kind == "detector") {
    const guard::Detector detector = load_detector(path);
    const std::string_view view =
        detector.judges.empty() ? "residual" : guard::view_names.at(detector.judges.front().view.index());
    throw Error(path.string(), fmt::format("is a detector, whose view '{}' is not an affine transform and cannot be "
                                           "exported; run it with `sidelight guard watch`, or from C++ or Python",
                                           view));
  }
  if (kind != "victim") return export_model(load_model(path), bytes, path.string(), out);
  const testbed::Classifier trained = testbed::load_trained(path);
  write_atomically(out, exchange::onnx_of(trained.plan, trained.parameters));
}

}  // namespace sidelight
