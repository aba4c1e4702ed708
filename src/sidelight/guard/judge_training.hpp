#pragma once

#include "sidelight/guard/detector.hpp"
#include "sidelight/nn/weighing.hpp"

namespace sidelight::guard {

// Traces, or a view's features of them, each with its group.
struct Examples {
  TraceSet rows;
  std::vector<std::uint8_t> groups;

  // `indexes` must increase.
  Examples select(std::span<const std::uint32_t> indexes) const;
};

// A judge, and its evidence on each validation trace.
struct Candidate {
  Judge judge;
  Matrix evidence;
};

struct Syllabus {
  const Classes& classes;
  Examples training;
  Examples validation;
};

// Turns each trace into a row by task(index, sight, row), from any thread.
TraceSet transform_sights(const TraceSet& traces, std::size_t width, std::size_t ripple, const Template* pattern,
                          const Runtime& runtime,
                          const std::function<void(std::size_t, const Sight&, std::span<float>)>& task);

// Replaces the traces by what a view sees in them, aligned to `pattern` if there is one.
Syllabus seen_through(const View& view, const Syllabus& traces, std::size_t ripple, const Template* pattern,
                      const Runtime& runtime);

// Calls task(index, sight) for each trace, from any thread. Shifts that are not yet known are found and kept.
void each_sight(const TraceSet& traces, std::size_t ripple, const Template* pattern,
                std::vector<std::optional<std::ptrdiff_t>>& shifts, const Runtime& runtime,
                const std::function<void(std::size_t, const Sight&)>& task);

Candidate heard(Judge judge, const Syllabus& features, const Runtime& runtime);

// It starts from `initial` parameters, if there are any.
Candidate train_network(View view, const Syllabus& features, Standardisation standardisation,
                        const nn::Network& network, const nn::TrainingOptions& options, const Runtime& runtime,
                        std::vector<float> initial = {});

// A linear judge, which learns from all the parts.
Judge train_ridge(View view, std::span<const Examples> features, const Classes& classes, const Runtime& runtime);

}  // namespace sidelight::guard
