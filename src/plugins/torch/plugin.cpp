#include "sidelight/core/plugin.hpp"

#include <c10/core/StreamGuard.h>

#include <mutex>

#include "engine.hpp"
#include "gpu.hpp"
#include "sidelight/nn/torch_plugin.hpp"

namespace sidelight::nn::torch {
namespace {

// cuDNN's GRU would say at each step that it gathers the weights, which costs little.
class Silence final : public c10::WarningHandler {
 public:
  void process(const c10::Warning& /*warning*/) override {}
};

at::Device device_named(const std::string& name) { return {name == "cuda" ? "cuda:0" : name}; }

// Engines take turns, since nothing else may run on a stream while it is recorded.
std::string attempt(const std::string& device, const std::function<void()>& work) {
  static std::mutex turn;
  const std::scoped_lock lock(turn);
  try {
    Silence silence;
    const c10::WarningUtils::WarningHandlerGuard quiet(&silence);
    const c10::OptionalStreamGuard stream(stream_for(device_named(device)));
    work();
    return {};
  } catch (const std::exception& failure) {
    return failure.what();
  }
}

std::unique_ptr<nn::Engine> make(const Plan& plan, std::span<const float> parameters, const EngineOptions& options,
                                 const std::string& device) {
  return std::make_unique<Engine>(plan, parameters, options, device_named(device));
}

constexpr TorchPlugin functions{attempt, count_gpus, make};

}  // namespace

extern "C" [[gnu::visibility("default")]] const Plugin sidelight_plugin{.functions = &functions};

}  // namespace sidelight::nn::torch
