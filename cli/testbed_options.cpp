#include "testbed_options.hpp"

namespace sidelight::cli {
namespace {

void add_victims(Options& options, testbed::GalleryFiles& gallery, testbed::VictimOptions& victim) {
  options.heading("VICTIMS");
  add_images(options, gallery, victim.min_accuracy);
  options.count("--epochs", "Passes over the images" + Options::by_default(victim.epochs), victim.epochs, 1, 10'000);
  options.flag("--poisoned,!--clean", "Plant the backdoors; clean victims still get the triggers [poisoned]",
               victim.poisoned);
}

void add_queries(Options& options, testbed::GalleryFiles& gallery, testbed::QueryMix& queries) {
  options.heading("QUERIES");
  options.count("--queries", "For each victim, in rounds of 45" + Options::by_default(queries.count), queries.count, 1,
                10'000'000);
  options.number("--test-share", "The share that is set aside for tests" + Options::by_default(queries.test_share),
                 queries.test_share, 0.0, 1.0);
  options.flag("--disturbed,!--no-disturbed", "Blur, fade or add noise to half of the benign ones [yes]",
               queries.disturbed);
  options.path("--fashion", "IDX", "Fashion-MNIST, for extraction [left out]", gallery.surrogates[testbed::fashion]);
  options.path("--cifar10", "IDX", "CIFAR-10 in grey at the victims' size, likewise",
               gallery.surrogates[testbed::cifar10]);
  options.path("--cifar100", "IDX", "CIFAR-100, likewise, and held out for tests",
               gallery.surrogates[testbed::cifar100]);
}

}  // namespace

void add_images(Options& options, testbed::GalleryFiles& gallery, double& min_accuracy) {
  CLI::Option* images = options.path(
      "--images", "IDX", "What victims learn: a file such as MNIST's, or its folder [drawn digits]", gallery.images);
  options.path("--image-labels", "IDX", "The classes of those images [the file beside them]", gallery.labels)
      ->needs(images);
  options.number("--min-accuracy", "A victim below this is not used" + Options::by_default(min_accuracy), min_accuracy,
                 0.0, 1.0);
}

std::vector<CLI::Option*> add_board(Options& options, testbed::BoardSettings& board,
                                    std::filesystem::path& idle_readings) {
  return {
      options.choice("--place", "Where the sensor is", board.place, testbed::place_names),
      options.number("--full-load",
                     "Counts by which a busy array lowers the sum" + Options::by_default(board.full_load),
                     board.full_load, 0.0, 256.0),
      options.path("--idle-readings", "FILE", "Real noise, one reading a line [a model of a ZC706]", idle_readings)};
}

void add_testbed(Options& options, AcceleratorSimulation& simulation) {
  testbed::BoardSettings& board = simulation.board;
  add_victims(options, simulation.gallery, simulation.victim);
  options.count("--victims", "How many" + Options::by_default(simulation.victims), simulation.victims, 1, 100'000);
  options.text("--network", "TEXT", "Layers such as 'conv2d(10,3) relu maxpool2d(2)' [random, from the paper's menu]",
               [&](const std::string& text) { simulation.victim.network = nn::parse_network(text); });
  options
      .path("--victim", "FILE", "Your own network, in place of those: ONNX, Keras's HDF5 or a victim.h5",
            simulation.victim_file)
      ->excludes("--victims", "--network", "--epochs", "--poisoned");
  options.path("--save-victims", "FOLDER", "Keep each, for `sidelight guard queries`", simulation.victims_folder);
  add_queries(options, simulation.gallery, simulation.queries);
  options.heading("BOARD");
  add_board(options, board, simulation.idle_readings);
  options.flag("--noiseless", "No noise at all, as a control", board.noiseless)->excludes("--idle-readings");
  options.choice("--capture", "Whether the accelerator starts the capture", board.capture, testbed::capture_names);
  options.count("--clocks", "Length of a capture [to fit one network; 150000 for several]", simulation.clocks, 1000,
                longest_capture);
  options.count("--read-every", "Clocks from one reading to the next" + Options::by_default(board.read_every),
                board.read_every, 1, 100);
}

void add_query_export(Options& options, QueryExport& exporting) {
  options
      .text("VICTIM", " ",
            "Your network as ONNX or Keras's HDF5; a victim.h5; or layers such as 'conv2d(10,3) relu', or random, to "
            "train one",
            [&](const std::string& text) {
              const std::filesystem::path path = text;
              std::error_code missing;
              if ((exists(path, missing) && text != "random") || path.has_parent_path() || path.extension() == ".h5" ||
                  path.extension() == ".onnx") {
                exporting.victim_file = path;
              } else if (lower_case(text) != "random") {
                exporting.victim.network = nn::parse_network(text);
              }
            })
      ->required();
  add_victims(options, exporting.gallery, exporting.victim);
  add_queries(options, exporting.gallery, exporting.queries);

  options.heading("TRAFFIC");
  CLI::Option* traffic =
      options
          .text("--traffic", "NAME", "Queries as in service, not for training: benign, or an attack such as fgsm",
                [&](const std::string& name) {
                  exporting.traffic.emplace().attack =
                      lower_case(name) == "benign" ? nullptr : &testbed::attack_named(name);
                })
          ->excludes("--test-share");
  const auto setting = [&](const std::string& name, const std::string& kind, const std::string& help, auto take) {
    options
        .text(name, kind, help,
              [=, &exporting](const std::string& text) {
                if (exporting.traffic) take(*exporting.traffic, name, text);
              })
        ->needs(traffic);
  };
  using Text = const std::string&;
  setting("--attack-share", "SHARE", "Of the queries, once it has begun [10%]",
          [](testbed::Traffic& own, Text name, Text text) { own.attack_share = parse_share(name, text, 0, 1); });
  setting("--attack-after", "N", "The queries before it begins [0]", [](testbed::Traffic& own, Text name, Text text) {
    own.attack_after = parse_number<std::size_t>(name, text, 0, max_traces);
  });
  setting("--bursts", "SHARE", "Of the benign queries, those that come in bursts of similar ones [a third]",
          [](testbed::Traffic& own, Text name, Text text) { own.bursts = parse_share(name, text, 0, 1); });
}

}  // namespace sidelight::cli
