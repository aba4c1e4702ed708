#pragma once

#include <functional>

#include "sidelight/nn/engine.hpp"

namespace sidelight::nn {

// What the `torch` engine's plug-in offers.
struct TorchPlugin {
  // Runs work that calls the plug-in, on a device as PyTorch names it, and returns its failure or nothing. An exception
  // must not leave the plug-in, whose C++ runtime may not be Sidelight's.
  std::string (*attempt)(const std::string& device, const std::function<void()>& work);
  std::size_t (*count_gpus)();
  std::unique_ptr<Engine> (*make_engine)(const Plan& plan, std::span<const float> parameters,
                                         const EngineOptions& options, const std::string& device);
};

}  // namespace sidelight::nn
