#include "sidelight/study/study.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sidelight/nn/engine.hpp"
#include "sidelight/study/averages.hpp"
#include "sidelight/study/guard/workshop.hpp"
#include "sidelight/study/workshop.hpp"
#include "sidelight/workflow/classical/passes.hpp"
#include "sidelight/workflow/outputs.hpp"
#include "sidelight/workflow/remote.hpp"

namespace sidelight::study {
namespace {

namespace fs = std::filesystem;

// All that orders and runs a study's jobs.
struct Works {
  Works(const fs::path& folder, const fs::path& data_folder, bool of_guarding, const Runtime& runtime)
      : guards(of_guarding),
        store(folder,
              {{"folder", absolute(folder).string()},
               {"data", (fs::current_path() / data_folder).string()},
               {"guards", guards},
               {"device", runtime.device},
               {"memory", runtime.memory}},
              runtime),
        workshop(folder, data_folder, store, notes, runtime),
        guard_workshop(folder, data_folder, store, notes) {}

  Ticket order(const Json& settings) { return guards ? guard_workshop.order(settings) : workshop.order(settings); }

  bool guards;
  JobStore store;
  Notes notes;
  Workshop workshop;
  GuardWorkshop guard_workshop;
};

// The hash covers the traces' content, so a worker that sees other files cannot run the job.
Json run_study_job(const Json& job, Runtime runtime) {
  const Json& site = job.at("site");
  runtime.device = site.at("device");
  runtime.memory = site.at("memory");
  nn::check_device(runtime.device);
  const std::string folder = site.at("folder");
  if (!fs::is_directory(folder)) throw Error(folder, "is not there; put the study's folder on a shared file system");
  Works works(folder, site.at("data").get<std::string>(), site.at("guards"), runtime);
  const std::string hash = works.order(job.at("settings")).hash;
  if (hash != job.at("hash").get<std::string>())
    throw Error(site.at("data").get<std::string>(),
                "has other files than the client has there; put them on a shared file system");
  if (!job.contains("simulate")) return works.store.run(hash);
  works.guard_workshop.simulate(job["simulate"], runtime);
  return {};
}

void note_idle_choices(const Variant& variant, const Source& source, Notes& notes) {
  for (const char* name : {"simulate", "traces", "samples", "noise", "delay", "desync"}) {
    if (source.stands_in || !variant.choices.contains(name)) continue;
    notes.add(fmt::format("{} was found, so {} changes nothing: it is for the simulation.", source.name, name));
  }
}

Json aes_figures(const Variant& variant, std::vector<Json> results) {
  Json figures = average(std::move(results), job_from(variant.repeats.front()).scoring.likelihood);
  std::set<std::size_t> bytes;
  for (const Json& settings : variant.repeats) bytes.insert(job_from(settings).profiling.bytes.front());
  figures["bytes"] = bytes;
  return figures;
}

// `hashes` has a list for each row, in order.
void add_figures(Study& study, const std::vector<std::vector<std::string>>& hashes, const JobStore& store) {
  auto own = hashes.begin();
  for (Findings& findings : study.experiments) {
    for (Row& row : findings.rows) {
      std::vector<Json> results;
      for (const std::string& hash : *own++) results.push_back(store.result(hash));
      row.figures = study.guards ? average_numbers(results) : aes_figures(row.variant, results);
    }
  }
}

}  // namespace

Study run_study(const StudyOptions& options, const Runtime& runtime) {
  const StudyFile file = read_study(options.file);
  if (!options.data_folder.empty() && !fs::is_directory(options.data_folder)) {
    throw Error(options.data_folder.string(), "is not a folder; give --data the one that holds the traces");
  }
  Study study{file.title, options.folder.empty() ? options.file.stem().concat(".study") : options.folder, file.guards};
  std::vector<std::vector<Variant>> variants;
  variants.reserve(file.experiments.size());
  for (const Experiment& experiment : file.experiments) variants.push_back(expand(file, experiment));

  const fs::path data_folder = options.data_folder.empty() ? options.file.parent_path() : options.data_folder;
  Works works(study.folder, data_folder, file.guards, runtime);
  std::vector<std::vector<std::string>> hashes;
  for (std::size_t i = 0; i < variants.size(); ++i) {
    Findings& findings = study.experiments.emplace_back(file.experiments[i]);
    for (const Variant& variant : variants[i]) {
      std::vector<std::string> own;
      Source source;
      for (const Json& settings : variant.repeats) {
        const Ticket ticket = works.order(settings);
        own.push_back(ticket.hash);
        source = ticket.source;
      }
      if (source.name.empty()) continue;
      note_idle_choices(variant, source, works.notes);
      findings.rows.push_back({variant, source});
      hashes.push_back(std::move(own));
    }
  }
  study.notes = works.notes.all;
  study.jobs = works.store.size();
  if (study.jobs == 0)
    throw Error(options.file.string(), "none of its trace files was found; give --data the folder that holds them");
  make_folder(study.folder);
  works.guard_workshop.simulate(runtime);
  study.jobs_run = works.store.work();
  add_figures(study, hashes, works.store);
  return study;
}

std::string run_remote_job(std::string_view job, const Runtime& runtime) {
  return answer(job, [&](const Json& own) {
    return own.contains("pass") ? run_pass(own, runtime) : run_study_job(own, runtime);
  });
}

}  // namespace sidelight::study
