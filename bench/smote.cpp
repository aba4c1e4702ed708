// usage: smote-bench TRACES.npy LABELS.npy THREADS PAIRS.txt
// Times SMOTE with every new trace written out, as imbalanced-learn does. Saves each new trace's row and partner.

#include "sidelight/nn/smote.hpp"

#include <chrono>
#include <fstream>
#include <iostream>

#include "sidelight/core/buffer.hpp"
#include "sidelight/core/parallel.hpp"
#include "sidelight/traces/trace_file.hpp"

int main(int argc, char** argv) try {
  using namespace sidelight;
  const std::vector<std::string> arguments(argv, argv + argc);
  const TraceSet traces = open_traces(arguments.at(1)).traces;
  const Buffer<std::byte> stored(traces.size() * traces.trace_bytes());
  const Standardisation unchanged = Standardisation::scaling(traces.samples());
  const nn::Inputs inputs{traces.read(0, traces.size(), stored.span()), unchanged};
  std::vector<std::uint8_t> labels(traces.size());
  open_traces(arguments.at(2)).traces.read(0, 1, std::as_writable_bytes(std::span(labels)));
  const Runtime runtime{.threads = std::stoi(arguments.at(3))};

  const auto start = std::chrono::steady_clock::now();
  const nn::ExampleList list = nn::smote(inputs, labels, 0, runtime);
  const Buffer<float> made(list.rows.size() * traces.samples());
  parallel_shares(runtime.threads, list.rows.size(), [&](Share share) {
    gather(inputs, list.view().slice(share.first, share.size()), false, &made[share.first * traces.samples()]);
  });
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  std::ofstream pairs(arguments.at(4));
  for (std::size_t i = labels.size(); i < list.rows.size(); ++i)
    pairs << list.rows[i] << ' ' << list.blends[i].partner << '\n';
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
