#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sidelight/workflow/portfolio/contest.hpp"
#include "sidelight/workflow/screening.hpp"

namespace sidelight {

// Makes a predictor for each key byte from the profiling traces.
Model profile(const TraceInput& input, const ProfileOptions& options, const Runtime& runtime);

// The traces as they are known for each round that `others` can be attacked in too, the first round first.
std::vector<KnownTraces> rounds_for(const KnownTraces& known, const KnownTraces& others,
                                    std::optional<Leakage> leakage);

// Finds the alignment, the leakage model and the predictors, and keeps what the one-key control needs.
class Profiler {
 public:
  // Of `attacked`, only which texts it has is looked at.
  Profiler(const Screened& screened, const KnownTraces& attacked, const ProfileOptions& options,
           const Runtime& runtime);

  Model make_model(const std::string& simulation);
  // After make_model().
  Contest& contest() { return *contest_; }

 private:
  std::vector<Trial> search();

  const ProfileOptions& options_;
  const Runtime& runtime_;
  LeftOut left_out_;
  std::vector<KnownTraces> rounds_;
  Frame recorded_;
  std::optional<Alignment> alignment_;
  std::optional<Frame> aligned_;
  std::unique_ptr<Contest> contest_;
};

}  // namespace sidelight
