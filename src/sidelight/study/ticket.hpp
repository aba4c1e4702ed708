#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace sidelight::study {

// Where a job's traces came from.
struct Source {
  // Empty if the traces are optional and absent.
  std::string name;

  bool simulated = false;
  // Whether the study simulated them, and did not read them.
  bool stands_in = false;
};

// For a job that was ordered.
struct Ticket {
  // Empty if the job was passed over.
  std::string hash;
  Source source;
};

// What a reader must know of the traces, each once.
struct Notes {
  std::vector<std::string> all;

  void add(std::string text) {
    if (std::ranges::count(all, text) == 0) all.push_back(std::move(text));
  }
};

}  // namespace sidelight::study
