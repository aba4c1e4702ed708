#include "sidelight/leakage/statistics/class_sums.hpp"

#include "sidelight/core/parallel.hpp"
#include "sidelight/numeric/conversion.hpp"

namespace sidelight {

using statistics::ClassOrder;

ClassSums::ClassSums(const TraceSet& traces, std::size_t groupings, std::size_t classes)
    : samples_(traces.samples()),
      groupings_(groupings),
      classes_(classes),
      cells_in_tile_(statistics::is_paired(traces.type()) ? 2 : 1),
      tile_count_(divide_up(cells(), cells_in_tile_)),
      capacity_(std::min(traces.size(), most_at_once)),
      origin_(tile_count_ * cells_in_tile_ * cell),
      counts_(groupings * classes),
      squares_(origin_.size()),
      words_(is_paired() ? origin_.size() * counts_.size() : 0),
      counts_in_words_(counts_.size()),
      sums_(is_paired() ? 0 : origin_.size() * counts_.size()),
      tiles_(tile_count_ * (capacity_ + 1) * cell),
      orders_(groupings),
      latest_counts_(groupings) {
  std::vector<std::byte> first(traces.trace_bytes());
  to_doubles(traces.read(0, 1, first), origin_.data());
  if (!is_paired()) return;
  const double lowest = visit_type(traces.type(), []<typename T>(T) { return as_double(hwy::LowestValue<T>()); });
  for (const double value : origin_) unsigned_origin_.push_back(value - lowest);
}

std::size_t ClassSums::bytes_for_sample(const TraceSet& traces, std::size_t groupings, std::size_t classes) {
  const std::size_t at_once = std::min(traces.size(), most_at_once);
  if (!statistics::is_paired(traces.type())) return groupings * classes * 8 + at_once * 4;
  return groupings * classes * (traces.size() > statistics::most_in_words ? 12 : 4) + at_once * 2;
}

void ClassSums::sort(std::size_t grouping, std::span<const std::uint16_t> labels) {
  auto& counts = latest_counts_[grouping];
  counts.fill(0);
  for (const std::uint16_t label : labels) ++counts[label];
  std::array<std::uint32_t, unclassed + 1> next{};
  for (std::size_t c = 0; c < unclassed; ++c)
    next[c + 1] = next[c] + divide_up(counts[c], ClassOrder::run) * ClassOrder::run;
  for (std::size_t c = 0; c < classes_; ++c) {
    counts_[grouping * classes_ + c] += counts[c];
    counts_in_words_[grouping * classes_ + c] += counts[c];
  }
  orders_[grouping].assign(next.back() + counts.back(), capacity_);
  std::uint16_t* order = orders_[grouping].data();
  for (std::size_t row = 0; row < labels.size(); ++row) order[next[labels[row]]++] = row;
}

const double* ClassSums::sums(std::size_t of_cell, std::size_t grouping, std::size_t count,
                              std::vector<double>& room) const {
  const std::size_t first = grouping * classes_;
  const double* wide = sums_.size() > 0 ? &sums_[(of_cell * counts_.size() + first) * cell] : nullptr;
  if (!is_paired()) return wide;
  const std::size_t size = count * classes_ * cell;
  room.resize(std::max(room.size(), size));
  statistics::unpack_pairs(&words_[(of_cell / 2 * counts_.size() + first) * 2 * cell],
                           {&counts_in_words_[first], count * classes_}, of_cell % 2 == 1,
                           &unsigned_origin_[of_cell * cell], room.data());
  if (wide != nullptr) std::transform(wide, wide + size, room.begin(), room.begin(), std::plus());
  return room.data();
}

void ClassSums::empty_words(int threads) {
  if (!is_paired()) return;
  const std::size_t size = counts_.size() * cell;
  if (sums_.size() == 0) sums_ = Buffer<double>(cells() * size);
  parallel_shares(threads, cells(), [&](Share share) {
    std::vector<double> room;
    for (std::size_t at = share.first; at < share.last; ++at)
      std::copy_n(sums(at, 0, groupings_, room), size, &sums_[at * size]);
  });
  std::ranges::fill(words_.span(), 0);
  std::ranges::fill(counts_in_words_, 0);
}

void ClassSums::add(const TraceSet& traces, const Labeller& label, int threads) {
  const std::size_t count = traces.size();
  if (std::ranges::max(counts_in_words_) + count > statistics::most_in_words) empty_words(threads);
  const std::size_t tile_words = (capacity_ + 1) * cell;
  const std::size_t piece =
      std::max<std::size_t>((traces.is_packed() ? 4U << 20U : 256U << 10U) / traces.trace_bytes(), 1);
  parallel_shares(threads, count, [&](Share share) {
    const std::size_t bytes = std::min(piece, share.size()) * traces.trace_bytes();
    const auto stored = std::make_unique_for_overwrite<std::byte[]>(bytes);  // NOLINT(modernize-avoid-c-arrays)
    for (std::size_t row = share.first; row < share.last; row += piece) {
      statistics::fill_tiles(traces.view(row, std::min(piece, share.last - row), {stored.get(), bytes}), origin_.data(),
                             &tiles_[row * cell], tile_words);
    }
  });
  parallel_for(threads, groupings_, [&](std::size_t grouping) {
    std::vector<std::uint16_t> labels(count);
    label(grouping, labels);
    sort(grouping, labels);
  });
  parallel_for(threads, tile_count_, [&](std::size_t index) {
    if (index == 0) traces.fetch_next();
    const std::uint32_t* tile = &tiles_[index * tile_words];
    const std::size_t first_cell = index * cells_in_tile_;
    const double* origin = unsigned_origin_.empty() ? nullptr : &unsigned_origin_[first_cell * cell];
    // In order, which brings the tile into the cache.
    statistics::add_squares(tile, count, origin, &squares_[first_cell * cell]);
    for (std::size_t grouping = 0; grouping < groupings_; ++grouping) {
      const ClassOrder order{orders_[grouping].data(), latest_counts_[grouping].data(), classes_};
      const std::size_t at = (index * groupings_ + grouping) * classes_ * cells_in_tile_ * cell;
      is_paired() ? statistics::add_pairs_by_class(tile, order, &words_[at])
                  : statistics::add_floats_by_class(tile, order, &sums_[at]);
    }
  });
  traces_ += count;
}

void ClassSums::merge(const ClassSums& other) {
  empty_words(1);
  std::vector<double> room;
  for (std::size_t of_cell = 0; of_cell < cells(); ++of_cell) {
    const Totals theirs = other.totals(of_cell, room);
    const double* their_sums = other.sums(of_cell, 0, groupings_, room);
    for (std::size_t lane = 0; lane < cell; ++lane) {
      const std::size_t sample = of_cell * cell + lane;
      const double gap = other.origin_[sample] - origin_[sample];
      squares_[sample] += other.squares_[sample] + other.traces_ * gap * (2 * theirs.mean[lane] + gap);
      for (std::size_t c = 0; c < counts_.size(); ++c) {
        sums_[(of_cell * counts_.size() + c) * cell + lane] += their_sums[c * cell + lane] + other.counts_[c] * gap;
      }
    }
  }
  std::ranges::transform(counts_, other.counts_, counts_.begin(), std::plus());
  traces_ += other.traces_;
}

ClassSums::Totals ClassSums::totals(std::size_t of_cell, std::vector<double>& room) const {
  Totals totals{};
  const double* own = sums(of_cell, 0, 1, room);
  for (std::size_t at = 0; at < classes_ * cell; at += cell) {
    for (std::size_t lane = 0; lane < cell; ++lane) totals.mean[lane] += own[at + lane];
  }
  for (std::size_t lane = 0; lane < cell; ++lane) {
    const double mean = totals.mean[lane] /= std::max<std::size_t>(traces_, 1);
    totals.scatter[lane] = std::max(squares_[of_cell * cell + lane] - traces_ * mean * mean, 0.0);
  }
  return totals;
}

}  // namespace sidelight
