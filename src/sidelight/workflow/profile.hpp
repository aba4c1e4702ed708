#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "sidelight/traces/alignment/fitting.hpp"
#include "sidelight/workflow/portfolio/contest.hpp"
#include "sidelight/workflow/screening.hpp"

namespace sidelight {

// Makes a predictor for each key byte from the profiling traces.
Model profile(const TraceInput& input, const ProfileOptions& options, const Runtime& runtime);

// The traces as they are known for each round that `others` can be attacked in too, the first round first.
std::vector<KnownTraces> rounds_for(const KnownTraces& known, const KnownTraces& others,
                                    const std::optional<Leakage>& leakage);

// Finds the windows, the alignment, the leakage model and the predictors, and keeps what the one-key control needs.
class Profiler {
 public:
  // Of `attacked`, only which texts it has is looked at.
  static std::unique_ptr<Profiler> search(const Screened& screened, const KnownTraces& attacked,
                                          const ProfileOptions& options, const Runtime& runtime);

  Profiler(const Screened& screened, const KnownTraces& attacked, const ProfileOptions& options, Transforms transforms,
           const Runtime& runtime);

  Model make_model(const std::string& simulation);
  std::vector<Contest::RivalPredictor> under_wrong_keys(std::span<const Contest::Rival> rivals);

 private:
  // The search for the leakage model, or for one of its shares.
  struct Part {
    ProfileOptions options;
    std::vector<KnownTraces> rounds;
    std::unique_ptr<Contest> contest{};
    std::vector<Trial> leakages{};
  };

  void search(Part& part);
  // Adds the masks to a predictor of the last part.
  Predictor with_masks(Predictor predictor, std::size_t place) const;

  const ProfileOptions& options_;
  const Runtime& runtime_;
  Transforms transforms_;
  Provenance provenance_;
  TraceSet traces_;
  Frame recorded_;
  std::optional<FittedAlignment> alignment_;
  std::optional<Frame> aligned_;
  std::list<Part> parts_;
};

}  // namespace sidelight
