#pragma once

#include <set>

#include "sidelight/study/job.hpp"
#include "sidelight/study/job_store.hpp"
#include "sidelight/study/ticket.hpp"

namespace sidelight::study {

// Orders the jobs of a study of AES, and keeps its simulated traces in its folder.
class Workshop {
 public:
  // Jobs name their files from `data_folder`.
  Workshop(std::filesystem::path folder, std::filesystem::path data_folder, JobStore& store, Notes& notes,
           const Runtime& runtime);

  // Finds or simulates the job's traces and checks that it can run, so that a mistake shows before hours are spent.
  Ticket order(const Json& settings);

 private:
  Source supply(Job& job);
  const std::string& checksum(const std::filesystem::path& file);

  std::filesystem::path folder_;
  std::filesystem::path data_folder_;
  JobStore& store_;
  Notes& notes_;
  const Runtime& runtime_;
  std::map<std::filesystem::path, std::string> checksums_;
  std::map<std::filesystem::path, bool> simulated_;
  // The files that a trace file, folder or project is made of.
  std::map<std::filesystem::path, std::vector<std::filesystem::path>> sources_;
  std::set<std::string> checked_;
};

}  // namespace sidelight::study
