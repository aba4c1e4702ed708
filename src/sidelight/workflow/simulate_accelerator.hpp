#pragma once

#include <filesystem>

#include "sidelight/testbed/board.hpp"
#include "sidelight/testbed/query_plan.hpp"

namespace sidelight {

// UniGuard's captures have this many clocks.
inline constexpr std::size_t paper_capture_clocks = 150'000;
inline constexpr std::size_t longest_capture = 10'000'000;

struct AcceleratorSimulation {
  testbed::GalleryFiles gallery{};
  // Real readings to use in place of the noise model. The first half serves training traces, and the second tests.
  std::filesystem::path idle_readings{};

  std::size_t victims = 1;
  testbed::VictimOptions victim{};
  // The one victim, from an earlier run or another framework, in place of one that is trained.
  std::filesystem::path victim_file{};
  testbed::QueryMix queries{};

  testbed::BoardSettings board{};
  // The length of a capture. If absent, it just holds the network where there is only one, and is otherwise the
  // paper's.
  std::optional<std::size_t> clocks{};
  std::uint64_t seed = 0;
  // If not empty, each victim is kept there.
  std::filesystem::path victims_folder{};

  std::filesystem::path victim_path(std::size_t index) const {
    return victims_folder / (std::to_string(index) + ".h5");
  }

  std::vector<std::filesystem::path> inputs() const;
};

// Streams labelled traces to a file in the ETS layout, which says that they are simulated. A run that is interrupted
// carries on when it is started again, and the file does not depend on that or on the number of threads.
void simulate_accelerator(const AcceleratorSimulation& simulation, const std::filesystem::path& out,
                          const Runtime& runtime);

}  // namespace sidelight
