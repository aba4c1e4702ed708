#include "sidelight/model/judge_storage.hpp"

#include "sidelight/model/manifest.hpp"

namespace sidelight {
namespace {

using namespace guard;

Json settings_of(const Blocks& view) { return {{"window", view.window}, {"steps", view.steps}}; }
Json settings_of(const Envelope& view) {
  return {{"block", view.block}, {"edges", view.edges}, {"noise", view.noise}, {"flicker", view.flicker}};
}
Json settings_of(const Instants& view) { return {{"samples", view.samples}}; }
Json settings_of(const Shapes& view) { return {{"block", view.block}, {"dilations", view.dilations}}; }
Json settings_of(const Residual& view) {
  return {{"samples", view.whole.samples.size()},
          {"components", view.whole.size()},
          {"early_components", view.early.size()}};
}

bool fits(const Blocks& view, std::size_t samples) {
  return view.window <= samples && view.steps >= 1 && view.steps <= samples;
}
bool fits(const Envelope& view, std::size_t samples) {
  return std::has_single_bit(view.block) && view.block <= samples / 2 && view.edges.size() >= 2 && view.noise > 0 &&
         view.flicker > 0;
}
bool fits(const Instants& view, std::size_t samples) {
  return !view.samples.empty() && std::ranges::max(view.samples) < samples;
}
bool fits(const Shapes& view, std::size_t samples) {
  return view.block >= 1 && view.thresholds.size() == view.dilations.size() * Shapes::filters * Shapes::levels &&
         std::ranges::max(view.dilations) <= samples;
}
bool fits(const Residual& view, std::size_t /*samples*/) {
  const auto is_whole = [](const Residual::Projection& own) {
    return own.mean.size() == own.samples.size() && own.components.size() == own.size() * own.samples.size();
  };
  return is_whole(view.whole) && is_whole(view.early);
}

void write_projection(const Residual::Projection& projection, const std::string& group, ArchiveWriter& archive) {
  archive.write(group + "samples", projection.samples);
  archive.write(group + "centre", projection.mean);
  archive.write(group + "components", projection.components);
  archive.write(group + "steps", projection.steps);
}

Residual::Projection read_projection(const std::string& group, const ArchiveReader& archive) {
  return {archive.read<std::uint32_t>(group + "samples"), archive.read<float>(group + "centre"),
          archive.read<std::int8_t>(group + "components"), archive.read<float>(group + "steps")};
}

View read_view(const Json& entry, const std::string& group, const ArchiveReader& archive) {
  const Json& settings = entry.at("settings");
  const std::string name = entry.at("view");
  if (name == "blocks") return Blocks{settings.at("window"), settings.at("steps")};
  if (name == "envelope")
    return Envelope{settings.at("block"), settings.at("edges"), settings.at("noise"), settings.at("flicker")};
  if (name == "instants") return Instants{settings.at("samples")};
  if (name == "shapes")
    return Shapes{settings.at("block"), settings.at("dilations"), archive.read<float>(group + "thresholds")};
  if (name != "residual") archive.fail_damaged("it has an unknown view");
  return Residual{read_projection(group, archive), settings.value("early_components", 0) > 0
                                                       ? read_projection(group + "early/", archive)
                                                       : Residual::Projection{}};
}

}  // namespace

Json entry_of(const Judge& judge, const Classes& classes) {
  return {{"view", view_names.at(judge.view.index())},
          {"settings", std::visit([](const auto& view) { return settings_of(view); }, judge.view)},
          {"network", nn::describe(judge.network)},
          {"trainable_parameters", judge.plan(classes).trainable_parameters()},
          {"best_epoch", judge.trained.best_epoch},
          {"history", history_of(judge.trained.history)}};
}

void write_judge(const Judge& judge, const std::string& group, ArchiveWriter& archive) {
  archive.write(group + "mean", judge.standardisation.mean());
  archive.write(group + "scale", judge.standardisation.scale());
  archive.write(group + "parameters", judge.trained.parameters);
  if (const auto* shapes = std::get_if<Shapes>(&judge.view)) archive.write(group + "thresholds", shapes->thresholds);
  if (const auto* residual = std::get_if<Residual>(&judge.view)) {
    write_projection(residual->whole, group, archive);
    if (residual->early.size() > 0) write_projection(residual->early, group + "early/", archive);
  }
}

Judge read_judge(const Json& entry, const std::string& group, const ArchiveReader& archive, const Detector& detector) {
  const std::string layers = entry.at("network");
  Judge judge{read_view(entry, group, archive),
              {archive.read<double>(group + "mean"), archive.read<double>(group + "scale")},
              layers.empty() ? nn::Network{} : nn::parse_network(layers),
              {archive.read<float>(group + "parameters"), history_from(entry.at("history")), entry.at("best_epoch")}};
  if (!std::visit([&](const auto& view) { return fits(view, detector.samples); }, judge.view) ||
      judge.standardisation.samples() != shape_of(judge.view).size() ||
      judge.standardisation.scale().size() != judge.standardisation.samples() ||
      judge.trained.parameters.size() != judge.plan(detector.classes).parameters()) {
    archive.fail_damaged("its arrays do not fit its description");
  }
  return judge;
}

}  // namespace sidelight
