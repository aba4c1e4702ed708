#include "sidelight/guard/views/alignment.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "sidelight/core/parallel.hpp"
#include "sidelight/guard/views/ripple.hpp"
#include "sidelight/numeric/quantile.hpp"
#include "sidelight/traces/each_trace.hpp"

namespace sidelight::guard {
namespace {

constexpr std::size_t samples_to_fit = 24'000'000;
constexpr std::size_t most_rounds = 10;
constexpr std::string_view stage = "Aligning";

// Aligns each trace to the mean of the others until they agree. Every eighth is kept out, to judge the result.
class Aligner {
 public:
  Aligner(const TraceSet& traces, std::size_t ripple, const Runtime& runtime)
      : runtime_(runtime), reach_(traces.samples() / 6) {
    for (int thread = 0; thread < runtime.threads; ++thread) fouriers_.emplace_back(traces.samples());
    spectra_.resize(traces.size());
    each_trace(traces, runtime, stage, [&](std::size_t worker, std::size_t index, std::span<const float> trace) {
      std::vector<float> clean(trace.size());
      remove_ripple(trace, ripple, clean);
      spectra_[index] = fouriers_[worker].forward(clean);
    });
    for (std::size_t i = 0; i < spectra_.size(); i += 8) judges_.push_back(std::move(spectra_[i]));
    std::erase_if(spectra_, [](const Spectrum& spectrum) { return spectrum.empty(); });
    weigh_frequencies();
    const std::size_t length = fouriers_.front().length();
    for (std::size_t i = 0; i < length; ++i) turns_.emplace_back(std::polar(1.0, 2 * std::numbers::pi * i / length));
  }

  // One trace is sharp but noisy, and the mean of all is quiet but blurred, so either may be the better start.
  std::optional<Template> run(bool from_one_trace) {
    shifts_.assign(spectra_.size(), 0);
    if (from_one_trace) realign([&](std::size_t) { return spectra_.front(); });
    for (std::size_t round = 0; round < most_rounds; ++round) {
      const Spectrum sum = aligned_sum();
      const auto others = [&](std::size_t index) {
        Spectrum rest = sum;
        add_shifted(index, -1, rest);
        return rest;
      };
      std::optional<Template> found = judge(sum);
      // A match far above the noise needs no more polish.
      if (found && found->least_match > 15) return found;
      if (realign(others) * 50 <= shifts_.size()) break;
    }
    return judge(aligned_sum());
  }

 private:
  // One over the mean power, over enough neighbouring frequencies to make a thousand values.
  void weigh_frequencies() {
    std::vector<double> below(spectra_.front().size() + 1);
    for (const Spectrum& spectrum : spectra_) {
      for (std::size_t k = 0; k < spectrum.size(); ++k) below[k + 1] += std::norm(std::complex<double>(spectrum[k]));
    }
    std::partial_sum(below.begin(), below.end(), below.begin());
    const std::size_t side = std::min<std::size_t>(500 / spectra_.size(), 8);
    const double floor = 1e-9 * below.back() / below.size();
    for (std::size_t k = 0; k + 1 < below.size(); ++k) {
      const std::size_t first = k - std::min(k, side);
      const std::size_t last = std::min(k + side + 1, below.size() - 1);
      weights_.push_back(spectra_.size() / ((below[last] - below[first]) / (last - first) + floor));
    }
    weights_.front() = 0;
  }

  Template template_of(Spectrum shape) const {
    double energy = 0;
    for (std::size_t k = 0; k < shape.size(); ++k)
      energy += 2 * std::norm(std::complex<double>(shape[k])) * weights_[k];
    const double scale = energy > 0 ? 1 / std::sqrt(energy) : 0;
    for (std::size_t k = 0; k < shape.size(); ++k)
      shape[k] = std::conj(std::complex<double>(shape[k])) * (weights_[k] * scale);
    return {std::move(shape), reach_, 0, {}};
  }

  void add_shifted(std::size_t index, float weight, Spectrum& sum) const {
    const std::size_t step = (shifts_[index] % std::ssize(turns_) + std::ssize(turns_)) % turns_.size();
    for (std::size_t k = 0, turn = 0; k < sum.size(); ++k) {
      sum[k] += weight * spectra_[index][k] * turns_[turn];
      turn += step;
      if (turn >= turns_.size()) turn -= turns_.size();
    }
  }

