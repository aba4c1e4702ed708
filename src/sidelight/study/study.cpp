#include "sidelight/study/study.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sidelight/study/averages.hpp"
#include "sidelight/study/guard/workshop.hpp"
#include "sidelight/study/workshop.hpp"

namespace sidelight::study {
namespace {

namespace fs = std::filesystem;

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
  JobStore store(study.folder, runtime);
  Notes notes;
  Workshop workshop(study.folder, data_folder, store, notes, runtime);
  GuardWorkshop guard_workshop(study.folder, data_folder, store, notes);
  std::vector<std::vector<std::string>> hashes;
  for (std::size_t i = 0; i < variants.size(); ++i) {
    Findings& findings = study.experiments.emplace_back(file.experiments[i]);
    for (const Variant& variant : variants[i]) {
      std::vector<std::string> own;
      Source source;
      for (const Json& settings : variant.repeats) {
        const Ticket ticket =
            file.guards ? guard_workshop.order(guard_job_from(settings)) : workshop.order(job_from(settings));
        own.push_back(ticket.hash);
        source = ticket.source;
      }
      if (source.name.empty()) continue;
      note_idle_choices(variant, source, notes);
      findings.rows.push_back({variant, source});
      hashes.push_back(std::move(own));
    }
  }
  study.notes = notes.all;
  study.jobs = store.size();
  if (study.jobs == 0)
    throw Error(options.file.string(), "none of its trace files was found; give --data the folder that holds them");
  guard_workshop.simulate(runtime);
  study.jobs_run = store.work();

  add_figures(study, hashes, store);
  return study;
}

}  // namespace sidelight::study
