#include "sidelight/guard/monitor/finder.hpp"
#include "sidelight/guard/views/ripple.hpp"

namespace sidelight::guard {
namespace {

// The same filter, for a longer transform. Its output is then free of wrapping at every shift that keeps a trace whole.
Spectrum lengthened(const Spectrum& filter, std::size_t samples, Fourier& longer) {
  Fourier own(samples);
  const std::span<const float> reversed = own.inverse_of_product(filter, Spectrum(filter.size(), 1));
  std::vector<float> taps(samples);
  for (std::size_t i = 0; i < samples; ++i) taps[i] = reversed[(own.length() - i) % own.length()] / longer.length();
  Spectrum spectrum = longer.forward(taps);
  for (std::complex<float>& value : spectrum) value = std::conj(value);
  return spectrum;
}

// Positions here are those at which traces would begin.
class TemplateFinder final : public Finder {
 public:
  TemplateFinder(const Template& pattern, const Baseline& baseline)
      : baseline_(baseline),
        least_match_(pattern.least_match),
        // A little under the length, since that is only known to a block or two.
        spacing_(std::max<Position>(baseline.length * 0.85, 1)),
        fourier_(2 * baseline.samples),
        filter_(lengthened(pattern.filter, baseline.samples, fourier_)),
        clean_(fourier_.length()) {}

  void restart(Position at) override {
    start_ = at;
    strengths_ = Tape(from_ = at - baseline_.lead);
  }

  Position scan(const Tape& tape, bool complete, std::deque<Inference>& found) override {
    while (strengths_.end() + (complete ? static_cast<Position>(baseline_.lead) + 1 : std::ssize(clean_)) <= tape.end())
      filter_next(tape);
    while (const std::optional<Position> last = next_clear_peak(complete)) {
      add_peaks(from_, *last + 1, tape, found);
      from_ = *last + spacing_;
    }
    strengths_.release(from_);
    return std::min(from_, strengths_.end()) + baseline_.lead;
  }

 private:
  void filter_next(const Tape& tape) {
    const Position first = strengths_.end();
    const std::span<const float> readings = tape.between(first, first + std::ssize(clean_));
    if (readings.size() < clean_.size()) std::ranges::fill(clean_, 0);
    if (readings.size() >= baseline_.ripple)
      remove_ripple(readings, baseline_.ripple, std::span(clean_).subspan(std::max<Position>(tape.begin() - first, 0)));
    strengths_.add(
        fourier_.inverse_of_product(fourier_.forward(clean_), filter_).first(clean_.size() - baseline_.samples));
  }

  Template::Match peak(Position from, Position to) const {
    const std::span<const float> part = strengths_.between(from, to);
    return part.empty() ? Template::Match{from, 0} : peak_of(part, from);
  }

  // A layer's rhythm gives lesser peaks all about the true one, so a peak counts only if no higher one follows closely.
  std::optional<Position> next_clear_peak(bool complete) {
    const std::span<const float> ahead = strengths_.between(from_, strengths_.end());
    from_ += std::ranges::find_if(ahead, [&](float strength) { return strength >= least_match_; }) - ahead.begin();
    for (Position best = from_; best < strengths_.end() && (complete || best + spacing_ <= strengths_.end());) {
      const Position better = peak(best, best + spacing_).shift;
      if (better == best || better > from_ + 4 * spacing_) return better;
      best = better;
    }
    return std::nullopt;
  }

  // NOLINTNEXTLINE(misc-no-recursion): a stretch holds only a few
  void add_peaks(Position from, Position to, const Tape& tape, std::deque<Inference>& found) const {
    const auto [trace, strength] = peak(from, to);
    if (!(strength >= least_match_)) return;
    add_peaks(from, trace - spacing_ + 1, tape, found);
    const Position begin = trace + baseline_.lead;
    const Position end = begin + baseline_.length;
    found.push_back({trace, begin, end, std::nullopt, begin > start_ && end <= tape.end(), Sign::pattern});
    add_peaks(trace + spacing_, to, tape, found);
  }

  const Baseline& baseline_;
  float least_match_;
  Position spacing_;
  Fourier fourier_;
  Spectrum filter_;
  std::vector<float> clean_;
  Tape strengths_;
  Position start_ = 0;
  Position from_ = 0;
};

}  // namespace

std::unique_ptr<Finder> find_by_template(const Template& pattern, const Baseline& baseline) {
  return std::make_unique<TemplateFinder>(pattern, baseline);
}

}  // namespace sidelight::guard
