#include "guard_options.hpp"

namespace sidelight::cli {

void add_labelled_traces(Options& options, LabelledInput& input) {
  options.path("TRACES", " ", "HDF5, TRS, npy or npz, with a field named label", input.file)->required();
  options.heading("TRACES");
  options.path("--labels", "FILE", "Each trace's class, as npy or as text with one a line", input.labels);
  options.text("--leave-out", "NAMES", "Classes or methods not to use, such as disturbed,cw",
               [&](const std::string& names) {
                 for (const std::string& name : CLI::detail::split(names, ',')) input.leave_out.push_back(name);
               });
}

void add_false_alarms(Options& options, GuardTraining& training, const std::string& by_default) {
  options.text("--false-alarms", "RATE",
               "The share of benign traces that may raise one, such as 0.001 or 0.1%" + Options::by_default(by_default),
               [&](const std::string& text) {
                 const bool percent = text.ends_with('%');
                 training.false_alarm_rate =
                     percent ? parse_number("--false-alarms", text.substr(0, text.size() - 1), 1e-5, 50.0) / 100
                             : parse_number("--false-alarms", text, 1e-7, 0.5);
               });
}

void add_guard_training(Options& options, GuardTraining& training) {
  guard::EnrolmentOptions& enrolment = training.enrolment;
  options.number("--test-share", "Leave this share unused, for a test on the same file [0]", training.test_share, 0.0,
                 0.5);
  options.heading("ALARMS");
  options.text("--benign", "CLASS", "The class that raises none [benign or normal, if there is one]",
               [&](const std::string& name) { training.benign = name; });
  add_false_alarms(options, training, "1%");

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

void add_testbed(Options& options, AcceleratorSimulation& simulation) {
  testbed::GalleryFiles& gallery = simulation.gallery;
  testbed::VictimOptions& victim = simulation.victim;
  testbed::BoardSettings& board = simulation.board;
  options.heading("VICTIMS");
  CLI::Option* images = options.path(
      "--images", "IDX", "What they learn: a file such as MNIST's, or its folder [drawn digits]", gallery.images);
  options.path("--image-labels", "IDX", "The classes of those images [the file beside them]", gallery.labels)
      ->needs(images);
  options.count("--victims", "How many" + Options::by_default(simulation.victims), simulation.victims, 1, 100'000);
  options.text("--network", "TEXT", "Layers such as 'conv2d(10,3) relu maxpool2d(2)' [random, from the paper's menu]",
               [&](const std::string& text) { victim.network = nn::parse_network(text); });
  options.count("--epochs", "Passes over the images" + Options::by_default(victim.epochs), victim.epochs, 1, 10'000);
  options.number("--min-accuracy", "A victim below this is replaced" + Options::by_default(victim.min_accuracy),
                 victim.min_accuracy, 0.0, 1.0);
  options.flag("--poisoned,!--clean", "Plant the backdoors; clean victims still get the triggers [poisoned]",
               victim.poisoned);

  options.heading("QUERIES");
  options.count("--queries", "For each victim, in rounds of 45" + Options::by_default(simulation.queries),
                simulation.queries, 1, 10'000'000);
  options.number("--test-share", "The share that is set aside for tests" + Options::by_default(simulation.test_share),
                 simulation.test_share, 0.0, 1.0);
  options.flag("--disturbed,!--no-disturbed", "Blur, fade or add noise to half of the benign ones [yes]",
               simulation.disturbed);
  options.path("--fashion", "IDX", "Fashion-MNIST, for extraction [left out]", gallery.surrogates[testbed::fashion]);
  options.path("--cifar10", "IDX", "CIFAR-10 in grey at the victims' size, likewise",
               gallery.surrogates[testbed::cifar10]);
  options.path("--cifar100", "IDX", "CIFAR-100, likewise, and held out for tests",
               gallery.surrogates[testbed::cifar100]);

  options.heading("BOARD");
  options.choice("--place", "Where the sensor is", board.place, testbed::place_names);
  options.choice("--capture", "Whether the accelerator starts the capture", board.capture, testbed::capture_names);
  options.count("--clocks", "Length of a capture [to fit one network; 150000 for several]", simulation.clocks, 1000,
                10'000'000);
  options.count("--read-every", "Clocks from one reading to the next" + Options::by_default(board.read_every),
                board.read_every, 1, 100);
  options.number("--full-load", "Counts by which a busy array lowers the sum" + Options::by_default(board.full_load),
                 board.full_load, 0.0, 256.0);
  options.path("--idle-readings", "FILE", "Real noise, one reading a line [a model of a ZC706]",
               simulation.idle_readings);
}

}  // namespace sidelight::cli
