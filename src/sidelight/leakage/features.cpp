#include "sidelight/leakage/features.hpp"

#include <algorithm>
#include <numeric>

#include "sidelight/core/parallel.hpp"
#include "sidelight/traces/each_trace.hpp"
#include "sidelight/traces/standard_rows.hpp"

namespace sidelight {
namespace {

constexpr std::size_t values_in_block = 1U << 20U;
constexpr std::size_t values_for_components = 1U << 24U;

}  // namespace

Features::Features(nn::TrainingData data, const Runtime& runtime, Matrix from_samples)
    : data_(std::move(data)), runtime_(runtime), from_samples_(std::move(from_samples)) {}

std::size_t Features::start_of(std::size_t fold) const {
  const std::size_t training = data_.training.traces().size();
  return fold < folds ? training * fold / (folds - 1) : training + data_.validation.traces().size();
}

Matrix Features::on_samples(const Matrix& weights) const {
  return are_samples() ? weights : product(weights, from_samples_, Transpose::neither, 1);
}

void Features::each_block(const Visitor& visit) {
  const std::size_t most_rows = std::clamp<std::size_t>(values_in_block / width(), 32, 2048);
  std::size_t done = 0;
  std::size_t fold = 0;
  const auto take = [&](const Window& window) {
    for (std::size_t row = 0, count = 0; row < window.rows.count; row += count, done += count) {
      runtime_.progress("Measuring", done, traces());
      while (done == start_of(fold + 1)) ++fold;
      count = std::min({most_rows, window.rows.count - row, start_of(fold + 1) - done});
      visit(fold, done, standard_rows(window.rows.slice(row, count), data_.standardisation, runtime_.threads));
    }
  };
  data_.training.in_order(take);
  data_.validation.in_order(take);
}

const ByFold<Matrix>& Features::products() {
  if (products_.front().size() > 0) return products_;
  std::vector<std::uint32_t> all(width());
  std::iota(all.begin(), all.end(), 0);
  return products_ = products(all);
}

ByFold<Matrix> Features::products(std::span<const std::uint32_t> chosen) {
  ByFold<Matrix> sums;
  sums.fill(Matrix::Zero(chosen.size(), chosen.size()));
  each_block([&](std::size_t fold, std::size_t, const Matrix& rows) {
    const auto add = [&](const Matrix& own) { sums[fold] += product(own, own, Transpose::first, runtime_.threads); };
    chosen.size() == width() ? add(rows) : add(rows(Eigen::placeholders::all, chosen));
  });
  return sums;
}

std::vector<Features> Features::project(std::span<const Matrix> weights, const Runtime& runtime) {
  const std::string& name = data_.training.traces().file();
  std::vector<ScratchFile> files;
  files.reserve(weights.size());
  for (const Matrix& own : weights) files.emplace_back(name, traces() * own.rows() * sizeof(float));
  if (weights.empty()) return {};
  each_block([&](std::size_t, std::size_t, const Matrix& rows) {
    parallel_for(runtime_.threads, weights.size(), [&](std::size_t i) {
      const Matrix values = product(rows, weights[i], Transpose::second, weights.size() == 1 ? runtime_.threads : 1);
      files[i].append(std::as_bytes(std::span(values.data(), values.size())));
    });
  });
  std::vector<Features> projected;
  projected.reserve(weights.size());
  const std::size_t split = start_of(folds - 1);
  const std::size_t memory = runtime_.memory / 2 / weights.size();
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const std::size_t count = weights[i].rows();
    const TraceSet all = stored_traces(name, files[i], {traces(), count, NumberType::float32});
    projected.emplace_back(nn::TrainingData{{all.slice(0, split), memory, runtime},
                                            {all.slice(split, traces() - split), memory / 8, runtime},
                                            Standardisation::scaling(count)},
                           runtime, on_samples(weights[i]));
  }
  return projected;
}

Features Features::components(std::size_t count, std::uint64_t seed) {
  const TraceSet some =
      spread_sample(data_.training.traces(), std::clamp<std::size_t>(values_for_components / width(), 16, 25'000));
  const Matrix directions = principal_components(standard_rows(some, data_.standardisation, runtime_),
                                                 std::min({count, width(), some.size()}), seed, runtime_.threads);
  return std::move(project({&directions, 1}, runtime_).front());
}

}  // namespace sidelight
