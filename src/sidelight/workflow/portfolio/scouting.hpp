#pragma once

#include "sidelight/model/model.hpp"
#include "sidelight/workflow/portfolio/frame.hpp"
#include "sidelight/workflow/portfolio/options.hpp"

// A quick look at every leakage model, to find those that are worth the whole portfolio.
namespace sidelight {

struct Scouting {
  // The likeliest first.
  std::vector<Leakage> finalists;
  // The frame in which the first stood out; null if none did.
  Frame* frame = nullptr;
  std::vector<Trial> trials{};
  // To try if the finalists find nothing.
  std::vector<Leakage> reserves{};
};

// `rounds` has the same traces, known for each round that may be attacked.
Scouting scout(std::span<Frame* const> frames, std::span<const KnownTraces> rounds, const ProfileOptions& options,
               const Runtime& runtime);

// For one given network: a look for first-order leakage in some of the traces, which costs little beside training.
Scouting glance(std::span<const KnownTraces> rounds, const ProfileOptions& options, const Runtime& runtime);

const KnownTraces& known_for(const Leakage& leakage, std::span<const KnownTraces> rounds);

}  // namespace sidelight
