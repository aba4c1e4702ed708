#include "sidelight/study/study.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sidelight/study/averages.hpp"

namespace sidelight::study {
namespace {

namespace fs = std::filesystem;

void note_idle_choices(const Variant& variant, const Source& source, Workshop& workshop) {
  for (const char* name : {"simulate", "traces", "samples", "noise", "delay", "desync"}) {
    if (source.stands_in || !variant.choices.contains(name)) continue;
    workshop.note(fmt::format("{} was found, so {} changes nothing: it is for the simulation.", source.name, name));
  }
}

}  // namespace

Study run_study(const StudyOptions& options, const Runtime& runtime) {
  const StudyFile file = read_study(options.file);
  if (!options.data_folder.empty() && !fs::is_directory(options.data_folder)) {
    throw Error(options.data_folder.string(), "is not a folder; give --data the one that holds the traces");
  }
  Study study{file.title, options.folder.empty() ? options.file.stem().concat(".study") : options.folder};
  std::vector<std::vector<Variant>> variants;
  variants.reserve(file.experiments.size());
  for (const Experiment& experiment : file.experiments) variants.push_back(expand(file, experiment));

  Workshop workshop(study.folder, options.data_folder.empty() ? options.file.parent_path() : options.data_folder,
                    runtime);
  // One list for each row, in order.
  std::vector<std::vector<std::string>> hashes;
  for (std::size_t i = 0; i < variants.size(); ++i) {
    Findings& findings = study.experiments.emplace_back(file.experiments[i].title, file.experiments[i].plots);
    for (const Variant& variant : variants[i]) {
      const Source source = workshop.order(job_from(variant.repeats.front())).source;
      if (source.name.empty()) continue;
      note_idle_choices(variant, source, workshop);
      findings.rows.push_back({variant, source});
      hashes.emplace_back();
      for (const Json& settings : variant.repeats) hashes.back().push_back(workshop.order(job_from(settings)).hash);
    }
  }
  study.notes = workshop.notes();
  study.jobs = workshop.jobs();
  if (study.jobs == 0)
    throw Error(options.file.string(), "none of its trace files was found; give --data the folder that holds them");
  study.jobs_run = workshop.work();

  auto own = hashes.begin();
  for (Findings& findings : study.experiments) {
    for (Row& row : findings.rows) {
      std::vector<Json> results;
      for (const std::string& hash : *own++) results.push_back(workshop.result(hash));
      std::set<std::size_t> bytes;
      for (const Json& settings : row.variant.repeats) bytes.insert(job_from(settings).profiling.bytes.front());
      row.figures = average(results, job_from(row.variant.repeats.front()).scoring.likelihood);
      row.figures["bytes"] = bytes;
    }
  }
  return study;
}

}  // namespace sidelight::study
