#include "sidelight/model/model_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sidelight/model/archive.hpp"
#include "sidelight/model/manifest.hpp"

namespace sidelight {
namespace {

constexpr ArchiveKind model_kind{"model", model_format_version, "sidelight profile"};

bool is_consistent(const Predictor& predictor, const Model& model) {
  const std::vector<double>& counts = predictor.prior.class_counts();
  const nn::TrainedNetwork& trained = predictor.trained;
  return predictor.target.byte < aes::block_bytes && predictor.target.leakage == model.leakage() &&
         predictor.standardisation.samples() == model.samples() &&
         predictor.standardisation.scale().size() == model.samples() && counts.size() == predictor.target.classes() &&
         std::ranges::min(counts) >= 0 && trained.parameters.size() == predictor.plan().parameters() &&
         trained.best_epoch >= 1 && trained.best_epoch <= trained.history.size();
}

}  // namespace

void save_model(const Model& model, const std::filesystem::path& path) {
  save_archive(path, model_kind, [&](ArchiveWriter& archive) {
    archive.write("fingerprints", model.provenance.fingerprints);
    for (std::size_t i = 0; i < model.predictors.size(); ++i) {
      const Predictor& predictor = model.predictors[i];
      archive.write(fmt::format("predictors/{}/mean", i), predictor.standardisation.mean());
      archive.write(fmt::format("predictors/{}/scale", i), predictor.standardisation.scale());
      archive.write(fmt::format("predictors/{}/parameters", i), predictor.trained.parameters);
    }
    return manifest_of(model);
  });
}

Model load_model(const std::filesystem::path& path) {
  Model model;
  load_archive(path, model_kind, [&](const Json& manifest, const ArchiveReader& archive) {
    model.provenance = provenance_from(manifest);
    model.provenance.fingerprints = archive.read<std::uint64_t>("fingerprints");
    for (const Json& entry : manifest.at("predictors")) {
      const std::string group = fmt::format("predictors/{}/", model.predictors.size());
      model.predictors.push_back(
          predictor_from(entry, {archive.read<double>(group + "mean"), archive.read<double>(group + "scale")},
                         archive.read<float>(group + "parameters")));
      if (!is_consistent(model.predictors.back(), model)) archive.fail_damaged("its arrays do not fit its description");
    }
    if (model.predictors.empty() || model.provenance.profiling_traces() == 0) archive.fail_damaged("it is empty");
  });
  return model;
}

}  // namespace sidelight
