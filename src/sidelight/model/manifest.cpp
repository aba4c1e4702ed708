#include "sidelight/model/manifest.hpp"

#include <utility>

namespace sidelight {
namespace {

Json entry_of(const Predictor& predictor) {
  return {{"kind", "network"},
          {"leakage", leakage_names.of(predictor.target.leakage)},
          {"byte", predictor.target.byte},
          {"samples", predictor.standardisation.samples()},
          {"transforms", Json::array({{{"kind", "standardise"}, {"linear", true}}})},
          {"network", nn::describe(predictor.network)},
          {"trainable_parameters", predictor.plan().trainable_parameters()},
          {"class_counts", predictor.prior.class_counts()},
          {"common_key_bytes", predictor.common_key_bytes},
          {"best_epoch", predictor.trained.best_epoch},
          {"history", history_of(predictor.trained.history)}};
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
                {"epochs", from.training.epochs},
                {"batch_size", from.training.batch_size},
                {"learning_rate", from.training.learning_rate.value_or(0)},
                {"schedule", nn::schedule_names.of(from.training.schedule)},
                {"weight_decay", from.training.weight_decay.value_or(0)},
                {"average_weights", from.training.average_weights},
                {"seed", from.training.seed},
                {"threads", from.threads}};
  for (const Predictor& predictor : model.predictors) manifest["predictors"].push_back(entry_of(predictor));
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
      .training = {.epochs = manifest.at("epochs"),
                   .batch_size = manifest.at("batch_size"),
                   .learning_rate = manifest.at("learning_rate").get<double>(),
                   .schedule = nn::schedule_names.parse(manifest.at("schedule").get<std::string>()),
                   .weight_decay = manifest.at("weight_decay").get<double>(),
                   .average_weights = manifest.at("average_weights"),
                   .seed = manifest.at("seed")},
      .threads = manifest.at("threads"),
      .last_trace = manifest.at("last_trace"),
      .left_out = {left_out.at("flat"), left_out.at("wild"), left_out.at("fixed_text"), left_out.at("first_faulty")}};
}

Predictor predictor_from(const Json& entry, Standardisation standardisation, std::vector<float> parameters) {
  nn::TrainedNetwork trained{std::move(parameters), history_from(entry.at("history")), entry.at("best_epoch")};
  return {{leakage_names.parse(entry.at("leakage").get<std::string>()), entry.at("byte")},
          std::move(standardisation),
          nn::parse_network(entry.at("network").get<std::string>()),
          std::move(trained),
          EffectivePrior(entry.at("class_counts").get<std::vector<double>>()),
          entry.at("common_key_bytes")};
}

}  // namespace sidelight
