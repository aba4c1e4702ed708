#include "sidelight/model/model_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sidelight/model/archive.hpp"
#include "sidelight/model/manifest.hpp"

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

AlignedInput read_aligned(const Json& entry, const ArchiveReader& archive) {
  Alignment alignment = alignment_from(entry);
  alignment.reference = archive.read<float>("aligned/reference");
  if (!alignment.elastic) alignment.log_prior = archive.read<float>("aligned/log_prior");
  if (entry.at("patterns") != 0) {
    const std::vector<float> patterns = archive.read<float>("aligned/patterns");
    const std::size_t samples = alignment.reference.size();
    alignment.patterns = Matrix::Map(patterns.data(), patterns.size() / samples, samples);
  }
  return {std::move(alignment), read_standardisation(archive, "aligned/")};
}

bool fits(const Standardisation& standardisation, const Model& model) {
  return standardisation.samples() == model.samples() && standardisation.scale().size() == model.samples();
}

bool fits(const AlignedInput& aligned, const Model& model) {
  const Alignment& alignment = aligned.alignment;
  return fits(aligned.standardisation, model) && alignment.reference.size() == model.samples() &&
         alignment.reach <= model.samples() / 4 && alignment.scale > 0 && alignment.noise > 0 &&
         (alignment.elastic || alignment.log_prior.size() == 2 * alignment.reach + 1);
}

bool fits(const EffectivePrior& prior, Leakage leakage) {
  return prior.class_counts().size() == Target{leakage}.classes() && std::ranges::min(prior.class_counts()) >= 0;
}

bool fits(const Predictor& predictor, const Model& model) {
  const auto member_fits = [&](const Member& member) {
    const nn::TrainedNetwork& trained = member.trained;
    return (member.leakage == model.leakage() || member.leakage == coarse(model.leakage())) &&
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
  model.provenance.fingerprints = archive.read<std::uint64_t>("fingerprints");
  if (!manifest.at("alignment").is_null()) model.aligned = read_aligned(manifest.at("alignment"), archive);
  for (const Json& entry : manifest.at("predictors")) {
    std::vector<Member>& members = model.predictors.emplace_back(predictor_from(entry)).members;
    for (std::size_t i = 0; i < members.size(); ++i)
      members[i].trained.parameters = archive.read<float>(path_of(model.predictors.size() - 1, i));
  }
  if (model.predictors.empty() || model.provenance.profiling_traces() == 0) archive.fail_damaged("it is empty");
  if (!fits(model.standardisation, model) || (model.aligned && !fits(*model.aligned, model)) ||
      !std::ranges::all_of(model.predictors, [&](const Predictor& predictor) { return fits(predictor, model); })) {
    archive.fail_damaged("its arrays do not fit its description");
  }
  return model;
}

}  // namespace

void save_model(const Model& model, const std::filesystem::path& path) {
  save_archive(path, model_kind, [&](ArchiveWriter& archive) {
    archive.write("fingerprints", model.provenance.fingerprints);
    write(archive, "", model.standardisation);
    if (model.aligned) {
      const Alignment& alignment = model.aligned->alignment;
      const Matrix& patterns = alignment.patterns;
      write(archive, "aligned/", model.aligned->standardisation);
      archive.write("aligned/reference", alignment.reference);
      if (!alignment.elastic) archive.write("aligned/log_prior", alignment.log_prior);
      if (patterns.size() > 0)
        archive.write("aligned/patterns", std::vector(patterns.data(), patterns.data() + patterns.size()));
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
