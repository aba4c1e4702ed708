#include "aes_options.hpp"

#include "running_options.hpp"

namespace sidelight::cli {

void add_known_traces(Options& options, TraceInput& input, const std::string& attack_traces_help) {
  add_traces(options, input);
  options.count("--attack-traces", attack_traces_help, input.attack_traces, 2, max_traces);
}

void add_profiling(Options& options, Request& request) {
  ProfileOptions& profiling = request.profiling;
  nn::TrainingOptions& training = profiling.training;
  add_transforms(options, request.testing.transforms);
  add_aim(options, request.testing.aim, "found from the profiling traces");
  add_masks(options, request.testing.aim);
  options.heading("TRAINING");
  CLI::Option* effort = options.count(
      "--effort", "How hard the search tries; 0 is templates only" + Options::by_default(profiling.effort),
      profiling.effort, 0, max_effort);
  options
      .text("--network", "NAME|TEXT",
            "One network in place of the search: " + nn::preset_list() +
                ", or layers such as 'conv(8,11) relu avgpool(2) dense(20) relu'",
            [&](const std::string& text) { profiling.network = nn::parse_network(text); })
      ->excludes(effort);
  options.choice("--loss", "For one network", training.loss, nn::loss_names)->excludes(effort);
  options.choice("--balance", "For one network, how classes are evened", training.balance, nn::balance_names)
      ->excludes(effort);
  options
      .count("--shift", "For one network, the most samples by which training traces are moved [0]", training.most_shift,
             0, max_samples)
      ->excludes(effort);
  options.count("--epochs", "Passes over the traces; the best is kept" + Options::by_default(training.epochs),
                training.epochs, 1, 1'000'000);
  options.count("--batch-size", "Traces in a step" + Options::by_default(training.batch_size), training.batch_size, 1,
                65'536);
  options.number("--learning-rate", "Adam's rate, or its peak [0.005; lower for large networks]",
                 training.learning_rate, 1e-12, 1.0);
  options.choice("--schedule", "How the rate changes", training.schedule, nn::schedule_names);
  options.number("--weight-decay", "AdamW's decay; 0 is Adam [3 for few traces, less for many]", training.weight_decay,
                 0.0, 100.0);
  options.flag("--average,!--no-average", "Use the mean of the weights over each epoch [yes]",
               training.average_weights);
}

void add_scoring(Options& options, Request& request) {
  ScoringOptions& scoring = request.scoring;
  options.heading("ATTACK");
  options.choice("--likelihood", "How keys are scored", scoring.likelihood, likelihood_names);
  options.count("--max-traces", "How far the curves run [all attack traces]", scoring.max_traces, 1, max_traces);
  options.count("--draws", "Repeats of the attack" + Options::by_default(scoring.draws.count), scoring.draws.count, 1,
                20'000);
  add_report(options, request, "report");
}

void add_simulation(Options& options, AesSimulation& simulation) {
  AesDevice& device = simulation.device;
  options.heading("DEVICE");
  // Options take effect in the order in which they are added, so the others change the preset.
  options.text("--preset", "NAME", "plain, ascad or aes-rd; other options change it [plain]",
               [&](const std::string& name) { simulation = aes_preset(name); });
  options.count("--traces", "How many traces", simulation.traces, 1, max_traces);
  options.count("--samples", "Samples in a trace", device.samples, 1, max_samples);
  options.choice("--leak", "What the power depends on", device.leak, simulated_leak_names);
  options.text("--byte", "N|all", "Key bytes that leak",
               [&](const std::string& text) { device.bytes = parse_bytes(text); });
  options.flag("--masked,!--unmasked", "First-order Boolean masking", device.masked);
  options.number("--noise", "Standard deviation in counts; a bit is 2", device.noise, 0.0, 1000.0);
  options.count("--delay", "Most idle cycles at each of ten places", device.delay, 0, 1'000'000);
  options.count("--desync", "Most samples by which a trace is shifted", device.desync, 0, max_samples);
  options.text("--key", "HEX", "The cipher key [drawn from the seed]",
               [&](const std::string& hex) { simulation.key = aes::parse_key(hex); });
  options.flag("--random-keys", "A fresh key for each trace", simulation.random_keys)->excludes("--key");
}

void add_foreign_labels(Options& options, ForeignLabels& labels) {
  add_aim(options, labels.aim, "sbox-hw for 9 classes, sbox-id for 256");
  options.flag("--balanced", "It was trained with class weights, SMOTE or CER, and not on natural frequencies",
               labels.balanced);
}

}  // namespace sidelight::cli
