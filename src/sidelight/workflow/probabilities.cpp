#include "sidelight/workflow/probabilities.hpp"

#include <fmt/format.h>

#include "sidelight/core/parallel.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/core/version.hpp"
#include "sidelight/nn/cpu/kernels/softmax.hpp"
#include "sidelight/numeric/conversion.hpp"
#include "sidelight/traces/formats/npy.hpp"
#include "sidelight/workflow/attack.hpp"
#include "sidelight/workflow/screening.hpp"
#include "sidelight/workflow/split.hpp"
#include "sidelight/workflow/verdict.hpp"

namespace sidelight {
namespace {

// Wide enough for probabilities that were kept in float16, or rounded for a text file.
constexpr double sum_tolerance = 0.02;

// Reads one byte's columns as smoothed log-probabilities.
class Outputs {
 public:
  explicit Outputs(TraceSet rows) : rows_(std::move(rows)) {
    const std::vector<double> first = read(0, std::min<std::size_t>(rows_.size(), 1000));
    in_logs_ = std::ranges::any_of(first, [](double value) { return value < 0; });
  }

  Matrix log_probabilities(const EffectivePrior& prior, const Runtime& runtime) const {
    constexpr std::size_t piece = 256;
    const std::size_t classes = prior.class_counts().size();
    Matrix result(rows_.size(), classes);
    parallel_for(runtime.threads, divide_up(rows_.size(), piece), [&](std::size_t index) {
      runtime.throw_if_cancelled();
      const std::size_t count = std::min(piece, rows_.size() - index * piece);
      const std::vector<double> given = read(index * piece, count);
      std::vector<float> logits(count * classes);
      for (std::size_t row = 0; row < count; ++row)
        to_logits(index * piece + row, std::span(given).subspan(row * rows_.samples(), rows_.samples()),
                  &logits[row * classes]);
      const std::span out(&result(index * piece, 0), logits.size());
      nn::cpu::log_softmax(logits.data(), count, classes, out.data());
      prior.smooth(out);
    });
    return result;
  }

 private:
  std::vector<double> read(std::size_t first, std::size_t count) const {
    std::vector<std::byte> stored(count * rows_.trace_bytes());
    return as_doubles(rows_.read_unchecked(first, count, stored));
  }

  // One column is that of class 1, of two.
  void to_logits(std::size_t row, std::span<const double> given, float* out) const {
    const std::array pair{in_logs_ ? 0 : 1 - given.front(), given.front()};
    const std::span<const double> values = given.size() == 1 ? pair : given;
    const auto [lowest, highest] = std::ranges::minmax(values);
    const double sum = std::reduce(values.begin(), values.end());
    if (std::isnan(sum) || !std::isfinite(highest)) fail(row, "is not finite; check that the network has not diverged");
    if (!in_logs_ && (lowest < 0 || std::abs(sum - 1) > sum_tolerance))
      fail(row,
           fmt::format(
               "runs from {:.3g} to {:.3g} and sums to {:.3g}; give probabilities that sum to 1, or their logarithms",
               lowest, highest, sum));
    for (const double value : values)
      *out++ = std::max(in_logs_ ? value - highest : std::log(static_cast<float>(value)), -80.0);
  }

  [[noreturn]] void fail(std::size_t row, std::string_view problem) const {
    throw Error(rows_.file(), fmt::format("row {} (counting from 0) {}", rows_.position(row), problem));
  }

