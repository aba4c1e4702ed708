#include "guard_options.hpp"

namespace sidelight::cli {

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
