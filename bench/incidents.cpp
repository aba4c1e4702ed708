// How often an attack raises an incident within 100 queries, when it has a tenth of them.
// Usage: incidents-bench DETECTOR TRACES. Prints one line of JSON, with a share for each method.

#include <fmt/format.h>

#include "sidelight/core/random.hpp"
#include "sidelight/guard/monitor/incidents.hpp"
#include "sidelight/model/detector_file.hpp"
#include "sidelight/workflow/guard/labelled_traces.hpp"

int main(int argc, char** argv) try {
  using namespace sidelight;
  constexpr int episodes = 1000;
  constexpr std::size_t queries = 100;
  const std::vector<std::string> arguments(argv, argv + argc);
  const guard::Detector detector = load_detector(arguments.at(1));
  const LabelledTraces data({arguments.at(2)}, Purpose::test, {});
  std::vector<std::vector<float>> likenesses(data.chosen.size());
  const std::vector<guard::Finding> findings =
      examine(detector, data.traces.select(data.chosen), {}, guard::Acquaintance::unknown, likenesses);
  std::vector<std::size_t> benign;
  std::map<std::string, std::vector<std::size_t>> attacks;
  for (std::size_t i = 0; data.methods && i < findings.size(); ++i)
    (data.labels.name_of(data.chosen[i]) == "benign" ? benign : attacks[data.methods->name_of(data.chosen[i])])
        .push_back(i);

  const guard::Incidents fresh(detector, 1e-5);
  Random random(0, Stream::traffic);
  Json shares;
  for (auto& [method, hostile] : attacks) {
    int raised = 0;
    for (int episode = 0; episode < episodes; ++episode) {
      random.shuffle(std::span(benign), queries);
      random.shuffle(std::span(hostile), queries);
      guard::Incidents incidents = fresh;
      bool any = false;
      for (std::size_t query = 0; query < queries && !any; ++query) {
        const std::size_t trace = (random.uniform() < 0.1 ? hostile : benign).at(query);
        any = incidents.add(query + 1, findings[trace], likenesses[trace]).has_value();
      }
      raised += any ? 1 : 0;
    }
    shares[method] = 1.0 * raised / episodes;
  }
  fmt::print("{}\n", to_text(shares));
} catch (const std::exception& failure) {
  fmt::print(stderr, "{}\n", failure.what());
  return 1;
}
