#include "sidelight/model/model_file.hpp"

#include <H5FDcore.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <highfive/highfive.hpp>

#include "sidelight/core/atomic_file.hpp"
#include "sidelight/core/input_file.hpp"
#include "sidelight/model/manifest.hpp"
#include "sidelight/traces/formats/hdf5.hpp"
#include "sidelight/traces/formats/hdf5_reader.hpp"

namespace sidelight {
namespace {

constexpr const char* model_kind = "model";

struct Checksummed {
  static void apply(hid_t properties) { H5Pset_fletcher32(properties); }
};

// A file that is built in memory, so that a full disk cannot leave HDF5 with one that it is unable to close.
struct InMemory {
  static void apply(hid_t properties) { H5Pset_fapl_core(properties, 1U << 20U, false); }
};

template <typename T>
void write_array(HighFive::File& file, const std::string& path, std::span<const T> values) {
  HighFive::DataSetCreateProps properties;
  properties.add(HighFive::Chunking{std::min<hsize_t>(values.size(), 1U << 20U)});
  properties.add(Checksummed{});
  file.createDataSet<T>(path, HighFive::DataSpace(values.size()), properties).write_raw(values.data());
}

std::string image_of(const Model& model, const std::string& name) {
  HighFive::FileAccessProps access;
  access.add(InMemory{});
  // The first layout whose headers and indexes all have checksums.
  access.add(HighFive::FileVersionBounds(H5F_LIBVER_V110, H5F_LIBVER_V110));
  HighFive::File file(name, HighFive::File::Truncate, access);
  hdf5::write_format(file, model_kind, model_format_version);
  const std::string manifest = to_text(manifest_of(model));
  write_array<std::uint8_t>(file, "manifest", std::vector<std::uint8_t>(manifest.begin(), manifest.end()));
  write_array<std::uint64_t>(file, "fingerprints", model.provenance.fingerprints);
  for (std::size_t i = 0; i < model.predictors.size(); ++i) {
    const Predictor& predictor = model.predictors[i];
    write_array<double>(file, fmt::format("predictors/{}/mean", i), predictor.standardisation.mean());
    write_array<double>(file, fmt::format("predictors/{}/scale", i), predictor.standardisation.scale());
    write_array<float>(file, fmt::format("predictors/{}/parameters", i), predictor.trained.parameters);
  }
  file.flush();
  std::string image(std::max<ssize_t>(H5Fget_file_image(file.getId(), nullptr, 0), 0), '\0');
  if (H5Fget_file_image(file.getId(), image.data(), image.size()) <= 0) throw HighFive::FileException("no image");
  return image;
}

[[noreturn]] void fail_damaged(const std::string& name, std::string_view detail) {
  throw Error(name, fmt::format("is a damaged model ({}); copy it again, or profile again", detail));
}

template <typename T>
std::vector<T> read_array(const HighFive::File& file, const std::string& path) {
  const HighFive::DataSet data = file.getDataSet(path);
  if (data.getElementCount() > file.getFileSize() / sizeof(T)) {
    fail_damaged(file.getName(), path + " is larger than the file");
  }
  auto values = data.read<std::vector<T>>();
  if (values.empty() || !std::ranges::all_of(values, [](T value) { return std::isfinite(value); })) {
    fail_damaged(file.getName(), path + " is empty or not finite");
  }
  return values;
}

bool is_consistent(const Predictor& predictor, const Model& model) {
  const std::vector<double>& counts = predictor.prior.class_counts();
  const nn::TrainedNetwork& trained = predictor.trained;
  return predictor.target.byte < aes::block_bytes && predictor.target.leakage == model.leakage() &&
         predictor.standardisation.samples() == model.samples() &&
         predictor.standardisation.scale().size() == model.samples() && counts.size() == predictor.target.classes() &&
         std::ranges::min(counts) >= 0 && trained.parameters.size() == predictor.plan().parameters() &&
         trained.best_epoch >= 1 && trained.best_epoch <= trained.history.size();
}

Model read_model(const HighFive::File& file) {
  const Json manifest = Json::parse(read_array<std::uint8_t>(file, "manifest"));
  Model model{provenance_from(manifest), {}};
  model.provenance.fingerprints = read_array<std::uint64_t>(file, "fingerprints");
  for (const Json& entry : manifest.at("predictors")) {
    const std::string group = fmt::format("predictors/{}/", model.predictors.size());
    model.predictors.push_back(
        predictor_from(entry, {read_array<double>(file, group + "mean"), read_array<double>(file, group + "scale")},
                       read_array<float>(file, group + "parameters")));
    if (!is_consistent(model.predictors.back(), model)) {
      fail_damaged(file.getName(), "its arrays do not fit its description");
    }
  }
  if (model.predictors.empty() || model.provenance.profiling_traces() == 0) fail_damaged(file.getName(), "it is empty");
  return model;
}

}  // namespace

void save_model(const Model& model, const std::filesystem::path& path) {
  AtomicFile output(path);
  const std::string image = hdf5::guarded(path.string(), "cannot be written", "free some memory",
                                          [&] { return image_of(model, output.temporary_path().string() + "-image"); });
  output.write(0, std::as_bytes(std::span(image)));
  output.commit();
}

Model load_model(const std::filesystem::path& path) {
  const std::string name = InputFile(path).name();
  const Error other_kind(name,
                         "is not a Sidelight model; make one with `sidelight profile`, and name it before the traces");
  if (!is_hdf5(path)) throw Error(other_kind);
  return hdf5::reading(name, [&] {
    const HighFive::File file(name, HighFive::File::ReadOnly);
    if (!hdf5::has_format(file, model_kind, model_format_version)) throw Error(other_kind);
    try {
      return read_model(file);
    } catch (const Json::exception& failure) {
      fail_damaged(name, failure.what());
    } catch (const UsageError& failure) {
      fail_damaged(name, failure.what());
    }
  });
}

}  // namespace sidelight
