#include "sidelight/workflow/classical/travel.hpp"

namespace sidelight {
namespace {

using NamedFiles = std::map<std::string, std::filesystem::path>;

std::string whole_path(const std::filesystem::path& path) { return path.empty() ? "" : absolute(path).string(); }

Json whole_paths(const NamedFiles& files) {
  Json all = Json::object();
  for (const auto& [name, path] : files) all[name] = whole_path(path);
  return all;
}

NamedFiles files_from(const Json& json) {
  NamedFiles files;
  for (const auto& [name, path] : json.items()) files[name] = path.get<std::string>();
  return files;
}

}  // namespace

Json to_json(const TraceInput& input, const TestOptions& options) {
  const ReadOptions& reading = input.reading;
  if (!reading.held.empty())
    throw UsageError("workers read files, and cannot see arrays in memory; save the arrays where they can");
  return {{"file", whole_path(input.file)},
          {"key", input.key},
          {"side_files", whole_paths(reading.side_files)},
          {"array", reading.array},
          {"raw", reading.raw ? Json{reading.raw->type, reading.raw->byte_order} : Json()},
          {"skip", reading.skip},
          {"samples", or_null(reading.samples)},
          {"transpose", reading.transpose},
          {"decrypt", reading.decrypt},
          {"max_traces", or_null(options.max_traces)},
          {"second_file", whole_path(options.second_file)}};
}

TraceInput input_from(const Json& json) {
  const Json& raw = json.at("raw");
  return {json.at("file").get<std::string>(),
          {.side_files = files_from(json.at("side_files")),
           .array = json.at("array"),
           .raw = raw.is_null() ? std::nullopt : std::optional(RawType{raw.at(0), raw.at(1)}),
           .skip = json.at("skip"),
           .samples = unless_null<std::size_t>(json.at("samples")),
           .transpose = json.at("transpose"),
           .decrypt = json.at("decrypt")},
          json.at("key")};
}

TestOptions options_from(const Json& json) {
  return {.max_traces = unless_null<std::size_t>(json.at("max_traces")),
          .second_file = json.at("second_file").get<std::string>()};
}

Json to_json(const Aim& aim) {
  return {{"leakage", aim.leakage ? Json(aim.leakage->name()) : Json()},
          {"targets", aim.targets},
          {"masks", aim.masks},
          {"tables", whole_paths(aim.tables)},
          {"bytes", or_null(aim.bytes)}};
}

Aim aim_from(const Json& json) {
  const auto leakage = unless_null<std::string>(json.at("leakage"));
  return {leakage ? std::optional<Leakage>(leakage_names.parse(*leakage)) : std::nullopt, json.at("targets"),
          json.at("masks"), files_from(json.at("tables")), unless_null<std::vector<std::size_t>>(json.at("bytes"))};
}

}  // namespace sidelight