  Spectrum aligned_sum() const {
    Spectrum sum(weights_.size());
    for (std::size_t i = 0; i < spectra_.size(); ++i) add_shifted(i, 1, sum);
    return sum;
  }

  // Returns how many traces moved.
  template <typename Reference>
  std::size_t realign(Reference reference_for) {
    runtime_.throw_if_cancelled();
    std::vector<std::ptrdiff_t> found(shifts_.size());
    parallel_shares(runtime_.threads, found.size(), [&](Share share) {
      for (std::size_t i = share.first; i < share.last; ++i) {
        found[i] = template_of(reference_for(i)).find(spectra_[i], fouriers_[share.index]).shift;
      }
    });
    const std::size_t moved =
        std::transform_reduce(found.begin(), found.end(), shifts_.begin(), 0U, std::plus(), std::not_equal_to());
    const std::ptrdiff_t middle = quantile(found, 0.5);
    std::ranges::transform(found, shifts_.begin(), [&](std::ptrdiff_t shift) { return shift - middle; });
    return moved;
  }

  std::optional<Template> judge(const Spectrum& sum) {
    Template found = template_of(sum);
    std::vector<float> strengths;
    std::size_t unshifted = 0;
    found.timbre.resize(timbre_of(sum).size());
    for (const Spectrum& spectrum : judges_) {
      const auto [shift, strength] = found.find(spectrum, fouriers_.front());
      strengths.push_back(strength);
      unshifted += shift == 0 ? 1 : 0;
      std::ranges::transform(found.timbre, timbre_of(spectrum), found.timbre.begin(),
                             [&](float mean, float own) { return mean + own / judges_.size(); });
    }
    // About the largest that noise gives at any shift.
    const double chance = std::sqrt(2 * std::log(2.0 * reach_ + 1));
    if (quantile(strengths, 0.5) < chance + 1) return std::nullopt;
    found.least_match = 0.7F * quantile(strengths, 0.02);
    // Triggered traces that match only weakly are best left where they are.
    if (found.least_match < chance && 5 * unshifted >= 4 * judges_.size()) found.reach = 0;
    return found;
  }

  const Runtime& runtime_;
  std::size_t reach_;
  std::vector<Fourier> fouriers_;
  std::vector<Spectrum> spectra_;
  std::vector<Spectrum> judges_;
  std::vector<double> weights_;
  // The roots of unity, by which a spectrum is shifted.
  Spectrum turns_;
  std::vector<std::ptrdiff_t> shifts_;
};

}  // namespace

Template::Match peak_of(std::span<const float> strengths, std::ptrdiff_t first_shift) {
  const float best = Eigen::ArrayXf::Map(strengths.data(), std::ssize(strengths)).maxCoeff();
  return {first_shift + (std::ranges::find(strengths, best) - strengths.begin()), best};
}

Template::Match Template::find(const Spectrum& trace, Fourier& fourier) const {
  const std::span<const float> output = fourier.inverse_of_product(trace, filter);
  const Match late = peak_of(output.first(reach + 1), 0);
  const Match early = reach > 0 ? peak_of(output.last(reach), -static_cast<std::ptrdiff_t>(reach)) : late;
  return early.strength > late.strength ? early : late;
}

void Template::move(std::ptrdiff_t samples) {
  for (std::size_t k = 0; k < filter.size(); ++k)
    filter[k] *= std::complex<float>(std::polar(1.0, -std::numbers::pi * k * samples / (filter.size() - 1)));
}

std::optional<Template> Template::fit(const TraceSet& traces, std::size_t ripple, const Runtime& runtime) {
  if (traces.size() < 16) return std::nullopt;
  Aligner aligner(spread_sample(traces, std::clamp<std::size_t>(samples_to_fit / traces.samples(), 16, 2000)), ripple,
                  runtime);
  std::optional<Template> found = aligner.run(true);
  return found ? found : aligner.run(false);
}

std::vector<float> timbre_of(const Spectrum& trace) {
  std::vector<float> timbre(std::min(Template::bands, trace.size()));
  for (std::size_t band = 0; band < timbre.size(); ++band) {
    const Share own = share_of(band, timbre.size(), trace.size());
    double power = 1e-300;
    for (std::size_t k = own.first; k < own.last; ++k) power += std::norm(std::complex<double>(trace[k]));
    timbre[band] = std::log(power);
  }
  return timbre;
}

}  // namespace sidelight::guard
