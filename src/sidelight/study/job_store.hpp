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
  JobStore(const std::filesystem::path& folder, const Runtime& runtime) : folder_(folder / "jobs"), runtime_(runtime) {}

  // Returns the hash. Jobs start in the order in which they came, those of an earlier `turn` first.
  std::string add(Json inputs, std::function<Json(const Runtime&)> run, std::size_t turn = 0);

  std::size_t size() const { return jobs_.size(); }
  // Null if there is none, or it is damaged.
  Json result(const std::string& hash) const;
  // Returns how many it ran.
  std::size_t work();

 private:
  struct Entry {
    Json inputs;
    std::function<Json(const Runtime&)> run;
  };

  std::filesystem::path path_of(const std::string& hash) const { return folder_ / (hash + ".json"); }

  std::filesystem::path folder_;
  const Runtime& runtime_;
  std::map<std::string, Entry> jobs_;
  std::multimap<std::size_t, std::string> order_;
};

}  // namespace sidelight::study
