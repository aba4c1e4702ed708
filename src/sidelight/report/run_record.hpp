#pragma once

#include <string>

namespace sidelight {

// What, beside the model's own provenance, is needed to repeat a run to the bit.
struct RunRecord {
  // Quoted for a shell.
  std::string command;
  int threads = 1;
  std::size_t memory = 0;
  std::string device = "cpu";
};

}  // namespace sidelight
