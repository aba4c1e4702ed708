#include "sidelight/nn/cpu/kernels/windows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sidelight/nn/cpu/kernels/windows.cpp"
#include <hwy/foreach_target.h>

#include "sidelight/numeric/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sidelight::nn::cpu::HWY_NAMESPACE {
namespace {

using namespace sidelight::HWY_NAMESPACE;

// One window's places in the arrays before and after pooling.
struct Window {
  std::size_t in;
  std::size_t end;
  std::size_t out;
  float share;
};

template <typename Body>
HWY_INLINE void for_each_window(Windows windows, std::size_t trace, Body body) {
  const std::size_t count = windows.count();
  const std::size_t step = windows.size * windows.channels;
  const float share = 1.0F / windows.size;
  std::size_t in = trace * windows.length * windows.channels;
  std::size_t out = trace * count * windows.channels;
  for (std::size_t i = 1; i < count; ++i, in += step, out += windows.channels) body(Window{in, in + step, out, share});
  const std::size_t last = windows.length - (count - 1) * windows.size;
  body(Window{in, in + last * windows.channels, out, 1.0F / last});
}

// Calls body(window, part) for each window and each part of the channels.
template <typename Body>
HWY_INLINE void for_each_column(Windows windows, Body body) {
  for (std::size_t trace = 0; trace < windows.traces; ++trace) {
    for_each_window(windows, trace, [&](Window window) HWY_ATTR {
      for_each_part(windows.channels, [&](auto part) HWY_ATTR { body(window, part); });
    });
  }
}

void find_means(const Windows& windows, const float* in, float* means) {
  for_each_column(windows, [=, step = windows.channels](Window window, auto part) HWY_ATTR {
    Vector sum = all(0);
    for (std::size_t at = window.in; at < window.end; at += step) sum = hn::Add(sum, part.load(in + at));
    part.store(hn::Mul(sum, all(window.share)), means + window.out);
  });
}

void find_deviations(const Windows& windows, const float* in, float* means, const Deviations& totals) {
  const std::size_t step = windows.channels;
  for (std::size_t trace = 0; trace < windows.traces; ++trace) {
    for_each_part(step, [&](auto part) SIDELIGHT_INLINE_LAMBDA {
      const Vector origin = part.load(totals.origin);
      Vector trace_sum = all(0);
      Vector trace_squares = all(0);
      for_each_window(windows, trace, [&](Window window) SIDELIGHT_INLINE_LAMBDA {
        Vector sum = all(0);
        Vector squares = all(0);
        for (std::size_t at = window.in; at < window.end; at += step) {
          const Vector deviation = hn::Sub(part.load(in + at), origin);
          sum = hn::Add(sum, deviation);
          squares = hn::MulAdd(deviation, deviation, squares);
        }
        part.store(hn::Mul(sum, all(window.share)), means + window.out);
        trace_sum = hn::Add(trace_sum, sum);
        trace_squares = hn::Add(trace_squares, squares);
      });
      part.store(hn::Add(part.load(totals.sums), trace_sum), totals.sums);
      part.store(hn::Add(part.load(totals.squares), trace_squares), totals.squares);
    });
  }
}

void find_maxima(const Windows& windows, const float* in, float* maxima) {
  for_each_column(windows, [=, step = windows.channels](Window window, auto part) HWY_ATTR {
    Vector largest = part.load(in + window.in);
    for (std::size_t at = window.in + step; at < window.end; at += step) largest = hn::Max(largest, part.load(in + at));
    part.store(largest, maxima + window.out);
  });
}

void spread(const Windows& windows, const float* out_gradient, float* in_gradient) {
  for_each_column(windows, [=, step = windows.channels](Window window, auto part) HWY_ATTR {
    const Vector each = hn::Mul(part.load(out_gradient + window.out), all(window.share));
    for (std::size_t at = window.in; at < window.end; at += step) part.store(each, in_gradient + at);
  });
}

void spread_normalised(const Windows& windows, const float* out_gradient, float* in_gradient,
                       const NormalisedGradient& through) {
  for_each_column(windows, [=, step = windows.channels](Window window, auto part) HWY_ATTR {
    const Vector each = hn::Mul(part.load(out_gradient + window.out), all(window.share));
    const Vector base = hn::MulAdd(each, part.load(through.gain), part.load(through.offset));
    const Vector mean = part.load(through.mean);
    const Vector slope = part.load(through.slope);
    for (std::size_t at = window.in; at < window.end; at += step) {
      part.store(hn::MulAdd(hn::Sub(part.load(through.in + at), mean), slope, base), in_gradient + at);
    }
  });
}

void route(const Windows& windows, const float* in, const float* maxima, const float* out_gradient,
           float* in_gradient) {
  for_each_column(windows, [=, step = windows.channels](Window window, auto part) HWY_ATTR {
    const Vector largest = part.load(maxima + window.out);
    Vector unclaimed = part.load(out_gradient + window.out);
    for (std::size_t at = window.in; at < window.end; at += step) {
      const auto wins = hn::Eq(part.load(in + at), largest);
      part.store(hn::IfThenElseZero(wins, unclaimed), in_gradient + at);
      unclaimed = hn::IfThenZeroElse(wins, unclaimed);
    }
  });
}

}  // namespace
}  // namespace sidelight::nn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sidelight::nn::cpu {

HWY_EXPORT(find_means);
HWY_EXPORT(find_deviations);
HWY_EXPORT(find_maxima);
HWY_EXPORT(spread);
HWY_EXPORT(spread_normalised);
HWY_EXPORT(route);

void window_means(const Windows& windows, const float* in, float* means) {
  HWY_DYNAMIC_DISPATCH(find_means)(windows, in, means);
}

void window_means(const Windows& windows, const float* in, float* means, const Deviations& totals) {
  HWY_DYNAMIC_DISPATCH(find_deviations)(windows, in, means, totals);
}

void window_maxima(const Windows& windows, const float* in, float* maxima) {
  HWY_DYNAMIC_DISPATCH(find_maxima)(windows, in, maxima);
}

void spread_gradient(const Windows& windows, const float* out_gradient, float* in_gradient) {
  HWY_DYNAMIC_DISPATCH(spread)(windows, out_gradient, in_gradient);
}

void spread_gradient(const Windows& windows, const float* out_gradient, float* in_gradient,
                     const NormalisedGradient& through) {
  HWY_DYNAMIC_DISPATCH(spread_normalised)(windows, out_gradient, in_gradient, through);
}

void route_gradient(const Windows& windows, const float* in, const float* maxima, const float* out_gradient,
                    float* in_gradient) {
  HWY_DYNAMIC_DISPATCH(route)(windows, in, maxima, out_gradient, in_gradient);
}

}  // namespace sidelight::nn::cpu
#endif
