#include "guard_options.hpp"

namespace sidelight::cli {

void add_labelled_traces(Options& options, LabelledInput& input, const std::string& help) {
  options.path("TRACES", " ", help, input.file)->required();
  add_reading(options, input.reading);
  options.heading("TRACES");
  options.path("--labels", "FILE", "Each trace's class, as npy or as text with one a line", input.labels);
  options.text("--leave-out", "NAMES", "Classes or methods not to use, such as disturbed,cw",
               [&](const std::string& names) {
                 for (const std::string& name : CLI::detail::split(names, ',')) input.leave_out.push_back(name);
               });
}

void add_allow_measured(Options& options, bool& allowed) {
  options.flag("--allow-measured", "Judge them even if the detector knows only simulated ones", allowed);
}

void add_false_alarms(Options& options, std::optional<double>& rate, const std::string& by_default) {
  options.share(
      "--false-alarms",
      "The share of benign traces that may raise one, such as 0.001 or 0.1%" + Options::by_default(by_default), rate,
      1e-7, 0.5);
}

void add_guard_training(Options& options, GuardTraining& training) {
  guard::EnrolmentOptions& enrolment = training.enrolment;
  options.number("--test-share", "Leave this share unused, for a test on the same file [0]", training.test_share, 0.0,
                 0.5);
  add_transform(options, training.transforms);
  options.heading("ALARMS");
  options.text("--benign", "CLASS", "The class that raises none [benign or normal, if there is one]",
               [&](const std::string& name) { training.benign = name; });
  add_false_alarms(options, training.false_alarm_rate, "1%");

  options.heading("TRAINING");
  options.text("--network", "NAME|TEXT", "default, uniguard, or layers to follow the paper's preprocessing [default]",
               [&](const std::string& text) {
                 if (lower_case(text) == "default") return;
                 enrolment.paper.emplace();
                 if (lower_case(text) != "uniguard") enrolment.paper->network = nn::parse_network(text);
               });
  // Options take effect in the order in which they are added, so these find the network chosen.
  const auto of_paper = [&](const std::string& name, const std::string& help, auto member, std::size_t lowest,
                            std::size_t highest, bool needs_preset) {
    options.text(name, "N", help, [=, &enrolment](const std::string& text) {
      if (!enrolment.paper || (needs_preset && enrolment.paper->network))
        throw UsageError(name + " is a setting of the paper's detector; add --network uniguard");
      *enrolment.paper.*member = parse_number(name, text, lowest, highest);
    });
  };
  of_paper("--layers", "uniguard: N, its BiGRU layers [5]", &guard::PaperOptions::layers, 1, 100, true);
  of_paper("--units", "uniguard: D, their units each way [128]", &guard::PaperOptions::units, 1, 4096, true);
  of_paper("--window", "uniguard: the readings averaged in a block [to cover the trace]", &guard::PaperOptions::window,
           3, max_samples, false);
  of_paper("--steps", "uniguard: the number of blocks [1000, or to cover the trace]", &guard::PaperOptions::steps, 1,
           1'000'000, false);
  options.count("--epochs", "Passes over the traces; the best is kept [20 to 200; uniguard 100]", enrolment.epochs, 1,
                1'000'000);
  options.count("--batch-size", "Traces in a step [64]", enrolment.batch_size, 1, 65'536);
  options.number("--learning-rate", "The peak of AdamW's one cycle [about 0.003; uniguard 0.001]",
                 enrolment.learning_rate, 1e-12, 1.0);
}

}  // namespace sidelight::cli
