#include "sidelight/study/job_store.hpp"

#include <fmt/format.h>

#include <fstream>
#include <ranges>

#include "sidelight/core/atomic_file.hpp"
#include "sidelight/core/hash.hpp"
#include "sidelight/core/parallel.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/workflow/outputs.hpp"

namespace sidelight::study {

std::string name_for(const Json& inputs) { return fmt::format("{:016x}", hash_of(to_text(inputs))); }

std::string JobStore::add(Json inputs, std::function<Json(const Runtime&)> run, std::size_t turn) {
  std::string hash = name_for(inputs);
  if (jobs_.emplace(hash, Entry{std::move(inputs), std::move(run)}).second) order_.emplace(turn, hash);
  return hash;
}

Json JobStore::result(const std::string& hash) const {
  const Json stored = Json::parse(std::ifstream(path_of(hash)), nullptr, false);
  const bool whole =
      stored.is_object() && stored.contains("result") && stored.value("checksum", Json()) == name_for(stored["result"]);
  return whole ? stored["result"] : Json();
}

std::size_t JobStore::work() {
  std::vector<std::string> due;
  std::ranges::copy_if(std::views::values(order_), std::back_inserter(due),
                       [&](const std::string& hash) { return result(hash).is_null(); });
  make_folder(folder_);
  // Threads change rounding, so they follow the study's size, and not how much of it is left.
  const bool side_by_side = std::cmp_greater_equal(jobs_.size(), runtime_.threads);
  const std::string stage = "Running " + counted(due.size(), "job");
  std::atomic<std::size_t> finished = 0;
  try {
    parallel_for(side_by_side ? runtime_.threads : 1, due.size(), [&](std::size_t i) {
      Runtime own = runtime_;
      if (side_by_side) own.threads = 1;
      if (due.size() > 1)
        own.on_progress = [&](std::string_view, double done) {
          runtime_.progress(stage, 1000 * (finished + done), 1000 * due.size());
        };
      const Entry& job = jobs_.at(due[i]);
      const Json outcome = job.run(own);
      write_atomically(path_of(due[i]),
                       to_text({{"inputs", job.inputs}, {"checksum", name_for(outcome)}, {"result", outcome}}));
      ++finished;
    });
  } catch (const Cancelled&) {
    throw Cancelled(fmt::format("{} of {} are kept, and the same command carries on",
                                jobs_.size() - due.size() + finished, counted(jobs_.size(), "job")));
  }
  return due.size();
}

}  // namespace sidelight::study
