#include "sidelight/study/job_store.hpp"

#include <fmt/format.h>

#include <fstream>
#include <ranges>
#include <set>

#include "sidelight/core/atomic_file.hpp"
#include "sidelight/core/hash.hpp"
#include "sidelight/core/parallel.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/workflow/outputs.hpp"
#include "sidelight/workflow/remote.hpp"

namespace sidelight::study {

std::string name_for(const Json& inputs) { return fmt::format("{:016x}", hash_of(to_text(inputs))); }

std::string JobStore::add(Json inputs, Json settings, std::function<Json(const Runtime&)> run, std::size_t turn) {
  std::string hash = name_for(inputs);
  if (jobs_.emplace(hash, Entry{std::move(inputs), std::move(settings), std::move(run)}).second)
    order_.emplace(turn, hash);
  return hash;
}

Json JobStore::result(const std::string& hash) const {
  const Json stored = Json::parse(std::ifstream(path_of(hash)), nullptr, false);
  const bool whole =
      stored.is_object() && stored.contains("result") && stored.value("checksum", Json()) == name_for(stored["result"]);
  return whole ? stored["result"] : Json();
}

Json JobStore::remote_job(const std::string& hash) const {
  return {{"site", site_}, {"settings", jobs_.at(hash).settings}, {"hash", hash}};
}

void JobStore::keep(const std::string& hash, const Json& result) {
  write_atomically(path_of(hash),
                   to_text({{"inputs", jobs_.at(hash).inputs}, {"checksum", name_for(result)}, {"result", result}}));
  ++finished_;
}

void JobStore::work_here(std::span<const std::string> due) {
  // Threads change rounding, so they follow the study's size, and not how much of it is left.
  const bool side_by_side = std::cmp_greater_equal(jobs_.size(), runtime_.threads);
  const std::string stage = "Running " + counted(due.size(), "job");
  parallel_for(side_by_side ? runtime_.threads : 1, due.size(), [&](std::size_t i) {
    Runtime own = runtime_;
    if (side_by_side) own.threads = 1;
    if (due.size() > 1)
      own.on_progress = [&](std::string_view, double done) {
        runtime_.progress(stage, 1000 * (finished_ + done), 1000 * due.size());
      };
    keep(due[i], jobs_.at(due[i]).run(own));
  });
}

// Workers cannot wait for each other's detectors, so a turn ends before the next begins.
void JobStore::work_on_cluster(std::span<const std::string> due) {
  std::map<std::size_t, std::vector<std::string>> turns;
  const std::set<std::string> wanted(due.begin(), due.end());
  for (const auto& [turn, hash] : order_) {
    if (wanted.contains(hash)) turns[turn].push_back(hash);
  }
  for (const std::vector<std::string>& hashes : std::views::values(turns)) {
    hand_out(
        hashes.size(), [&](std::size_t i) { return remote_job(hashes[i]); }, "Running " + counted(hashes.size(), "job"),
        runtime_, [&](std::size_t i, const Json& result) { keep(hashes[i], result); });
  }
}

std::size_t JobStore::work() {
  std::vector<std::string> due;
  std::ranges::copy_if(std::views::values(order_), std::back_inserter(due),
                       [&](const std::string& hash) { return result(hash).is_null(); });
  make_folder(folder_);
  try {
    runtime_.cluster ? work_on_cluster(due) : work_here(due);
  } catch (const Cancelled&) {
    throw Cancelled(fmt::format("{} of {} are kept, and the same command carries on",
                                jobs_.size() - due.size() + finished_, counted(jobs_.size(), "job")));
  }
  return due.size();
}

}  // namespace sidelight::study
