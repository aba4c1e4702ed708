#include "sidelight/traces/transforms/transform.hpp"

#include <cmath>

#include "sidelight/core/pool.hpp"
#include "sidelight/numeric/conversion.hpp"
#include "sidelight/traces/derived_tables.hpp"
#include "sidelight/traces/standard_rows.hpp"
#include "sidelight/traces/transforms/filters.hpp"

namespace sidelight {
namespace {

using enum TransformKind;
using Block = DoubleRows;

auto row_of(const std::vector<double>& values) {
  return Eigen::Array<double, 1, Eigen::Dynamic>::Map(values.data(), std::ssize(values));
}
std::span<double> span_of(Block& block, Eigen::Index row) {
  return {&block(row, 0), static_cast<std::size_t>(block.cols())};
}

std::vector<Columns> kept_by(const Transform& step) {
  std::vector<Columns> ranges = step.ranges;
  for (const std::uint32_t point : step.points) ranges.push_back({point, 1});
  return ranges;
}

// Calls visit(first, second, count) for each run of products first × second, first × (second + 1) and so on. One window
// gives each of its pairs once.
template <typename Visit>
void each_run(const Transform& step, Columns wanted, Visit visit) {
  const Columns firsts = step.ranges.empty() ? Columns{0, step.samples} : step.ranges.front();
  for (std::size_t first = firsts.first, at = 0; first < firsts.end() && at < wanted.end(); ++first) {
    const Columns seconds = step.ranges.size() == 2 ? step.ranges.back() : Columns{first, firsts.end() - first};
    const std::size_t begin = std::max(at, wanted.first);
    const std::size_t end = std::min(at + seconds.count, wanted.end());
    if (end > begin) visit(first, seconds.first + begin - at, end - begin);
    at += seconds.count;
  }
}

// From the first sample of some ranges to the last.
Columns extent_of(std::span<const Columns> ranges, std::size_t samples) {
  if (ranges.empty()) return {0, samples};
  const std::size_t first = std::ranges::min(ranges, {}, &Columns::first).first;
  return {first, std::ranges::max(ranges, {}, &Columns::end).end() - first};
}

TablePointer picked(const Transform& step, const TraceSet& traces) {
  const std::vector<Columns> ranges = kept_by(step);
  const Columns extent = extent_of(ranges, step.samples);
  const auto read = [=, source = traces.window(extent), size = size_of(traces.type())](
                        std::size_t first, std::size_t count, std::span<std::byte> into) {
    const std::size_t piece = std::max<std::size_t>((1U << 20U) / source.trace_bytes(), 1);
    std::vector<std::byte> stored(std::min(piece, count) * source.trace_bytes());
    std::byte* out = into.data();
    for (std::size_t row = 0; row < count; ++row) {
      if (row % piece == 0) source.read(first + row, std::min(piece, count - row), stored);
      for (const Columns& range : ranges)
        out = std::copy_n(&stored[row % piece * source.trace_bytes() + (range.first - extent.first) * size],
                          range.count * size, out);
    }
  };
  return computed_table({traces.size(), step.samples_out(), traces.type()}, true, read);
}

// Any part of a row costs no more than its size.
TablePointer centred_products(const Transform& step, const TraceSet& traces) {
  const Columns extent = extent_of(step.ranges, step.samples);
  const auto read = [=, source = traces.window(extent)](std::size_t first, std::size_t count, Columns columns,
                                                        std::span<std::byte> into) {
    const Matrix centred =
        (read_doubles(source.slice(first, count)).rowwise() - row_of(step.mean).segment(extent.first, extent.count))
            .cast<float>();
    Eigen::Map<Matrix> out(reinterpret_cast<float*>(into.data()), count, columns.count);
    Eigen::Index at = 0;
    each_run(step, columns, [&](std::size_t one, std::size_t other, std::size_t length) {
      for (Eigen::Index row = 0; row < centred.rows(); ++row)
        out.row(row).segment(at, length) =
            centred(row, one - extent.first) * centred.row(row).segment(other - extent.first, length);
      at += length;
    });
  };
  return computed_table({traces.size(), step.samples_out(), NumberType::float32}, traces.is_packed(), read);
}

// The steps that are arithmetic on whole traces.
class Arithmetic {
 public:
  explicit Arithmetic(Transform step) : step_(std::move(step)) {
    if (step_.kind == resample) resampler_.emplace(step_);
  }

  Block operator()(Block block) {
    switch (step_.kind) {
      case average:
      case resample: return thinned(block);
      case TransformKind::scale: return block * step_.numbers[0];
      case absolute: return block.abs();
      case standardise: return (block.rowwise() - row_of(step_.mean)).rowwise() * row_of(step_.scale);
      case square: return (block.rowwise() - row_of(step_.mean)).square();
      case pca:
        return product((block.rowwise() - row_of(step_.mean)).cast<float>(), step_.components, Transpose::second, 1)
            .cast<double>();
      case normalise:
        for (auto row : block.rowwise()) {
          row -= row.mean();
          row /= std::max(std::sqrt(row.square().mean()), 1e-300);
        }
        return block;
      default: break;
    }
    const auto filter = filters_.borrow(step_);
    for (Eigen::Index row = 0; row < block.rows(); ++row) filter->apply(span_of(block, row));
    return block;
  }

