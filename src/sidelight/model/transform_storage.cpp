#include "sidelight/model/transform_storage.hpp"

#include <fmt/format.h>

namespace sidelight {
namespace {

std::string group_of(std::size_t step) { return fmt::format("transforms/{}/", step); }

void write_matrix(const Matrix& matrix, const std::string& path, ArchiveWriter& archive) {
  if (matrix.size() > 0) archive.write(path, std::vector(matrix.data(), matrix.data() + matrix.size()));
}

Matrix read_matrix(const std::string& path, std::size_t columns, const ArchiveReader& archive) {
  const std::vector<float> values = archive.read<float>(path);
  return Matrix::Map(values.data(), values.size() / columns, columns);
}

}  // namespace

Json entry_of(const Alignment& alignment) {
  const Columns compared = alignment.compared();
  return {{"elastic", alignment.elastic},
          {"reach", alignment.reach},
          {"offset", alignment.offset},
          {"scale", alignment.scale},
          {"noise", alignment.noise},
          {"patterns", alignment.patterns.rows()},
          {"prior", !alignment.log_prior.empty()},
          {"window", {compared.first, compared.end()}}};
}

void write_alignment(const Alignment& alignment, const std::string& group, ArchiveWriter& archive) {
  archive.write(group + "reference", alignment.reference);
  if (!alignment.log_prior.empty()) archive.write(group + "log_prior", alignment.log_prior);
  write_matrix(alignment.patterns, group + "patterns", archive);
}

Alignment read_alignment(const Json& entry, const std::string& group, const ArchiveReader& archive) {
  Alignment alignment{entry.at("elastic"),
                      entry.at("reach"),
                      entry.at("offset"),
                      entry.at("scale"),
                      archive.read<float>(group + "reference"),
                      entry.at("noise")};
  const std::size_t samples = alignment.reference.size();
  const auto [first, end] = entry.at("window").get<std::array<std::size_t, 2>>();
  if (entry.at("prior")) alignment.log_prior = archive.read<float>(group + "log_prior");
  if (entry.at("patterns") != 0) alignment.patterns = read_matrix(group + "patterns", samples, archive);
  if (end - first < samples) alignment.window = {first, end - first};
  const bool prior_fits = alignment.log_prior.empty() || alignment.log_prior.size() == 2 * alignment.reach + 1;
  if (first >= end || end > samples || alignment.reach >= samples || !(alignment.scale > 0 && alignment.noise > 0) ||
      !prior_fits)
    archive.fail_damaged("its alignment does not fit its description");
  return alignment;
}

Json entries_of(const Transforms& transforms) {
  Json entries = Json::array();
  for (const Transform& step : transforms) {
    entries.push_back({{"step", describe({&step, 1})},
                       {"linear", step.is_linear()},
                       {"samples", step.samples},
                       {"centred", !step.mean.empty()},
                       {"alignment", step.alignment ? entry_of(*step.alignment) : Json()}});
  }
  return entries;
}

void write_transforms(const Transforms& transforms, ArchiveWriter& archive) {
  for (std::size_t i = 0; i < transforms.size(); ++i) {
    const Transform& step = transforms[i];
    if (!step.mean.empty()) archive.write(group_of(i) + "mean", step.mean);
    if (!step.scale.empty()) archive.write(group_of(i) + "scale", step.scale);
    if (!step.points.empty()) archive.write(group_of(i) + "points", step.points);
    write_matrix(step.components, group_of(i) + "components", archive);
    if (step.alignment) write_alignment(*step.alignment, group_of(i), archive);
  }
}

Transforms read_transforms(const Json& entries, std::size_t samples, const ArchiveReader& archive) {
  Transforms transforms;
  for (const Json& entry : entries) {
    const std::string group = group_of(transforms.size());
    Transforms parsed = parse_transforms(entry.at("step").get<std::string>());
    if (parsed.size() != 1 || entry.at("samples") == 0) archive.fail_damaged("a transform is empty");
    Transform& step = parsed.front();
    step.samples = entry.at("samples");
    if (entry.at("centred")) step.mean = archive.read<double>(group + "mean");
    if (step.kind == TransformKind::standardise) step.scale = archive.read<double>(group + "scale");
    if (step.kind == TransformKind::poi) step.points = archive.read<std::uint32_t>(group + "points");
    if (step.kind == TransformKind::pca) step.components = read_matrix(group + "components", step.samples, archive);
    if (!entry.at("alignment").is_null()) step.alignment = read_alignment(entry.at("alignment"), group, archive);
    if (!step.is_sound() || (!transforms.empty() && transforms.back().samples_out() != step.samples))
      archive.fail_damaged("its transforms do not fit each other");
    transforms.push_back(std::move(step));
  }
  if (!transforms.empty() && transforms.back().samples_out() != samples)
    archive.fail_damaged("its transforms do not fit the rest");
  return transforms;
}

}  // namespace sidelight
