#include "sidelight/study/workshop.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <fstream>

#include "sidelight/core/atomic_file.hpp"
#include "sidelight/core/hash.hpp"
#include "sidelight/core/input_file.hpp"
#include "sidelight/core/parallel.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/core/version.hpp"
#include "sidelight/study/run_job.hpp"
#include "sidelight/workflow/outputs.hpp"

namespace sidelight::study {
namespace {

namespace fs = std::filesystem;

std::string name_for(const Json& inputs) { return fmt::format("{:016x}", hash_of(to_text(inputs))); }

}  // namespace

Workshop::Workshop(fs::path folder, fs::path data_folder, const Runtime& runtime)
    : folder_(std::move(folder)), data_folder_(std::move(data_folder)), runtime_(runtime) {}

void Workshop::note(std::string text) {
  if (std::ranges::count(notes_, text) == 0) notes_.push_back(std::move(text));
}

Source Workshop::supply(Job& job) {
  TraceInput& input = job.input;
  const std::string wanted = input.file.string();
  for (fs::path* path :
       {&input.file, &input.side_files.plaintexts, &input.side_files.ciphertexts, &input.side_files.keys}) {
    if (!path->empty()) *path = data_folder_ / *path;
  }
  // A broken link is a mistake, and not an absence.
  const bool absent = wanted.empty() || fs::symlink_status(input.file).type() == fs::file_type::not_found;
  if (absent && !wanted.empty() && (job.simulation || job.may_be_absent)) {
    note(fmt::format("{} was not found, so {}; --data FOLDER says where to look.", wanted,
                     job.simulation ? "simulated traces stand in for it" : "its jobs were left out"));
  }
  if (absent && job.simulation) {
    const AesSimulation& simulation = *job.simulation;
    const std::string name =
        name_for({version, simulation.device.describe(), simulation.device.samples, simulation.traces, simulation.key});
    input.file = folder_ / "data" / (name + ".ets");
    input.side_files = {};
    make_folder(input.file.parent_path());
    if (!fs::exists(input.file)) simulate_aes(simulation, input.file, runtime_);
    return {simulation.device.describe(), true, true};
  }
  if (absent && job.may_be_absent) return {};
  if (!simulated_.contains(input.file))
    simulated_[input.file] = !open_traces(input.file, input.side_files).simulation.empty();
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

Workshop::Ticket Workshop::order(Job job) {
  runtime_.throw_if_cancelled();
  Source source = supply(job);
  if (source.name.empty()) return {"", source};
  Json inputs = essence_of(job);
  for (const fs::path& file : job.input.paths()) inputs["files"].push_back(checksum(file));
  const std::string hash = name_for(inputs);
  for (const char* harmless : {"training", "byte"}) inputs.erase(harmless);
  if (checked_.insert(name_for(inputs)).second) {
    for (std::string& text : check_job(job, runtime_)) note(std::move(text));
  }
  if (jobs_.emplace(hash, std::move(job)).second) order_.push_back(hash);
  return {hash, std::move(source)};
}

Json Workshop::result(const std::string& hash) const {
  const Json stored = Json::parse(std::ifstream(result_path(hash)), nullptr, false);
  const bool whole =
      stored.is_object() && stored.contains("result") && stored.value("checksum", Json()) == name_for(stored["result"]);
  return whole ? stored["result"] : Json();
}

std::size_t Workshop::work() {
  std::vector<std::string> due;
  std::ranges::copy_if(order_, std::back_inserter(due),
                       [&](const std::string& hash) { return result(hash).is_null(); });
  make_folder(folder_ / "jobs");
  // Threads change rounding, so they follow the study's size, and not how much of it is left.
  const bool side_by_side = std::cmp_greater_equal(jobs_.size(), runtime_.threads);
  const std::string stage = "Running " + counted(due.size(), "job");
  std::atomic<std::size_t> finished = 0;
  try {
    parallel_for(side_by_side ? runtime_.threads : 1, due.size(), [&](std::size_t i) {
      Runtime own = runtime_;
      if (side_by_side) own.threads = 1;
      if (due.size() > 1)
        own.on_progress = [&](std::string_view, double done) {
          runtime_.progress(stage, 1000 * (finished + done), 1000 * due.size());
        };
      const Job& job = jobs_.at(due[i]);
      const Json outcome = run_job(job, own);
      write_atomically(result_path(due[i]),
                       to_text({{"inputs", essence_of(job)}, {"checksum", name_for(outcome)}, {"result", outcome}}));
      ++finished;
    });
  } catch (const Cancelled&) {
    throw Cancelled(fmt::format("{} of {} are kept, and the same command carries on",
                                jobs_.size() - due.size() + finished, counted(jobs_.size(), "job")));
  }
  return due.size();
}

}  // namespace sidelight::study
