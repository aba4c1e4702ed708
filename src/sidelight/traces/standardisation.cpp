#include "sidelight/traces/standardisation.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sidelight/numeric/moments.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sidelight/traces/standardisation.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sidelight::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<float> floats;

// Types that a float holds exactly. The others lose their offset as doubles first, since it may dwarf the signal.
template <typename T>
constexpr bool fits_float = sizeof(T) <= 2 || std::is_same_v<T, float>;

template <typename T, typename Real>
HWY_INLINE auto load_standard(const T* row, const Real* mean, const Real* scale, std::size_t at) {
  const auto load = [&]() HWY_ATTR {
    const auto stored = hn::LoadU(hn::Rebind<T, decltype(floats)>(), row + at);
    if constexpr (std::is_integral_v<T>) {
      return hn::ConvertTo(floats, hn::PromoteTo(hn::RebindToSigned<decltype(floats)>(), stored));
    } else if constexpr (std::is_same_v<T, float>) {
      return stored;
    } else {
      return hn::PromoteTo(floats, stored);
    }
  };
  return hn::Mul(hn::Sub(load(), hn::LoadU(floats, mean + at)), hn::LoadU(floats, scale + at));
}

template <typename T, typename Real>
HWY_INLINE void standardise_row(const T* HWY_RESTRICT row, std::size_t samples, const Real* HWY_RESTRICT mean,
                                const Real* HWY_RESTRICT scale, bool halve, float* HWY_RESTRICT out) {
  const auto one = [&](std::size_t i) {
    return static_cast<float>((static_cast<Real>(as_double(row[i])) - mean[i]) * scale[i]);
  };
  const std::size_t outputs = halve ? samples / 2 : samples;
  const std::size_t lanes = hn::Lanes(floats);
  bool done = false;
  if constexpr (fits_float<T>) {
    // The last vector overlaps the one before, which is cheaper than a partial one.
    for (std::size_t next = 0; outputs >= lanes && !done; next += lanes) {
      const std::size_t at = std::min(next, outputs - lanes);
      done = at == outputs - lanes;
      if (halve) {
        const auto low = load_standard(row, mean, scale, 2 * at);
        const auto high = load_standard(row, mean, scale, 2 * at + lanes);
        const auto sum = hn::Add(hn::ConcatEven(floats, high, low), hn::ConcatOdd(floats, high, low));
        hn::StoreU(hn::Mul(sum, hn::Set(floats, 0.5F)), floats, out + at);
      } else {
        hn::StoreU(load_standard(row, mean, scale, at), floats, out + at);
      }
    }
  }
  if (!done && halve) {
    for (std::size_t i = 0; i < outputs; ++i) out[i] = (one(2 * i) + one(2 * i + 1)) * 0.5F;
  } else if (!done) {
    for (std::size_t i = 0; i < outputs; ++i) out[i] = one(i);
  }
  if (halve && samples % 2 == 1) out[outputs - 1] = (2 * out[outputs - 1] + one(samples - 1)) / 3;
}

template <typename T, typename Real>
HWY_NOINLINE void standardise_rows(const T* rows, std::size_t samples, std::span<const std::uint32_t> chosen,
                                   const Real* mean, const Real* scale, bool halve, float* out) {
  // Shuffled rows defeat the processor's own prefetching until some way into each.
  constexpr std::size_t rows_ahead = 4;
  const std::size_t prefetched = std::min<std::size_t>(samples, 1024 / sizeof(T));
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    if (i + rows_ahead < chosen.size()) {
      for (std::size_t at = 0; at < prefetched; at += 64 / sizeof(T)) {
        hwy::Prefetch(rows + chosen[i + rows_ahead] * samples + at);
      }
    }
    standardise_row(rows + chosen[i] * samples, samples, mean, scale, halve, out + i * (halve ? samples / 2 : samples));
  }
}

void standardise(const Rows& rows, std::span<const std::uint32_t> chosen, const Standardisation& wide,
                 const float* narrow_mean, const float* narrow_scale, bool halve, float* out) {
  rows.visit([&]<typename T>(std::span<const T> numbers) {
    if constexpr (fits_float<T>) {
      standardise_rows(numbers.data(), rows.width, chosen, narrow_mean, narrow_scale, halve, out);
    } else {
      standardise_rows(numbers.data(), rows.width, chosen, wide.mean().data(), wide.scale().data(), halve, out);
    }
  });
}

}  // namespace
}  // namespace sidelight::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sidelight {
namespace {

HWY_EXPORT(standardise);

ColumnMoments measure(TraceStream& traces, const Runtime& runtime) {
  ColumnMoments moments;
  traces.in_order([&](const Window& window) {
    moments.add(window.rows, runtime.threads);
    runtime.progress("Reading", moments.count(), traces.traces().size());
  });
  return moments;
}

}  // namespace

Standardisation Standardisation::fit(TraceStream& traces, const Runtime& runtime) {
  const ColumnMoments moments = measure(traces, runtime);
  std::vector<double> mean(traces.traces().samples());
  std::vector<double> scale(mean.size());
  for (std::size_t i = 0; i < mean.size(); ++i) {
    mean[i] = moments.mean(i);
    scale[i] = moments.variance(i) > 0 ? 1 / std::sqrt(moments.variance(i)) : 0;
  }
  return {std::move(mean), std::move(scale)};
}

Standardisation::Standardisation(std::vector<double> mean, std::vector<double> scale)
    : mean_(std::move(mean)),
      scale_(std::move(scale)),
      narrow_mean_(mean_.begin(), mean_.end()),
      narrow_scale_(scale_.begin(), scale_.end()) {}

void Standardisation::apply(const Rows& rows, std::span<const std::uint32_t> chosen, bool halve, float* out) const {
  HWY_DYNAMIC_DISPATCH(standardise)(rows, chosen, *this, narrow_mean_.data(), narrow_scale_.data(), halve, out);
}

double mean_shift(const Standardisation& fitted, TraceStream& others, const Runtime& runtime) {
  const ColumnMoments moments = measure(others, runtime);
  double excess = 0;
  for (std::size_t i = 0; i < fitted.samples(); ++i) {
    const double difference = moments.mean(i) - fitted.mean()[i];
    excess += (difference * difference - moments.variance(i) / moments.count()) * fitted.scale()[i] * fitted.scale()[i];
  }
  return std::sqrt(std::max(excess, 0.0) / fitted.samples());
}

}  // namespace sidelight
#endif
