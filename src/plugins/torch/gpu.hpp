#pragma once

#include <c10/core/Stream.h>

#include <functional>
#include <memory>
#include <optional>

#ifdef SIDELIGHT_CUDA
#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDAStream.h>

#include <map>
#endif

// All that needs a LibTorch for CUDA.
namespace sidelight::nn::torch {

#ifdef SIDELIGHT_CUDA

inline std::size_t count_gpus() { return c10::cuda::device_count(); }

// A graph cannot be recorded on the default stream. All work on one GPU shares this one, and so stays in order.
inline std::optional<c10::Stream> stream_for(c10::Device device) {
  static std::map<c10::DeviceIndex, c10::Stream> streams;
  if (!device.is_cuda()) return std::nullopt;
  return streams.try_emplace(device.index(), c10::cuda::getStreamFromPool(false, device.index())).first->second;
}

// Records the kernels that `work` would launch, and returns what launches them all at once.
inline std::function<void()> record(const std::function<void()>& work) {
  const auto graph = std::make_shared<at::cuda::CUDAGraph>();
  graph->capture_begin({0, 0}, cudaStreamCaptureModeThreadLocal);
  work();
  graph->capture_end();
  return [graph] { graph->replay(); };
}

#else

inline std::size_t count_gpus() { return 0; }
inline std::optional<c10::Stream> stream_for(c10::Device /*device*/) { return std::nullopt; }
inline std::function<void()> record(const std::function<void()>& work) { return work; }

#endif

}  // namespace sidelight::nn::torch
