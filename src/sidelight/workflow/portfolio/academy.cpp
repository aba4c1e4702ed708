#include "sidelight/workflow/portfolio/academy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "sidelight/core/parallel.hpp"
#include "sidelight/leakage/curvature.hpp"
#include "sidelight/model/prediction.hpp"
#include "sidelight/numeric/moments.hpp"
#include "sidelight/workflow/portfolio/members.hpp"

namespace sidelight {
namespace {

// Below this a direction is more likely noise than not.
constexpr double worth_a_network = 3;
// Tasks of other bytes and keys have streams below this.
constexpr std::uint64_t streams_for_seed = aes::block_bytes * key_candidates;

std::vector<Basis> bases_for(Recipe recipe, const Leakage& leakage, const Features& features) {
  const std::size_t classes = Target{leakage}.classes();
  if (recipe == Recipe::regression)
    return classes == 256 ? std::vector{Basis::weight, Basis::bits} : std::vector{Basis::weight};
  // Two classes make a line, and the sums for 256 must fit in memory.
  const bool useful = classes > 2 && leakage != Leakage::sbox_bits && classes * features.width() < 4'000'000;
  return useful ? std::vector{Basis::classes} : std::vector<Basis>();
}

std::vector<Hypothesis> hypotheses_of(std::span<const Academy::Order> orders, const Leakage& leakage) {
  std::vector<Hypothesis> hypotheses;
  hypotheses.reserve(orders.size());
  for (const Academy::Order& order : orders) hypotheses.push_back({{leakage, order.byte}, order.offset});
  return hypotheses;
}

double loss_of_guessing(const nn::Task& task) {
  const EffectivePrior prior = EffectivePrior::of(task.training_labels, task.natural_prior.size());
  double loss = 0;
  for (const std::uint8_t label : task.validation_labels) loss -= std::log(prior.share(label));
  return loss / task.validation_labels.size();
}

}  // namespace

Strength strength_of(std::span<const Matrix> evidence, std::span<const double> weights, const nn::Hearing& hearing) {
  std::vector<double> gains = nn::losses(evidence, weights, hearing);
  for (std::size_t i = 0; i < gains.size(); ++i) gains[i] = -hearing.starting_odds[hearing.classes[i]] - gains[i];
  const auto [mean, variance] = sample_moments(gains);
  // The mean of a log-likelihood ratio is half its variance, so it shows half the significance of the evidence itself.
  return {mean / std::numbers::ln2, variance > 1e-12 ? 2 * mean / std::sqrt(variance / gains.size()) : 0};
}

Academy::Academy(Frame& frame, Frame& recorded, const KnownTraces& known, Leakage leakage,
                 const ProfileOptions& options, const Runtime& runtime)
    : frame_(frame),
      recorded_(recorded),
      known_(known),
      leakage_(std::move(leakage)),
      options_(options),
      runtime_(runtime) {}

EffectivePrior Academy::prior(std::size_t byte, std::uint8_t offset) const {
  return effective_prior(task_for(known_, {leakage_, byte}, offset), {});
}

nn::Hearing Academy::hearing(std::size_t byte, std::uint8_t offset) const {
  const nn::Task task = task_for(known_, {leakage_, byte}, offset);
  return {task.validation_labels, effective_prior(task, {}).log_shares(), false};
}

void Academy::train(Recipe recipe, std::vector<Order> orders) {  // NOLINT(misc-no-recursion): directions need templates
  std::erase_if(orders, [&](const Order& order) {
    return !made_.emplace(Key{recipe, order.byte, order.offset}, Candidate{}).second;
  });
  if (orders.empty()) return;
  if (is_template(recipe)) {
    fit_templates_on(frame_.samples(), recipe, orders);
    if (frame_.quieted() != nullptr) fit_templates_on(*frame_.quieted(), recipe, orders);
    return fit_templates_on(frame_.components(), recipe, orders);
  }
  const Syllabus syllabus = syllabus_for(recipe);
  if (recipe == Recipe::directions) {
    train(Recipe::regression, orders);
    return train_on_own_features(syllabus, orders, directions_for(orders));
  }
  if (recipe == Recipe::pairs) return train_on_own_features(syllabus, orders, pairs_for(orders));
  if (recipe == Recipe::components || recipe == Recipe::wide) {
    Features& all = frame_.components();
    const Matrix leading =
        Matrix::Identity(recipe == Recipe::wide ? all.width() : std::min<std::size_t>(all.width(), 24), all.width());
    return train_networks(syllabus, all.project({&leading, 1}, runtime_).front(), frame_.aligned(), orders, runtime_);
  }
  Frame& frame = recipe == Recipe::convolution ? recorded_ : frame_;
  train_networks(syllabus, frame.samples(), frame.aligned(), orders, runtime_);
}

// Keeps whichever is better, the new template or the one that is there.
void Academy::fit_templates_on(Features& features, Recipe recipe, std::span<const Order> orders) {
  std::vector<TemplateRequest> requests;
  for (const Hypothesis& hypothesis : hypotheses_of(orders, leakage_)) {
    if (hypothesis.offset == 0) {
      for (const Basis basis : bases_for(recipe, leakage_, features))
        requests.push_back({hypothesis, basis, expectations_for(features, false)});
    } else if (const TemplateChoice& choice = choices_.at({recipe, hypothesis.target.byte, 0});
               choice.features == &features) {
      requests.push_back({hypothesis, choice.basis, {choice.expectation}});
    }
  }
  const std::vector<TemplateFit> fits = fit_templates(features, encryptions_of(known_), requests, false, runtime_);
  nn::TrainingData& data = frame_.samples().data();
  for (std::size_t i = 0; i < fits.size(); ++i) {
    const Key key{recipe, requests[i].hypothesis.target.byte, requests[i].hypothesis.offset};
    Candidate& candidate = made_.at(key);
    if (!candidate.members.empty() && candidate.strength.bits >= fits[i].strength.bits) continue;
    const auto member = [&](const Template& fitted) {
      return member_of(fitted, recipe_names.of(recipe), leakage_, frame_.aligned(), features.traces());
    };
    candidate = {
        {member(fits[i].whole)},
        evidence_of(member(fits[i].without_validation), leakage_, data.standardisation, data.validation, runtime_),
        fits[i].strength};
    choices_.insert_or_assign(key, TemplateChoice{&features, requests[i].basis, fits[i].expectation});
    if (recipe == Recipe::regression) projections_[key] = fits[i].without_validation.filters;
  }
}

Academy::Syllabus Academy::syllabus_for(Recipe recipe) const {
  if (recipe == Recipe::given) return {recipe, options_.lone_network().value(), leakage_, 1, options_.training, 0};
  const std::size_t effort = options_.effort;
  // Networks learn the weight of a byte far sooner than its value, so only some are asked for that.
  const Leakage fine = is_identity(leakage_) ? leakage_ : coarse(leakage_);
  const auto syllabus = [&](const std::string& network, const Leakage& leakage, std::size_t seeds,
                            std::size_t patience) {
    Syllabus own{recipe, nn::parse_network(network), leakage, seeds * effort, options_.training, patience * effort};
    own.training.patience = patience * effort;
    return own;
  };
  // The likelihood of two shares is smooth, with a narrow ridge; SELU comes a sixth short of it, and GELU a twentieth.
  const std::string small = "dense(24) gelu dense(24) gelu";
  switch (recipe) {
    case Recipe::directions: return syllabus(small, coarse(leakage_), 3, 8);
    case Recipe::pairs: return syllabus(small, coarse(leakage_), 2, 8);
    case Recipe::components: return syllabus(small, fine, 2, 8);
    case Recipe::dense: return syllabus("ascad", fine, 1, 12);
    case Recipe::wide: return syllabus("dense(100) gelu dense(100) gelu", fine, 1, 5);
    default: break;
  }
  // The `aes-rd` network at 3,500 samples, and in proportion below that.
  const std::size_t window = std::clamp<std::size_t>(recorded_.samples().width() / 70, 4, 50);
  const std::size_t steps_on_trial =
      std::size_t{1500} * 3500 / std::max<std::size_t>(recorded_.samples().width(), 3500);
  const std::size_t epochs_on_trial =
      std::clamp<std::size_t>(steps_on_trial * options_.training.batch_size / known_.traces().size(), 2, 12);
  Syllabus own = syllabus(fmt::format("avgpool(2) conv(16,{0}) selu batchnorm avgpool({0}) conv(32,3) selu batchnorm "
                                      "avgpool(7) dense(10) selu dense(10) selu",
                                      window),
                          coarse(leakage_), 1, epochs_on_trial);
  own.training.epochs = std::min(own.training.epochs, 30 * effort);
  own.training.patience += 2 * effort;
  own.training.most_shift = 2 * window;
  return own;
}

// Those of the regression template, and those in which the label bends the covariance.
std::vector<Matrix> Academy::directions_for(std::span<const Order> orders) {
  Features& components = frame_.components();
  const std::vector<Curvature> bends = find_curvature(
      components, encryptions_of(known_), hypotheses_of(orders, coarse(leakage_)), components.width(), runtime_);
  std::vector<Matrix> all(orders.size());
  for (std::size_t i = 0; i < orders.size(); ++i) {
    const Key key{Recipe::regression, orders[i].byte, orders[i].offset};
    if (made_.at(key).strength.significance > worth_a_network) all[i] = projections_.at(key);
    if (bends[i].strength.significance > worth_a_network)
      append_rows(all[i], components.on_samples(bends[i].directions));
  }
  return all;
}

std::vector<Matrix> Academy::pairs_for(std::span<const Order> orders) {
  Features* quieted = frame_.quieted();
  Features& samples = quieted != nullptr && quieted->variance_left() < 0.2 ? *quieted : frame_.samples();
  std::vector<Matrix> all;
  for (const auto& chosen :
       find_pairs(samples, encryptions_of(known_), hypotheses_of(orders, coarse(leakage_)), runtime_)) {
    Matrix& picks = all.emplace_back(Matrix::Zero(chosen.size(), samples.width()));
    for (std::size_t i = 0; i < chosen.size(); ++i) picks(i, chosen[i]) = 1;
    if (!chosen.empty()) picks = samples.on_samples(picks);
  }
  return all;
}

void Academy::train_on_own_features(const Syllabus& syllabus, std::span<const Order> orders,
                                    std::vector<Matrix> weights) {
  std::vector<Order> hopeful;
  std::vector<Matrix> their_weights;
  for (std::size_t i = 0; i < orders.size(); ++i) {
    // The true key may have come upon the text by luck, so a wrong key gets its features too.
    Matrix& of_true_key = projections_[{syllabus.recipe, orders[i].byte, 0}];
    if (orders[i].offset == 0) {
      of_true_key = weights[i];
    } else {
      append_rows(weights[i], of_true_key);
    }
    if (weights[i].rows() == 0) continue;
    hopeful.push_back(orders[i]);
    their_weights.push_back(std::move(weights[i]));
  }
  const Runtime alone = runtime_.alone();
  const Runtime& own = hopeful.size() > 1 ? alone : runtime_;
  std::vector<Features> features = frame_.samples().project(their_weights, own);
  std::atomic<std::size_t> done = 0;
  parallel_for(runtime_.threads, hopeful.size(), [&](std::size_t i) {
    runtime_.progress("Trying " + recipe_names.of(syllabus.recipe), done++, hopeful.size());
    train_networks(syllabus, features[i], frame_.aligned(), {&hopeful[i], 1}, own);
  });
}

void Academy::train_networks(const Syllabus& syllabus, Features& features, bool aligned, std::span<const Order> orders,
                             const Runtime& runtime) {
  nn::TrainingData& data = features.data();
  if (!features.are_samples()) data.standardisation = Standardisation::fit(data.training, runtime);
  std::vector<nn::Task> tasks;
  for (const Order& order : orders) {
    nn::Task task = task_for(known_, {syllabus.leakage, order.byte}, order.offset);
    task.probation = std::max(syllabus.probation, order.probation);
    if (order.bits_to_beat > 0) task.loss_to_beat = loss_of_guessing(task) - order.bits_to_beat * std::numbers::ln2 / 2;
    for (std::size_t seed = 0; seed < syllabus.seeds; ++seed, task.stream += streams_for_seed) tasks.push_back(task);
  }
  const std::string name = recipe_names.of(syllabus.recipe);
  std::string stage = syllabus.recipe == Recipe::given ? "Training" : "Trying " + name;
  if (orders.front().offset != 0) stage = "Checking wrong keys";
  const nn::Plan plan(syllabus.network, features.width(), Target{syllabus.leakage}.classes());
  nn::TrainingOptions training = syllabus.training;
  if (!features.are_samples() && !training.weight_decay) {
    // The usual decay suits some 350 inputs, and fewer have less room to overfit.
    training.weight_decay =
        training.resolved(plan, data.training.traces().size()).weight_decay.value() * features.width() / 350;
  }
  std::vector<nn::TrainedNetwork> trained = nn::train(plan, data, tasks, training, runtime, stage);

  for (std::size_t i = 0; i < orders.size(); ++i) {
    const nn::Hearing heard = hearing(orders[i].byte, orders[i].offset);
    const auto evidence = [&](const Member& member) {
      return evidence_of(member, leakage_, data.standardisation, data.validation, runtime);
    };
    Candidate& candidate = made_.at({syllabus.recipe, orders[i].byte, orders[i].offset});
    candidate.evidence = Matrix::Zero(heard.classes.size(), heard.starting_odds.size());
    for (std::size_t task = i * syllabus.seeds; task < (i + 1) * syllabus.seeds; ++task) {
      Member member{name,
                    syllabus.leakage,
                    aligned,
                    syllabus.network,
                    std::move(trained[task]),
                    effective_prior(tasks[task], syllabus.training),
                    1.0 / syllabus.seeds};
      if (nn::is_cer(syllabus.training.loss))
        calibrate(member, features.width(), [&] { return best_weight(evidence(member), heard, 0.05, 4); });
      candidate.evidence += static_cast<float>(member.weight) * evidence(member);
      if (!features.are_samples()) prepend_projection(features, member);
      candidate.members.push_back(std::move(member));
    }
    candidate.strength =
        strength_of({&candidate.evidence, 1}, std::array{best_weight(candidate.evidence, heard, 0.02, 1.5)}, heard);
  }
}

}  // namespace sidelight
