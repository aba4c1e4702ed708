// usage: capture-bench NETWORK
// Prints the clocks of one inference, and the seconds in which one core simulates its trace.

#include <fmt/format.h>

#include <chrono>

#include "sidelight/testbed/board.hpp"
#include "sidelight/testbed/drawing.hpp"
#include "sidelight/testbed/victim.hpp"

int main(int argc, char** argv) try {
  using namespace sidelight;
  using namespace sidelight::testbed;
  if (argc != 2) return 2;
  const Images digits = draw_digits(500);
  const Victim victim =
      make_victim(digits, {.network = nn::parse_network(argv[1]), .epochs = 1, .min_accuracy = 0}, 0, 0, {});
  const Board board({});
  const std::size_t clocks = count_clocks(victim.deployed);
  std::vector<std::uint8_t> trace(shortest_capture(clocks));
  constexpr std::size_t traces = 100;
  double best = HUGE_VAL;
  for (int repeat = 0; repeat < 3; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t i = 0; i < traces; ++i) capture(victim.deployed, digits.image(i), board, i, trace);
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / traces);
  }
  fmt::print("{} {}\n", clocks, best);
} catch (const std::exception& failure) {
  std::fputs(failure.what(), stderr);
  return 1;
}
