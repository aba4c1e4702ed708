#pragma once

#include <mutex>

#include "sidelight/study/guard/job.hpp"
#include "sidelight/study/job_store.hpp"
#include "sidelight/study/ticket.hpp"

namespace sidelight::study {

// Orders the jobs of a study of guarding, and keeps in its folder the traces, victims and detectors that they share.
class GuardWorkshop {
 public:
  GuardWorkshop(const std::filesystem::path& folder, std::filesystem::path data_folder, JobStore& store, Notes& notes);

  Ticket order(const Json& settings);
  // Makes the traces of the jobs that have no result, each set on all threads.
  void simulate(const Runtime& runtime);
  // Only the set of that name, for a cluster.
  void simulate(const std::string& name, const Runtime& runtime);

 private:
  void find_images(testbed::GalleryFiles& files);
  // Returns where its traces will be.
  std::filesystem::path place(AcceleratorSimulation& simulation);
  guard::Detector detector_for(const GuardJob& job, const std::filesystem::path& traces,
                               const std::filesystem::path& path, const Runtime& runtime);

  std::filesystem::path folder_;
  std::filesystem::path data_folder_;
  JobStore& store_;
  Notes& notes_;
  std::map<std::vector<std::filesystem::path>, std::uint64_t> galleries_;
  // With the hash of a job that wants each.
  std::map<std::filesystem::path, std::pair<AcceleratorSimulation, std::string>> wanted_;
  struct Shared {
    std::mutex training;
    std::size_t jobs = 0;
  };
  std::map<std::filesystem::path, Shared> detectors_;
};

}  // namespace sidelight::study
