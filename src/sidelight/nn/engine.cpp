#include "sidelight/nn/engine.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "sidelight/core/number_text.hpp"
#include "sidelight/core/plugin.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/nn/cpu/engine.hpp"
#include "sidelight/nn/torch_plugin.hpp"

namespace sidelight::nn {
namespace {

const TorchPlugin& torch_plugin(const std::string& device) {
  const char* named = std::getenv("SIDELIGHT_TORCH_ENGINE");  // NOLINT(concurrency-mt-unsafe)
  const std::filesystem::path path = named != nullptr ? named : plugin_path("torch");
  constexpr std::string_view remedy = "build it with `./dev torch`, as docs/scaling.md says, or use --device cpu";
  if (!exists(path))
    throw Error(fmt::format("--device {} needs the torch engine, and {} is absent; {}", device, path.string(), remedy));
  return *static_cast<const TorchPlugin*>(load_plugin(path, remedy));
}

// Passes each call to the plug-in, and throws its failures.
class TorchEngine final : public Engine {
 public:
  TorchEngine(const Plan& plan, std::span<const float> parameters, const EngineOptions& options,
              const std::string& device)
      : plugin_(torch_plugin(device)), device_(device == "torch-cpu" ? "cpu" : device) {
    attempt([&] { engine_ = plugin_.make_engine(plan, parameters, options, device_); });
  }
  TorchEngine(const TorchEngine&) = delete;
  TorchEngine& operator=(const TorchEngine&) = delete;
  ~TorchEngine() override {
    plugin_.attempt(device_, [&] { engine_.reset(); });
  }

  std::span<const float> parameters() override {
    std::span<const float> held;
    attempt([&] { held = engine_->parameters(); });
    return held;
  }

  double train(const Inputs& inputs, const Examples& examples, std::span<const double> rates) override {
    double loss = 0;
    attempt([&] { loss = engine_->train(inputs, examples, rates); });
    return loss;
  }

  void predict(const Inputs& inputs, std::span<float> out) override {
    attempt([&] { engine_->predict(inputs, out); });
  }

  double gradient(const Inputs& inputs, const Examples& batch, std::span<float> out) override {
    double loss = 0;
    attempt([&] { loss = engine_->gradient(inputs, batch, out); });
    return loss;
  }

  void add_to_average(float share) override {
    attempt([&] { engine_->add_to_average(share); });
  }

  void swap_average() override {
    attempt([&] { engine_->swap_average(); });
  }

 private:
  void attempt(const std::function<void()>& work) const {
    const std::string failure = plugin_.attempt(device_, work);
    if (!failure.empty())
      throw Error(fmt::format("the torch engine failed ({}); lower --batch-size or --memory, or use --device cpu",
                              failure.substr(0, failure.find('\n'))));
  }

  const TorchPlugin& plugin_;
  std::string device_;
  std::unique_ptr<Engine> engine_;
};

}  // namespace

void check_device(const std::string& device) {
  if (device == "cpu") return;
  std::optional<std::size_t> gpu = device == "cuda" ? std::optional(0) : std::nullopt;
  if (device.starts_with("cuda:")) gpu = exact_number<std::size_t>(device.substr(5));
  if (!gpu && device != "torch-cpu")
    throw UsageError(fmt::format("unknown device '{}'; choose from cpu, cuda, cuda:N, torch-cpu", device));
  const TorchPlugin& plugin = torch_plugin(device);
  if (gpu && *gpu >= plugin.count_gpus()) {
    throw Error(
        fmt::format("--device {} was asked for, and PyTorch finds {}; check `nvidia-smi` and that PyTorch was built "
                    "for CUDA, or use --device cpu",
                    device, plugin.count_gpus() == 0 ? "no GPU" : "only " + counted(plugin.count_gpus(), "GPU")));
  }
}

std::unique_ptr<Engine> make_engine(const Plan& plan, std::span<const float> parameters, const EngineOptions& options,
                                    const std::string& device) {
  if (device == "cpu") return std::make_unique<cpu::Engine>(plan, parameters, options);
  check_device(device);
  return std::make_unique<TorchEngine>(plan, parameters, options, device);
}

}  // namespace sidelight::nn
