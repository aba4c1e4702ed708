// usage: rank-curves-bench SCORES.npy TRACES DRAWS THREADS
// Times the success-rate draws for key 0 of scores[trace][256] in float32, and prints the time and the curves as JSON.

#include <algorithm>
#include <chrono>
#include <iostream>
#include <nlohmann/json.hpp>

#include "sidelight/core/buffer.hpp"
#include "sidelight/leakage/rank_draws.hpp"
#include "sidelight/traces/trace_file.hpp"

int main(int argc, char** argv) try {
  using namespace sidelight;
  const std::vector<std::string> arguments(argv, argv + argc);
  const TraceSet file = open_traces(arguments.at(1)).traces;
  const Buffer<float> scores(file.size() * file.samples());
  file.read(0, file.size(), std::as_writable_bytes(scores.span()));
  const Runtime runtime{.threads = std::stoi(arguments.at(4))};

  DrawnRanks drawn;
  std::vector<double> seconds;
  for (std::uint64_t seed = 0; seed < 9; ++seed) {
    const auto start = std::chrono::steady_clock::now();
    drawn = draw_ranks(scores.span(), 0, std::stoul(arguments.at(2)), {std::stoul(arguments.at(3)), seed}, runtime);
    seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::cout << nlohmann::json{{"seconds", std::ranges::min(seconds)}, {"success", drawn.success}, {"rank", drawn.rank}};
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
