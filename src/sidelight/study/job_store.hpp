#pragma once

#include <filesystem>
#include <map>

#include "sidelight/core/runtime.hpp"
#include "sidelight/model/json.hpp"

namespace sidelight::study {

// A name that follows from these, and from nothing else.
std::string name_for(const Json& inputs);

// Keeps the result of each job in a folder, under a hash of its inputs, and runs those that have none.
class JobStore {
 public:
  // `site` tells a cluster's workers where the study's folders are.
  JobStore(const std::filesystem::path& folder, Json site, const Runtime& runtime)
      : folder_(folder / "jobs"), site_(std::move(site)), runtime_(runtime) {}

  // Returns the hash. Jobs start in the order in which they came, those of an earlier `turn` first. From its
  // `settings`, a worker can order the same job.
  std::string add(Json inputs, Json settings, std::function<Json(const Runtime&)> run, std::size_t turn = 0);

  // What a worker needs to order it.
  Json remote_job(const std::string& hash) const;
  Json run(const std::string& hash) const { return jobs_.at(hash).run(runtime_); }

  std::size_t size() const { return jobs_.size(); }
  // Null if there is none, or it is damaged.
  Json result(const std::string& hash) const;
  // Returns how many it ran.
  std::size_t work();

 private:
  struct Entry {
    Json inputs;
    Json settings;
    std::function<Json(const Runtime&)> run;
  };

  std::filesystem::path path_of(const std::string& hash) const { return folder_ / (hash + ".json"); }

  void keep(const std::string& hash, const Json& result);
  void work_here(std::span<const std::string> due);
  void work_on_cluster(std::span<const std::string> due);

  std::filesystem::path folder_;
  Json site_;
  std::atomic<std::size_t> finished_ = 0;
  const Runtime& runtime_;
  std::map<std::string, Entry> jobs_;
  std::multimap<std::size_t, std::string> order_;
};

}  // namespace sidelight::study
