#include "sidelight/study/workshop.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include "sidelight/core/input_file.hpp"
#include "sidelight/core/version.hpp"
#include "sidelight/study/run_job.hpp"
#include "sidelight/workflow/outputs.hpp"

namespace sidelight::study {
namespace fs = std::filesystem;

Workshop::Workshop(fs::path folder, fs::path data_folder, JobStore& store, Notes& notes, const Runtime& runtime)
    : folder_(std::move(folder)),
      data_folder_(std::move(data_folder)),
      store_(store),
      notes_(notes),
      runtime_(runtime) {}

Source Workshop::supply(Job& job) {
  TraceInput& input = job.input;
  const std::string wanted = input.file.string();
  if (!input.file.empty()) input.file = data_folder_ / input.file;
  for (auto& [name, path] : input.reading.side_files) path = data_folder_ / path;
  // A broken link is a mistake, and not an absence.
  const bool absent = wanted.empty() || fs::symlink_status(input.file).type() == fs::file_type::not_found;
  if (absent && !wanted.empty() && (job.simulation || job.may_be_absent)) {
    notes_.add(fmt::format("{} was not found, so {}; --data FOLDER says where to look.", wanted,
                           job.simulation ? "simulated traces stand in for it" : "its jobs were left out"));
  }
  if (absent && job.simulation) {
    const AesSimulation& simulation = *job.simulation;
    const std::string name =
        name_for({version, simulation.device.describe(), simulation.device.samples, simulation.traces, simulation.key});
    input.file = folder_ / "data" / (name + ".ets");
    input.reading = {};
    make_folder(input.file.parent_path());
    if (!fs::exists(input.file)) simulate_aes(simulation, input.file, runtime_);
    return {simulation.device.describe(), true, true};
  }
  if (absent && job.may_be_absent) return {};
  if (!simulated_.contains(input.file)) {
    const TraceFile file = open_traces(input.file, input.reading, runtime_);
    simulated_[input.file] = !file.simulation.empty();
    sources_[input.file] = file.sources;
  }
  return {wanted, simulated_[input.file]};
}

const std::string& Workshop::checksum(const fs::path& file) {
  std::string& known = checksums_[file];
  if (!known.empty() || file.empty()) return known;
  const InputFile input(file);
  uLong sum = 0;
  std::vector<std::byte> piece(1U << 20U);
  for (std::size_t at = 0; at < input.size(); at += piece.size()) {
    runtime_.progress("Checking the traces", at, input.size());
    piece.resize(std::min(piece.size(), input.size() - at));
    input.read(at, piece);
    sum = crc32_z(sum, reinterpret_cast<const Bytef*>(piece.data()), piece.size());
  }
  return known = fmt::format("{}:{}", input.size(), sum);
}

Ticket Workshop::order(const Json& settings) {
  Job job = job_from(settings);
  runtime_.throw_if_cancelled();
  Source source = supply(job);
  if (source.name.empty()) return {"", source};
  Json inputs = essence_of(job);
  for (const fs::path& file : sources_.try_emplace(job.input.file, 1, job.input.file).first->second) {
    if (std::ranges::count(std::views::values(job.input.reading.side_files), file) == 0)
      inputs["files"].push_back(checksum(file));
  }
  for (const auto& [name, file] : job.input.reading.side_files) inputs["side_files"][name] = checksum(file);
  const std::string hash =
      store_.add(inputs, settings, [job](const Runtime& runtime) { return run_job(job, runtime); });
  for (const char* harmless : {"training", "byte"}) inputs.erase(harmless);
  if (checked_.insert(name_for(inputs)).second) {
    for (std::string& text : check_job(job, runtime_)) notes_.add(std::move(text));
  }

  return {hash, std::move(source)};
}

}  // namespace sidelight::study