  TraceSet rows_;
  bool in_logs_;
};

// The rows are for the traces that are attacked, for their group, or for the whole file.
TraceSet rows_for(const TraceSet& all, const TraceSet& attacked, const TraceFile& file) {
  if (all.size() == attacked.size()) return all;
  for (const std::size_t before : {std::size_t{0}, file.attack_traces ? file.traces.size() : 0}) {
    if (all.size() == before + attacked.whole().size())
      return all.slice(before + attacked.position(0), attacked.size());
  }
  throw Error(all.file(),
              fmt::format("has {} for {} in {}; give a row for each, or say with --attack-traces how many they are for",
                          counted(all.size(), "row"), counted(attacked.size(), "attack trace"), attacked.file()));
}

}  // namespace

Model foreign_model(const std::filesystem::path& file, std::size_t classes, const ForeignLabels& labels) {
  ProfileOptions aimed;
  take_aim(labels.aim, aimed);
  if (!aimed.leakage && classes != 9 && classes != 256)
    throw Error(file.string(),
                fmt::format("has {} classes for each key byte; say what they are with --leakage or --target", classes));
  const Leakage leakage = aimed.leakage.value_or(classes == 9 ? Leakage::sbox_hw : Leakage::sbox_id);
  if (const std::size_t expected = Target{leakage}.classes(); expected != classes) {
    throw Error(file.string(),
                fmt::format("has {} classes for each key byte, and {} has {}; check --leakage and --byte", classes,
                            leakage.name(), expected));
  }
  Model model{
      {.sidelight_version = std::string(version), .key_bytes = aes::block_bytes, .foreign = file.filename().string()},
      Standardisation::scaling(0)};
  for (const std::size_t byte : aimed.bytes)
    model.predictors.push_back(foreign_predictor({leakage, byte}, labels.balanced));
  return model;
}

bool holds_probabilities(const std::filesystem::path& file, const ReadOptions& reading) {
  if (reading.held.contains(file)) return true;
  const InputFile opened(file);
  return opened.read(0, std::min(opened.size(), npy_signature.size())) == npy_signature;
}

Evaluation score_probabilities(const std::filesystem::path& file, const ForeignLabels& labels, TraceInput input,
                               const ScoringOptions& options, const Runtime& runtime) {
  if (!input.reading.held.contains(file))
    input.reading.held[file] = {
        {npy_source(std::make_shared<const InputFile>(file)).table("probabilities"), file.string()}};
  const TraceSet given = open_trace_file(file, {.held = input.reading.held}, runtime).traces;
  ProfileOptions aimed;
  take_aim(labels.aim, aimed);
  const std::size_t width = given.samples() / aimed.bytes.size();
  const bool all_by_default = !labels.aim.bytes && aimed.bytes.size() > 1;
  const bool fits =
      aimed.leakage ? std::max<std::size_t>(width, 2) == Target{*aimed.leakage}.classes() : width == 9 || width == 256;
  if (given.samples() % aimed.bytes.size() != 0 || (all_by_default && !fits)) {
    throw Error(file.string(),
                fmt::format("has {} in each row, which are not the classes of {}; name its own with --byte",
                            counted(given.samples(), "value"), counted(aimed.bytes.size(), "key byte")));
  }
  Model model = foreign_model(file, std::max<std::size_t>(width, 2), labels);

  // The rows can stand in for traces, of which only the fields are read.
  const TraceFile traces = open_traces(input.file.empty() ? file : input.file, input.reading, runtime);
  const KnownTraces known(attack_part(traces, input.attack_traces), model.leakage(),
                          given_keys(traces, input.key).attack);
  check_key_applies(input, {&known});
  if (known.has_key()) model.provenance.key_bytes = known.key_bytes();
  const Screened screened = input.file.empty() ? screen_texts(known) : screen_for_attack(known, runtime);
  std::vector<std::uint32_t> kept(screened.traces.traces().size());
  for (std::size_t i = 0; i < kept.size(); ++i)
    kept[i] = screened.traces.traces().position(i) - known.traces().position(0);
  const TraceSet rows = rows_for(given, known.traces(), traces).select(kept);
  Evaluation evaluation{model, options, attack_set_of(screened.traces, traces.simulation)};
  evaluation.attack_set.left_out = screened.left_out;
  evaluation.attack_set.notes = traces.notes;
  const auto predict = [&](const Predictor& predictor) {
    const std::size_t place = &predictor - evaluation.model.predictors.data();
    return Outputs(rows.window({place * width, width})).log_probabilities(predictor.prior, runtime);
  };
  score_bytes(evaluation, screened.traces, predict, runtime);
  reach_verdict(evaluation);
  return evaluation;
}

}  // namespace sidelight