 private:
  Block thinned(Block& block) const {
    Block out(block.rows(), step_.samples_out());
    const auto width = static_cast<Eigen::Index>(step_.numbers[0]);
    for (Eigen::Index row = 0; row < block.rows(); ++row) {
      if (resampler_) resampler_->apply(span_of(block, row), span_of(out, row));
      for (Eigen::Index at = 0; !resampler_ && at < out.cols(); ++at)
        out(row, at) = block.row(row).segment(at * width, width).mean();
    }
    return out;
  }

  Transform step_;
  std::optional<Resampler> resampler_;
  Pool<Filter> filters_;
};

TablePointer calculated(const Transform& step, const TraceSet& traces) {
  const bool wide = size_of(traces.type()) >= 4 && traces.type() != NumberType::float32;
  const TableShape shape{traces.size(), step.samples_out(), wide ? NumberType::float64 : NumberType::float32};
  const auto read = [=, arithmetic = std::make_shared<Arithmetic>(step)](std::size_t first, std::size_t count,
                                                                         std::span<std::byte> into) {
    const std::size_t piece = std::max<std::size_t>((step.kind == pca ? 512U << 10U : 32U << 10U) / step.samples, 1);
    for (std::size_t done = 0; done < count; done += piece) {
      const Block block = (*arithmetic)(read_doubles(traces.slice(first + done, std::min(piece, count - done))));
      from_doubles({block.data(), static_cast<std::size_t>(block.size())}, shape.type, &into[done * shape.row_bytes()]);
    }
  };
  return computed_table(shape, true, read);
}

TraceSet after(const Transform& step, const TraceSet& traces) {
  if (step.kind == window && step.ranges.size() == 1) return traces.window(step.ranges.front());
  if (step.kind == window || step.kind == poi) return traces.with_samples(picked(step, traces.whole()));
  if (step.kind == products) return traces.with_samples(centred_products(step, traces.whole()));
  if (!step.alignment) return traces.with_samples(calculated(step, traces.whole()));
  return step.alignment->reach == 0 ? traces : traces.with_samples(aligned_table(*step.alignment, traces.whole()));
}

std::vector<std::size_t> origins_in(const Transform& step, std::size_t sample) {
  std::vector<std::size_t> origins;
  switch (step.kind) {
    case pca: return {};
    case average: return {static_cast<std::size_t>((sample + 0.5) * step.numbers[0])};
    case resample: return {static_cast<std::size_t>(sample / step.numbers[0])};
    case poi: return {step.points[sample]};
    case products:
      each_run(step, {sample, 1}, [&](std::size_t one, std::size_t other, std::size_t) { origins = {one, other}; });
      return origins;
    case window:
      for (const Columns& range : step.ranges) {
        if (sample < range.count) return {range.first + sample};
        sample -= range.count;
      }
      return {};
    default: return {sample};
  }
}

}  // namespace

std::size_t Transform::samples_out() const {
  std::size_t count = 0;
  switch (kind) {
    case window:
      for (const Columns& range : ranges) count += range.count;
      return count;
    case poi: return points.size();
    case pca: return components.rows();
    case average: return samples / static_cast<std::size_t>(numbers[0]);
    case resample: return static_cast<std::size_t>((samples - 1) * numbers[0] + 1e-9) + 1;
    case products:
      count = ranges.empty() ? samples : ranges.front().count;
      return ranges.size() == 2 ? count * ranges.back().count : count * (count + 1) / 2;
    default: return samples;
  }
}

bool Transform::is_sound() const {
  const bool centres = kind == standardise || kind == pca || kind == square || kind == products;
  const bool aligns = kind == TransformKind::align || kind == elastic;
  return samples > 0 && samples <= max_samples && extent_of(kept_by(*this), samples).end() <= samples &&
         samples_out() > 0 && mean.size() == (centres ? samples : 0) &&
         scale.size() == (kind == standardise ? samples : 0) &&
         (kind != pca || std::cmp_equal(components.cols(), samples)) && alignment.has_value() == aligns &&
         (!alignment || alignment->reference.size() == samples);
}

TraceSet transformed(std::span<const Transform> transforms, TraceSet traces) {
  for (const Transform& step : transforms) traces = after(step, traces);
  return traces;
}

std::vector<std::size_t> origin_of(std::span<const Transform> transforms, std::size_t sample) {
  std::vector<std::size_t> places{sample};
  for (std::size_t i = transforms.size(); i-- > 0;) {
    for (const std::size_t place : std::exchange(places, {}))
      std::ranges::copy(origins_in(transforms[i], place), std::back_inserter(places));
  }
  return places;
}

}  // namespace sidelight
