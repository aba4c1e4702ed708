#include "sidelight/model/model_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sidelight/model/archive.hpp"
#include "sidelight/model/manifest.hpp"
#include "sidelight/model/transform_storage.hpp"

namespace sidelight {
namespace {

constexpr ArchiveKind model_kind{"model", model_format_version, "sidelight profile"};

std::string path_of(std::size_t predictor, std::size_t member) {
  return fmt::format("predictors/{}/members/{}/parameters", predictor, member);
}

void write(ArchiveWriter& archive, const std::string& group, const Standardisation& standardisation) {
  archive.write(group + "mean", standardisation.mean());
  archive.write(group + "scale", standardisation.scale());
}

Standardisation read_standardisation(const ArchiveReader& archive, const std::string& group) {
  return {archive.read<double>(group + "mean"), archive.read<double>(group + "scale")};
}

bool fits(const Standardisation& standardisation, const Model& model) {
  return standardisation.samples() == model.samples() && standardisation.scale().size() == model.samples();
}

bool fits(const AlignedInput& aligned, const Model& model) {
  return fits(aligned.standardisation, model) && aligned.alignment.reference.size() == model.samples();
}

bool fits(const EffectivePrior& prior, const Leakage& leakage) {
  return prior.class_counts().size() == Target{leakage}.classes() && std::ranges::min(prior.class_counts()) >= 0;
}

bool fits(const Predictor& predictor, const Model& model) {
  const auto member_fits = [&](const Member& member) {
    const nn::TrainedNetwork& trained = member.trained;
    const std::size_t classes = Target{member.leakage}.classes();
    const bool of_bytes = predictor.target.classes() == 256;
    return (classes == predictor.target.classes() || (classes == 9 && of_bytes)) && member.share < predictor.shares() &&
           predictor.shares() <= predictor.members.size() && (of_bytes || member.share == 0) &&
           fits(member.prior, member.leakage) && (model.aligned || !member.aligned) &&
           trained.parameters.size() == member.plan(model.samples()).parameters() &&
           trained.best_epoch <= trained.history.size() && (trained.best_epoch > 0 || trained.history.empty());
  };
  return predictor.target.byte < aes::block_bytes && predictor.target.leakage == model.leakage() &&
         fits(predictor.prior, model.leakage()) && !predictor.members.empty() &&
         std::ranges::all_of(predictor.members, member_fits);
}

Model read_model(const Json& manifest, const ArchiveReader& archive) {
  Model model{provenance_from(manifest), read_standardisation(archive, "")};
  const bool profiled = model.provenance.foreign.empty();
  if (profiled) model.provenance.fingerprints = archive.read<std::uint64_t>("fingerprints");
  if (const Json& entry = manifest.at("alignment"); !entry.is_null())
    model.aligned = {read_alignment(entry, "aligned/", archive), read_standardisation(archive, "aligned/")};
  model.transforms = read_transforms(manifest.at("transforms"), model.samples(), archive);
  model.predictors = predictors_from(manifest);
  for (std::size_t i = 0; i < model.predictors.size(); ++i) {
    std::vector<Member>& members = model.predictors[i].members;
    for (std::size_t j = 0; j < members.size(); ++j) members[j].trained.parameters = archive.read<float>(path_of(i, j));
  }
  if (model.predictors.empty() || (profiled && model.provenance.profiling_traces() == 0))
    archive.fail_damaged("it is empty");
  if (!fits(model.standardisation, model) || (model.aligned && !fits(*model.aligned, model)) ||
      !std::ranges::all_of(model.predictors, [&](const Predictor& predictor) { return fits(predictor, model); })) {
    archive.fail_damaged("its arrays do not fit its description");
  }
  return model;
}

}  // namespace

void save_model(const Model& model, const std::filesystem::path& path) {
  save_archive(path, model_kind, [&](ArchiveWriter& archive) {
    if (model.provenance.foreign.empty()) archive.write("fingerprints", model.provenance.fingerprints);
    write(archive, "", model.standardisation);
    write_transforms(model.transforms, archive);
    if (model.aligned) {
      write(archive, "aligned/", model.aligned->standardisation);
      write_alignment(model.aligned->alignment, "aligned/", archive);
    }
    for (std::size_t i = 0; i < model.predictors.size(); ++i) {
      const std::vector<Member>& members = model.predictors[i].members;
      for (std::size_t j = 0; j < members.size(); ++j) archive.write(path_of(i, j), members[j].trained.parameters);
    }
    return manifest_of(model);
  });
}

Model load_model(const std::filesystem::path& path) {
  std::optional<Model> model;
  load_archive(path, model_kind,
               [&](const Json& manifest, const ArchiveReader& archive) { model = read_model(manifest, archive); });
  return std::move(model).value();
}

}  // namespace sidelight
