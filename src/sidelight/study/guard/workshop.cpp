#include "sidelight/study/guard/workshop.hpp"

#include "sidelight/core/text.hpp"
#include "sidelight/model/detector_file.hpp"
#include "sidelight/study/guard/run_job.hpp"
#include "sidelight/workflow/outputs.hpp"
#include "sidelight/workflow/remote.hpp"

namespace sidelight::study {

namespace fs = std::filesystem;

GuardWorkshop::GuardWorkshop(const fs::path& folder, fs::path data_folder, JobStore& store, Notes& notes)
    : folder_(folder / "data"), data_folder_(std::move(data_folder)), store_(store), notes_(notes) {}

void GuardWorkshop::find_images(testbed::GalleryFiles& files) {
  const auto find = [&](fs::path& path, std::string_view otherwise) {
    if (path.empty()) return;
    const fs::path named = std::exchange(path, data_folder_ / path);
    if (fs::symlink_status(path).type() != fs::file_type::not_found) return;
    notes_.add(fmt::format("{} was not found, so {}; --data FOLDER says where to look.", named.string(), otherwise));
    path.clear();
  };
  find(files.images, "drawn digits stand in for it");
  for (fs::path& path : files.surrogates) find(path, "its queries were left out");
}

fs::path GuardWorkshop::place(AcceleratorSimulation& simulation) {
  const auto [gallery, fresh] = galleries_.try_emplace(simulation.inputs());
  if (fresh) gallery->second = testbed::Gallery(simulation.gallery).hash();
  const std::string name = name_for({gallery->second, essence_of(simulation)});
  simulation.victims_folder = folder_ / (name + ".victims");
  return folder_ / (name + ".ets");
}

Ticket GuardWorkshop::order(const Json& settings) {
  GuardJob job = guard_job_from(settings);
  find_images(job.simulation.gallery);
  const testbed::Method* evader = job.evader;
  if (evader != nullptr && evader->craft == testbed::Craft::foreign &&
      job.simulation.gallery.surrogates.at(evader->surrogate).empty()) {
    notes_.add(fmt::format("There are no images for {}, so its jobs were left out.", evader->name));
    return {};
  }
  AcceleratorSimulation moved = job.moved();
  const fs::path traces = place(job.simulation);
  const fs::path test = job.moved_to ? place(moved) : traces;
  moved.victims_folder.clear();
  const fs::path detector = folder_ / (name_for({traces.filename().string(), essence_of_detector(job)}) + ".h5");
  Json inputs = essence_of(job);
  inputs["images"] = galleries_.at(job.simulation.inputs());
  // The first job of each detector starts before any that would only wait for it.
  const std::size_t turn = std::min<std::size_t>(detectors_[detector].jobs++, 1);
  const std::string hash = store_.add(
      inputs, settings,
      [=, this](const Runtime& runtime) {
        if (!job.uses_sensor()) return run_software_detector(job, traces, runtime);
        const guard::Detector trained = detector_for(job, traces, detector, runtime);
        return job.evader != nullptr ? run_evasion(job, trained, runtime) : run_test(job, trained, test, runtime);
      },
      turn);
  if (store_.result(hash).is_null()) {
    wanted_.try_emplace(traces, job.simulation, hash);
    wanted_.try_emplace(test, moved, hash);
  }
  const std::optional<nn::Network>& network = job.simulation.victim.network;
  return {hash,
          {fmt::format("{} of {}, {} queries each", counted(job.simulation.victims, "simulated victim"),
                       network ? nn::describe(*network) : "random layers", with_commas(job.simulation.queries.count)),
           true, true}};
}

void GuardWorkshop::simulate(const std::string& name, const Runtime& runtime) {
  const fs::path path = folder_ / name;
  make_folder(folder_);
  if (!fs::exists(path)) simulate_accelerator(wanted_.at(path).first, path, runtime);
}

void GuardWorkshop::simulate(const Runtime& runtime) {
  std::vector<fs::path> due;
  std::ranges::copy_if(std::views::keys(wanted_), std::back_inserter(due),
                       [](const fs::path& path) { return !fs::exists(path); });
  if (runtime.cluster) {
    const auto job_at = [&](std::size_t i) {
      Json job = store_.remote_job(wanted_.at(due[i]).second);
      job["simulate"] = due[i].filename().string();
      return job;
    };
    return hand_out(due.size(), job_at, "Simulating", runtime, [](std::size_t, const Json&) {});
  }
  for (std::size_t done = 0; done < due.size(); ++done) {
    Runtime own = runtime;
    own.on_progress = [&](std::string_view stage, double part) {
      if (stage == "Simulating") runtime.progress(stage, 1000 * (done + part), 1000 * due.size());
    };
    simulate(due[done].filename().string(), own);
  }
}

guard::Detector GuardWorkshop::detector_for(const GuardJob& job, const fs::path& traces, const fs::path& path,
                                            const Runtime& runtime) {
  const std::scoped_lock lock(detectors_.at(path).training);
  if (fs::exists(path)) return load_detector(path);
  guard::Detector detector =
      train_detector({.file = traces, .leave_out = left_out_of_training(job)}, job.training, runtime);
  save_detector(detector, path);
  return detector;
}

}  // namespace sidelight::study
