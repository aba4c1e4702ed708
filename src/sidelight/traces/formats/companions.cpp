#include "sidelight/traces/formats/companions.hpp"

#include <nlohmann/json.hpp>

#include "sidelight/core/text_file.hpp"
#include "sidelight/traces/formats/ets_layout.hpp"
#include "sidelight/traces/formats/npy.hpp"

namespace sidelight {

namespace fs = std::filesystem;
using nlohmann::json;

std::string description_of(const TraceFile& file, std::span<const std::string> companions) {
  const Sampling& sampling = file.sampling;
  json about{{"sidelight_format", trace_set_kind},
             {"sidelight_format_version", trace_set_format_version},
             {simulation_attribute, file.simulation},
             {history_attribute, file.history},
             {"readings_per_second", sampling.readings_per_second},
             {"reading_average", sampling.average},
             {"reading_full_scale", sampling.full_scale},
             {"sensor_delays", sampling.delays},
             {"fields", std::vector(companions.begin(), companions.end())}};
  if (sampling.trigger_at) about["trigger_at"] = *sampling.trigger_at;
  return about.dump(-1, ' ', true, json::error_handler_t::replace);
}

std::vector<std::string> take_description(std::string_view text, TraceFile& file) {
  const json about = json::parse(text, nullptr, false);
  if (!about.is_object() || !about.contains("sidelight_format")) return {};
  try {
    if (about.at("sidelight_format_version") > trace_set_format_version)
      throw Error(file.traces.file(), "is a trace set in a later format; upgrade Sidelight");
    file.simulation = about.at(simulation_attribute);
    file.history = about.at(history_attribute);
    file.sampling = {about.at("readings_per_second"), about.at("reading_average"), about.at("reading_full_scale"),
                     std::nullopt, about.at("sensor_delays")};
    if (about.contains("trigger_at")) file.sampling.trigger_at = about.at("trigger_at").get<std::size_t>();
    return about.at("fields");
  } catch (const json::exception&) {
    throw Error(file.traces.file(), "its description is damaged; convert it again");
  }
}

fs::path companion_path(const fs::path& traces, const std::string& field) {
  std::string safe = field;
  std::ranges::replace(safe, '/', '_');
  return traces.parent_path() / (traces.stem().string() + "." + safe + ".npy");
}

fs::path description_path(const fs::path& traces) {
  return traces.parent_path() / (traces.stem().string() + ".about.json");
}

void add_companions(TraceFile& file, const fs::path& traces) {
  if (!fs::exists(description_path(traces))) return;
  file.sources.push_back(description_path(traces));
  for (const std::string& name : take_description(read_text(description_path(traces)), file)) {
    const fs::path& path = file.sources.emplace_back(companion_path(traces, name));
    file.traces.add_field(name, npy_source(std::make_shared<const InputFile>(path)).field(name));
  }
}

}  // namespace sidelight
