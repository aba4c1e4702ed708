#include <cmath>

#include "sidelight/core/parallel.hpp"
#include "sidelight/leakage/custom_leakage.hpp"
#include "sidelight/leakage/statistics/correlators.hpp"
#include "sidelight/numeric/matrix.hpp"
#include "sidelight/traces/standard_rows.hpp"

namespace sidelight {
namespace {

using Doubles = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

class DirectCovariances final : public Covariances {
 public:
  DirectCovariances(const Guesses& guesses, const TraceSet& band)
      : guesses_(guesses),
        origin_(read_doubles(band.slice(0, 1)).matrix()),
        sums_(Eigen::RowVectorXd::Zero(band.samples())),
        squares_(sums_),
        products_(guesses.formulas.size(), Doubles::Zero(256, band.samples())),
        predictions_(guesses.formulas.size()) {}

  void add(const TraceSet& band, FieldValues& fields, int threads) override {
    std::vector<std::vector<InputValues>> inputs;
    for (const Formula& formula : guesses_.formulas) {
      std::vector<InputValues>& own = inputs.emplace_back();
      for (const Input& input : formula.inputs())
        own.push_back(input.is_key() && !guesses_.offsets ? InputValues{every_byte.data(), 0} : fields.of(input));
    }
    for (std::size_t first = 0; first < band.size(); first += at_once) {
      const Doubles deviations =
          read_doubles(band.slice(first, std::min(at_once, band.size() - first))).matrix().rowwise() - origin_;
      sums_ += deviations.colwise().sum();
      squares_ += deviations.colwise().squaredNorm();
      // About their own mean, so that the floats cancel nothing.
      const Eigen::RowVectorXd mean = deviations.colwise().mean();
      const Matrix centred = (deviations.rowwise() - mean).cast<float>();
      parallel_for(threads, inputs.size(), [&](std::size_t formula) {
        const Matrix predicted = predict(guesses_.formulas[formula], inputs[formula], first, centred.rows());
        const Eigen::VectorXd sums = predicted.colwise().sum().cast<double>();
        Eigen::VectorXd::Map(predictions_[formula].sums.data(), 256) += sums;
        Eigen::VectorXd::Map(predictions_[formula].squares.data(), 256) +=
            predicted.cast<double>().colwise().squaredNorm().transpose();
        products_[formula] +=
            product(predicted, centred, Transpose::first, inputs.size() == 1 ? threads : 1).cast<double>() +
            sums.lazyProduct(mean);
      });
    }
    traces_ += band.size();
  }

  void merge(const Covariances& other) override {
    const auto& same = dynamic_cast<const DirectCovariances&>(other);
    const Eigen::RowVectorXd gap = same.origin_ - origin_;
    squares_ += same.squares_ + gap.cwiseProduct(2 * same.sums_ + same.traces_ * gap);
    sums_ += same.sums_ + same.traces_ * gap;
    traces_ += same.traces_;
    for (std::size_t formula = 0; formula < products_.size(); ++formula) {
      const PredictionSums& theirs = same.predictions_[formula];
      products_[formula] += same.products_[formula] + Eigen::VectorXd::Map(theirs.sums.data(), 256).lazyProduct(gap);
      for (std::size_t key = 0; key < 256; ++key) {
        predictions_[formula].sums[key] += theirs.sums[key];
        predictions_[formula].squares[key] += theirs.squares[key];
      }
    }
  }

  void solve(std::size_t cell, const Receiver& receive) const override {
    for (std::size_t formula = 0; formula < products_.size(); ++formula) {
      std::array<float, 256 * ClassSums::cell> out{};
      for (Eigen::Index at = cell * ClassSums::cell;
           at < std::min<Eigen::Index>((cell + 1) * ClassSums::cell, sums_.size()); ++at) {
        const double mean = sums_[at] / traces_;
        const double scatter = squares_[at] - mean * sums_[at];
        const double scale = scatter > 0 ? 1 / std::sqrt(scatter) : 0;
        for (std::size_t key = 0; key < 256; ++key)
          out[key * ClassSums::cell + at % ClassSums::cell] =
              (products_[formula](key, at) - predictions_[formula].sums[key] * mean) * scale;
      }
      receive(formula, out.data());
    }
  }

  PredictionSums predictions(std::size_t formula) const override { return predictions_[formula]; }

  static constexpr std::size_t at_once = 1024;

 private:
  // [trace][candidate]
  static Matrix predict(const Formula& formula, std::span<const InputValues> inputs, std::size_t first,
                        std::size_t count) {
    const std::size_t key = formula.key_inputs().front();
    Matrix predicted(count, 256);
    std::vector<InputValues> own(inputs.size());
    aes::ByteTable keys;
    aes::ByteTable values;
    for (std::size_t row = 0; row < count; ++row) {
      for (std::size_t i = 0; i < own.size(); ++i) own[i] = {inputs[i].first + (first + row) * inputs[i].stride, 0};
      std::ranges::transform(every_byte, keys.begin(),
                             [offset = *own[key].first](std::uint8_t candidate) { return candidate ^ offset; });
      own[key] = {keys.data(), 1};
      formula.run(own, values);
      std::ranges::copy(values, &predicted(row, 0));
    }
    return predicted;
  }

  Guesses guesses_;
  double traces_ = 0;
  Eigen::RowVectorXd origin_;
  Eigen::RowVectorXd sums_;
  Eigen::RowVectorXd squares_;
  std::vector<Doubles> products_;
  std::vector<PredictionSums> predictions_;
};

}  // namespace

CovarianceMethod direct_method(const Guesses& guesses) {
  return {256 * sizeof(double) * guesses.formulas.size() + 24 * DirectCovariances::at_once,
          [=](const TraceSet& band) { return std::make_unique<DirectCovariances>(guesses, band); }};
}

}  // namespace sidelight
