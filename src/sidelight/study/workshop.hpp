#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "sidelight/study/job.hpp"

namespace sidelight::study {

// Where a job's traces came from.
struct Source {
  // Empty if the traces are optional and absent.
  std::string name;

  bool simulated = false;
  // Whether the study simulated them, and did not read them.
  bool stands_in = false;
};

// A study's folder, which keeps simulated traces and the result of each job under a hash of its inputs.
class Workshop {
 public:
  // Jobs name their files from `data_folder`.
  Workshop(std::filesystem::path folder, std::filesystem::path data_folder, const Runtime& runtime);

  struct Ticket {
    // Empty if the job was passed over.
    std::string hash;
    Source source;
  };
  // Finds or simulates the job's traces and checks that it can run, so that a mistake shows before hours are spent.
  Ticket order(Job job);

  // What a reader must know of the traces, each once.
  const std::vector<std::string>& notes() const { return notes_; }
  void note(std::string text);

  std::size_t jobs() const { return jobs_.size(); }
  // Runs those that have no result yet, and returns how many they were.
  std::size_t work();
  // Null if there is none, or it is damaged.
  Json result(const std::string& hash) const;

 private:
  Source supply(Job& job);
  const std::string& checksum(const std::filesystem::path& file);
  std::filesystem::path result_path(const std::string& hash) const { return folder_ / "jobs" / (hash + ".json"); }

  std::filesystem::path folder_;
  std::filesystem::path data_folder_;
  const Runtime& runtime_;
  std::map<std::filesystem::path, std::string> checksums_;
  std::map<std::filesystem::path, bool> simulated_;
  std::set<std::string> checked_;
  std::map<std::string, Job> jobs_;
  std::vector<std::string> order_;
  std::vector<std::string> notes_;
};

}  // namespace sidelight::study
