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

constexpr Eigen::Index most_quieted = 16;

Matrix without(const Matrix& directions, const Matrix& rows, int threads) {
  return rows - product(product(rows, directions, Transpose::second, threads), directions, Transpose::neither, threads);
}

}  // namespace

Features::Features(nn::TrainingData data, const Runtime& runtime, Matrix from_samples)
    : data_(std::make_shared<nn::TrainingData>(std::move(data))),
      runtime_(runtime),
      from_samples_(std::move(from_samples)) {}

std::size_t Features::start_of(std::size_t fold) const {
  const std::size_t training = data_->training.traces().size();
  return fold < folds ? training * fold / (folds - 1) : training + data_->validation.traces().size();
}

Matrix Features::on_samples(const Matrix& weights) const {
  if (are_quieted()) return quiet(weights * rescale_.asDiagonal(), 1);
  return are_samples() ? weights : product(weights, from_samples_, Transpose::neither, 1);
}

// It is symmetric, so it serves for traces and for weights.
Matrix Features::quiet(const Matrix& rows, int threads) const { return without(loud_, rows, threads); }

void Features::each_block(const Visitor& visit) {
  const std::size_t most_rows = std::clamp<std::size_t>(values_in_block / width(), 32, 2048);
  std::size_t done = 0;
  std::size_t fold = 0;
  const auto take = [&](const Window& window) {
    for (std::size_t first = 0, count = 0; first < window.rows.count; first += count, done += count) {
      runtime_.progress("Measuring", done, traces());
      while (done == start_of(fold + 1)) ++fold;
      count = std::min({most_rows, window.rows.count - first, start_of(fold + 1) - done});
      Matrix rows = standard_rows(window.rows.slice(first, count), data_->standardisation, runtime_.threads);
      if (are_quieted()) rows = quiet(rows, runtime_.threads) * rescale_.asDiagonal();
      visit(fold, done, rows);
    }
  };
  data_->training.in_order(take);
  data_->validation.in_order(take);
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
  const std::string& name = data_->training.traces().file();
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
  const std::size_t memory = runtime_.memory / 4 / std::min<std::size_t>(weights.size(), 16);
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
      spread_sample(data_->training.traces(), std::clamp<std::size_t>(values_for_components / width(), 16, 25'000));
  Matrix rows = standard_rows(some, data_->standardisation, runtime_);
  count = std::min({count, width(), some.size()});
  Matrix directions = principal_components(rows, count, seed, runtime_.threads);
  // Floats lose components that are far fainter than the first, so those are looked for again without the loud ones.
  const Eigen::ArrayXf variances =
      product(rows.topRows(std::min<Eigen::Index>(rows.rows(), 500)), directions, Transpose::second, runtime_.threads)
          .colwise()
          .squaredNorm();
  const Eigen::Index loud = (variances > 1e-4F * variances[0]).count();
  if (std::cmp_less(loud, count)) {
    directions.conservativeResize(std::max<Eigen::Index>(loud, 1), Eigen::NoChange);
    rows = without(directions, rows, runtime_.threads);
    // Otherwise what is left is rounding.
    if (rows.squaredNorm() > 1e-9F * rows.size())
      append_rows(directions, principal_components(rows, count - loud, seed, runtime_.threads));
  }
  return std::move(project({&directions, 1}, runtime_).front());
}

std::optional<Features> Features::quieted(Features& components) const {
  const auto count = std::min<Eigen::Index>({most_quieted, components.from_samples_.rows() - 1,
                                             static_cast<Eigen::Index>(std::min(width() / 2, traces() / 10))});
  if (count < 1) return std::nullopt;
  Eigen::ArrayXf variances = Eigen::ArrayXf::Zero(count + 1);
  for (const Matrix& sums : components.products()) variances += sums.diagonal().head(count + 1).array();
  // Each is turned down to the level of the next after them.
  const Eigen::VectorXf taken = (1 - (variances[count] / variances.head(count).max(1e-30F)).sqrt()).max(0).sqrt();
  Features quieted = *this;
  quieted.products_ = {};
  quieted.loud_ = taken.asDiagonal() * components.from_samples_.topRows(count);
  const TraceSet some =
      spread_sample(data_->training.traces(), std::clamp<std::size_t>(values_in_block / width(), 100, 2000));
  const Eigen::ArrayXf left =
      quieted.quiet(standard_rows(some, data_->standardisation, runtime_), runtime_.threads).colwise().squaredNorm() /
      some.size();
  quieted.rescale_ = left.max(1e-3F * left.mean()).max(1e-10F).rsqrt();
  return quieted.variance_left() < 0.5 ? std::optional(std::move(quieted)) : std::nullopt;
}

}  // namespace sidelight
