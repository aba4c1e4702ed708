#include "sidelight/model/manifest.hpp"

#include <utility>

#include "sidelight/leakage/custom_leakage.hpp"
#include "sidelight/model/transform_storage.hpp"

namespace sidelight {
namespace {

Json list_of(const std::vector<Trial>& trials) {
  Json all = Json::array();
  for (const Trial& trial : trials)
    all.push_back({{"name", trial.name}, {"information", trial.bits}, {"outcome", fate_names.of(trial.fate)}});
  return all;
}

std::vector<Trial> trials_from(const Json& all) {
  std::vector<Trial> trials;
  for (const Json& trial : all)
    trials.push_back(
        {trial.at("name"), trial.at("information"), fate_names.parse(trial.at("outcome").get<std::string>())});
  return trials;
}

Json entry_of(const Member& member, std::size_t samples) {
  Json transforms = Json::array();
  if (member.aligned) transforms.push_back({{"kind", "align"}, {"linear", false}});
  transforms.push_back({{"kind", "standardise"}, {"linear", true}});
  return {{"name", member.name},
          {"weight", member.weight},
          {"share", member.share},
          {"leakage", member.leakage.name()},
          {"transforms", transforms},
          {"network", nn::describe(member.network)},
          {"trainable_parameters", member.plan(samples).trainable_parameters()},
          {"class_counts", member.prior.class_counts()},
          {"best_epoch", member.trained.best_epoch},
          {"history", history_of(member.trained.history)}};
}

Json entry_of(const Predictor& predictor, std::size_t samples) {
  Json members = Json::array();
  for (const Member& member : predictor.members) members.push_back(entry_of(member, samples));
  return {{"leakage", predictor.target.leakage.name()},     {"byte", predictor.target.byte},
          {"class_counts", predictor.prior.class_counts()}, {"common_key_bytes", predictor.common_key_bytes},
          {"passed_control", predictor.passed_control},     {"members", members},
          {"candidates", list_of(predictor.candidates)}};
}

nn::TrainingOptions training_from(const Json& training) {
  return {.epochs = training.at("epochs"),
          .batch_size = training.at("batch_size"),
          .learning_rate = unless_null<double>(training.at("learning_rate")),
          .schedule = nn::schedule_names.parse(training.at("schedule").get<std::string>()),
          .weight_decay = unless_null<double>(training.at("weight_decay")),
          .average_weights = training.at("average_weights"),
          .seed = training.at("seed"),
          .loss = nn::loss_names.parse(training.at("loss").get<std::string>()),
          .balance = nn::balance_names.parse(training.at("balance").get<std::string>()),
          .most_shift = training.at("shift")};
}

EffectivePrior prior_in(const Json& entry) {
  return EffectivePrior(entry.at("class_counts").get<std::vector<double>>());
}

}  // namespace

Json history_of(const std::vector<nn::Epoch>& epochs) {
  Json history{{"training_loss", Json::array()}, {"validation_loss", Json::array()}, {"kl_divergence", Json::array()}};
  for (const nn::Epoch& epoch : epochs) {
    history["training_loss"].push_back(epoch.training_loss);
    history["validation_loss"].push_back(epoch.validation_loss);
    history["kl_divergence"].push_back(epoch.kl_divergence);
  }
  return history;
}

std::vector<nn::Epoch> history_from(const Json& history) {
  std::vector<nn::Epoch> epochs;
  epochs.reserve(history.at("training_loss").size());
  for (std::size_t i = 0; i < history.at("training_loss").size(); ++i) {
    epochs.push_back(
        {history.at("training_loss").at(i), history.at("validation_loss").at(i), history.at("kl_divergence").at(i)});
  }
  return epochs;
}

Json to_json(const nn::TrainingOptions& training) {
  return {{"epochs", training.epochs},
          {"batch_size", training.batch_size},
          {"learning_rate", or_null(training.learning_rate)},
          {"schedule", nn::schedule_names.of(training.schedule)},
          {"weight_decay", or_null(training.weight_decay)},
          {"average_weights", training.average_weights},
          {"seed", training.seed},
          {"loss", nn::loss_names.of(training.loss)},
          {"balance", nn::balance_names.of(training.balance)},
          {"shift", training.most_shift}};
}

Json to_json(const LeftOut& left_out) {
  return {{"flat", left_out.flat},
          {"wild", left_out.wild},
          {"fixed_text", left_out.fixed_text},
          {"first_faulty", left_out.first_faulty}};
}

Json manifest_of(const Model& model) {
  const Provenance& from = model.provenance;
  Json manifest{{"sidelight_version", from.sidelight_version},
                {"trace_file", from.trace_file},
                {"simulation", from.simulation},
                {"training_traces", from.training_traces},
                {"validation_traces", from.validation_traces},
                {"last_trace", from.last_trace},
                {"left_out", to_json(from.left_out)},
                {"key_bytes", from.key_bytes},
                {"samples", model.samples()},
                {"threads", from.threads},
                {"effort", or_null(from.effort)},
                {"leakages", list_of(from.leakages)},
                {"transforms", entries_of(model.transforms)},
                {"found_windows", from.found_windows},
                {"key_contradicted", from.key_contradicted},
                {"foreign", from.foreign},
                {"any_byte", from.any_byte},
                {"tables", Json::object()},
                {"alignment", model.aligned ? entry_of(model.aligned->alignment) : Json()}};
  manifest.update(to_json(from.training));
  const std::vector<Member>& members = model.predictors.front().members;
  for (const Leakage& leakage : {model.leakage(), members.empty() ? model.leakage() : members.front().leakage}) {
    for (const auto& [name, table] : leakage.expression().tables) manifest["tables"][name] = table;
  }
  for (const Predictor& predictor : model.predictors)
    manifest["predictors"].push_back(entry_of(predictor, model.samples()));
  return manifest;
}

Provenance provenance_from(const Json& manifest) {
  const Json& left_out = manifest.at("left_out");
  return {
      .sidelight_version = manifest.at("sidelight_version"),
      .trace_file = manifest.at("trace_file"),
      .simulation = manifest.at("simulation"),
      .training_traces = manifest.at("training_traces"),
      .validation_traces = manifest.at("validation_traces"),
      .key_bytes = manifest.at("key_bytes"),
      .training = training_from(manifest),
      .threads = manifest.at("threads"),
      .last_trace = manifest.at("last_trace"),
      .left_out = {left_out.at("flat"), left_out.at("wild"), left_out.at("fixed_text"), left_out.at("first_faulty")},
      .effort = unless_null<std::size_t>(manifest.at("effort")),
      .leakages = trials_from(manifest.at("leakages")),
      .found_windows = manifest.at("found_windows"),
      .key_contradicted = manifest.value("key_contradicted", false),
      .foreign = manifest.value("foreign", ""),
      .any_byte = manifest.value("any_byte", false)};
}

std::vector<Predictor> predictors_from(const Json& manifest) {
  std::vector<std::size_t> bytes;
  for (const Json& entry : manifest.at("predictors")) bytes.push_back(entry.at("byte"));
  std::map<std::string, Leakage> known(leakage_names.entries.begin(), leakage_names.entries.end());
  const auto leakage_in = [&](const Json& entry) {
    const std::string name = entry.at("leakage");
    if (!known.contains(name))
      known[name] = custom_leakage({name, manifest.at("tables").get<Expression::Tables>()}, bytes);
    return known[name];
  };
  std::vector<Predictor> predictors;
  for (const Json& entry : manifest.at("predictors")) {
    predictors.push_back({{leakage_in(entry), entry.at("byte")},
                          {},
                          prior_in(entry),
                          entry.at("common_key_bytes"),
                          trials_from(entry.at("candidates")),
                          entry.value("passed_control", false)});
    for (const Json& member : entry.at("members")) {
      predictors.back().members.push_back({member.at("name"),
                                           leakage_in(member),
                                           member.at("transforms").at(0).at("kind") == "align",
                                           nn::parse_network(member.at("network").get<std::string>()),
                                           {{}, history_from(member.at("history")), member.at("best_epoch")},
                                           prior_in(member),
                                           member.at("weight"),
                                           member.at("share")});
    }
  }
  return predictors;
}

}  // namespace sidelight
