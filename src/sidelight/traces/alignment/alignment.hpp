#pragma once

#include <vector>

#include "sidelight/numeric/fourier.hpp"
#include "sidelight/numeric/matrix.hpp"
#include "sidelight/traces/standardisation.hpp"

namespace sidelight {

// Moves the samples of each trace to where a reference has them. It uses no labels.
struct Alignment {
  // Traces are compared piece by piece.
  static constexpr std::size_t piece = 16;
  // Shorter traces are left as they are.
  static constexpr std::size_t fewest_samples = 32;

  // Whether each piece has a shift of its own, as random delays and a drifting clock need.
  bool elastic = false;
  // The largest shift either way.
  std::size_t reach = 0;
  // What follows is in units of (sample − offset) × scale, less each trace's own mean.
  double offset = 0;
  double scale = 1;
  std::vector<float> reference{};
  // The variance of aligned traces about the reference.
  float noise = 1;
  // For whole shifts only: the log-probability of each, from −reach on. Empty if the best fit decides alone.
  std::vector<float> log_prior{};
  // A mean trace that shows little but the clock fits equally well a cycle further on. Such shifts are told apart by
  // where the traces vary: the squared products of these rows with the residual add to a shift's log-likelihood.
  Matrix patterns{};

  // For whole shifts only: the part of the reference that is compared, if not all of it.
  std::optional<Columns> window{};

  Columns compared() const { return window.value_or(Columns{0, reference.size()}); }
  Standardisation units() const {
    return {std::vector(reference.size(), offset), std::vector(reference.size(), scale)};
  }
};

// What an alignment did to some of the traces that it was fitted on.
struct AlignmentEffect {
  // The share of their variance that is left after it.
  double variance_left = 1;
  // The shifts of their first samples.
  int earliest = 0;
  int latest = 0;
};

// Finds shifts for one trace after another, on one thread.
class Aligner {
 public:
  explicit Aligner(const Alignment& alignment);

  // For each piece of the reference: how much later the trace has it. The trace is in the alignment's units.
  const std::vector<int>& shifts_of(const float* trace);
  // The last trace's mean.
  float level() const { return level_; }
  // Whether the last trace fitted about as well at several shifts.
  bool was_ambiguous() const { return rivals_.size() > 1; }

 private:
  // The places, counting from −reach, of the shifts that keep a piece inside the trace.
  std::pair<int, int> places_within(int first_sample) const;
  void add_piece(const float* trace, int first_sample, float* costs) const;
  void running_energy(const float* values, std::vector<double>& energy) const;
  void measure_shifts(const float* trace);
  int whole_shift(const float* trace);
  int likeliest_rival(const float* trace, int best) const;
  void find_path(const float* trace);

  const Alignment& alignment_;
  int samples_;
  int reach_;
  int band_;
  float level_ = 0;
  Eigen::ArrayXf centred_;
  std::vector<int> shifts_;
  std::vector<int> rivals_;
  std::vector<float> costs_;
  // For whole shifts: the samples that can meet the compared part, the spectrum that correlates with it, and running
  // sums of squares.
  Columns seen_{};
  std::optional<Fourier> fourier_;
  Spectrum matched_;
  std::vector<double> reference_energy_;
  std::vector<double> trace_energy_;
};

// The traces aligned, in their own number type. The reference stands in for what was not recorded.
TablePointer aligned_table(const Alignment& alignment, const TraceSet& traces);
// The same in a temporary file.
TraceSet align(const Alignment& alignment, const TraceSet& traces, const Runtime& runtime);

}  // namespace sidelight
