#include "sidelight/guard/adaptation.hpp"

#include "sidelight/guard/views/ripple.hpp"
#include "sidelight/nn/prediction.hpp"
#include "sidelight/numeric/quantile.hpp"
#include "sidelight/traces/each_trace.hpp"

namespace sidelight::guard {
namespace {

// A network's outputs are finer than the classes, so each trace gets the output of its class that suits it best.
void choose_groups(Examples& features, const Judge& judge, const Classes& classes, const Runtime& runtime) {
  TraceStream stream(features.rows, runtime.memory / 10, runtime);
  const Matrix logits =
      nn::predict(judge.plan(classes), judge.trained.parameters, judge.standardisation, stream, runtime);
  for (std::size_t row = 0; row < features.groups.size(); ++row)
    features.groups[row] = classes.likeliest_group(values_of(logits, row), features.groups[row]);
}

}  // namespace

void retemplate(Detector& detector, const TraceSet& traces, const Runtime& runtime) {
  Template& old = detector.specialists.front().pattern;
  detector.ripple = find_ripple(traces, runtime);
  std::optional<Template> fresh = Template::fit(traces, detector.ripple, runtime);
  const TraceSet some = spread_sample(traces, 100);
  std::vector<std::ptrdiff_t> lags(some.size());
  Fourier fourier(traces.samples());
  std::vector<float> clean(traces.samples());
  each_trace(some, {.stop_requested = runtime.stop_requested}, "Aligning",
             [&](std::size_t, std::size_t index, std::span<const float> trace) {
               remove_ripple(trace, detector.ripple, clean);
               const Spectrum spectrum = fourier.forward(clean);
               lags[index] = old.find(spectrum, fourier).shift - (fresh ? fresh->find(spectrum, fourier).shift : 0);
             });
  const std::ptrdiff_t lag = quantile(lags, 0.5);
  // By chance they would be anywhere within the reach.
  if (!fresh || quantile(lags, 0.75) - quantile(lags, 0.25) > 1)
    throw Error(traces.file(),
                "its traces do not show the detector's victim; check the network and the rate of readings, or train a "
                "new detector");
  fresh->move(lag);
  old = std::move(*fresh);
}

void retune(Detector& detector, const Examples& training, const Examples& validation, std::uint64_t seed,
            const Runtime& runtime) {
  const auto tune = [&](Judge& judge, const Template* pattern) {
    Syllabus features =
        seen_through(judge.view, {detector.classes, training, validation}, detector.ripple, pattern, runtime);
    for (Examples* part : {&features.training, &features.validation})
      choose_groups(*part, judge, detector.classes, runtime);
    const nn::TrainingOptions options{.epochs = 30,
                                      .batch_size = 32,
                                      .learning_rate = 1e-3,
                                      .schedule = nn::Schedule::one_cycle,
                                      .weight_decay = 0.01,
                                      .average_weights = false,
                                      .seed = seed};
    judge = train_network(judge.view, features, judge.standardisation, judge.network, options, runtime,
                          judge.trained.parameters)
                .judge;
  };
  if (detector.specialists.empty()) {
    for (Judge& judge : detector.judges) tune(judge, nullptr);
  } else if (Specialist& own = detector.specialists.front(); own.judge) {
    tune(*own.judge, &own.pattern);
  }
}

}  // namespace sidelight::guard
