#include "request.hpp"

#include "commands.hpp"
#include "guard_options.hpp"
#include "options.hpp"
#include "sensor_options.hpp"
#include "sidelight/core/parallel.hpp"
#include "sidelight/core/version.hpp"
#include "terminal.hpp"
#include "testbed_options.hpp"
#include "trace_options.hpp"

namespace sidelight::cli {
namespace {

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
  options.heading("OUTPUT");
  options.path("--out", "FILE", "The report: .html, .json, .csv, or a folder [TRACES.report.html]", request.out);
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

void add_json(Options& options, Request& request) {
  options.heading("OUTPUT");
  options.flag("--json", "Print the result as one JSON document", request.json);
}

void add_kernels(Options& options, Request& request) {
  options.choice("--kernels", "The widest instructions allowed", request.kernels, instruction_set_names)
      ->envname("SIDELIGHT_KERNELS");
}

void add_machine(Options& options, Request& request) {
  add_json(options, request);
  options.heading("RUNNING");
  options.number("--threads", "Most threads to use [all processors]", request.run.threads, 1, 1024);
  options.text("--memory", "MB",
               "Traces to hold at once; a larger set is streamed" + Options::by_default(request.run.memory >> 20U),
               [&](const std::string& text) {
                 request.run.memory = parse_number<std::size_t>("--memory", text, 1, 1U << 24U) << 20U;
               });
  add_kernels(options, request);
}

void add_seed(Options& options, Request& request) {
  options.text("--seed", "N", "Decides everything random [0]", [&](const std::string& text) {
    const auto seed = parse_number<std::uint64_t>("--seed", text, 0, UINT64_MAX);
    request.profiling.training.seed = request.scoring.draws.seed = request.simulation.seed = seed;
    request.testbed.seed = request.guarding.enrolment.seed = request.exporting.seed = request.sensor.board.seed = seed;
  });
}

void add_running(Options& options, Request& request) {
  add_machine(options, request);
  add_seed(options, request);
}

using Run = void (*)(const Request&, const Runtime&);

Options add_command(CLI::App& parent, const std::string& name, const std::string& help, Run run, Request& request) {
  return Options(parent.add_subcommand(name, help)->callback([&request, run] { request.command = run; }));
}

void add_trace_commands(CLI::App& app, Request& request) {
  const auto command = [&](const std::string& name, const std::string& help, Run run, const std::string& most_traces) {
    Options options = add_command(app, name, help, run, request);
    add_traces(options, request.input);
    options.count("--max-traces", most_traces, request.testing.max_traces, 4, max_traces);
    if (name != "cpa") add_labels(options, request.input, "A class for each trace, as npy or as text with one a line");
    add_transforms(options, request.testing.transforms);
    return options;
  };
  const auto add_report = [&](Options& options, const std::string& kind) {
    options.heading("OUTPUT");
    options.path("--out", "FILE", "The report: .html, .json, .csv, or a folder [TRACES." + kind + ".html]",
                 request.out);
    add_machine(options, request);
  };
  const auto add_trace_output = [&](Options& options, const std::string& by_default) {
    options.heading("OUTPUT");
    CLI::Option* out =
        options.path("--out", "FILE", "The traces to write: .ets, .trs or .npy " + by_default, request.out);
    options.text("--as", "TYPE", "Round the samples to this type [no change]",
                 [&](const std::string& name) { request.sample_type = parse_raw_type(name).type; });
    add_machine(options, request);
    return out;
  };
  const std::string first_traces = "Use only the first N [all]";

  Options info = command("info", "Say what a capture holds, and what looks wrong with it", run_info,
                         "Check N, from its two ends [a gigabyte]");
  info.heading("OUTPUT");
  info.flag("--plot", "Draw some traces in a report, as --out also does", request.plot);
  add_report(info, "info");

  Options convert =
      command("convert", "Write a capture as ETS, TRS or npy, perhaps transformed", run_convert, first_traces);
  add_aim(convert, request.testing.aim, "only for poi");
  add_trace_output(convert, "(required)")->required();

  Options align = command("align", "Shift traces to match each other", run_align, first_traces);
  add_aligning(align, request);
  add_trace_output(align, "[TRACES.aligned.ets]");

  Options snr =
      command("snr", "Find where a value leaks: its signal-to-noise ratio at each sample", run_snr, first_traces);
  add_aim(snr, request.testing.aim, "sbox-hw or last-round-hd");
  add_masks(snr, request.testing.aim);
  add_report(snr, "snr");

  Options ttest = command("ttest", "Test fixed against random traces for any leak", run_ttest, first_traces);
  ttest.heading("OPTIONS");
  ttest.path("RANDOM", " ", "The second group, if it is a capture of its own", request.ttest.second_file);
  add_aim(ttest, request.testing.aim, "the fixed plaintext");
  ttest.heading("TEST");
  ttest.count("--order", "Test orders 1 to N [3]", request.ttest.orders, 1, max_test_order);
  ttest.share("--false-alarms", "How often noise alone may pass the threshold [1%]", request.ttest.false_alarms, 1e-12,
              0.5);
  add_report(ttest, "ttest");

  Options cpa = command("cpa", "Guess the key by correlation, with no profiling", run_cpa, first_traces);
  add_aim(cpa, request.testing.aim, "sbox-hw or last-round-hd");
  cpa.heading("ATTACK");
  cpa.count("--order", "2 correlates the centred products of all pairs of samples [1]", request.cpa.order, 1, 2);
  cpa.count("--points", "Counts of traces at which to rank the key" + Options::by_default(request.cpa.points),
            request.cpa.points, 1, 1000);
  add_report(cpa, "cpa");
}

void add_commands(CLI::App& app, Request& request) {
  const auto command = [&](CLI::App& parent, const std::string& name, const std::string& help, Run run) {
    return add_command(parent, name, help, run, request);
  };
  add_trace_commands(app, request);

  Options evaluate = command(app, "evaluate", "Profile, attack and report in one step", run_evaluate);
  add_known_traces(evaluate, request.input,
                   "Attack the last N and profile on the rest [the file's own split, or a fifth]");
  evaluate.count("--fold", "Attack the Nth block of that size before the last [0]", request.input.fold, 0, max_traces);
  add_profiling(evaluate, request);
  add_scoring(evaluate, request);
  evaluate.path("--save-model", "FILE", "Also keep the model", request.model);
  add_running(evaluate, request);

  Options profile = command(app, "profile", "Train a model on traces whose key is known", run_profile);
  add_known_traces(profile, request.input, "Hold back the last N for an attack [the file's own split, or none]");
  add_profiling(profile, request);
  profile.heading("OUTPUT");
  profile.path("--out", "MODEL", "The model to write (required)", request.out)->required();
  add_running(profile, request);

  Options attack = command(app, "attack", "Guess the key of traces with a model", run_attack);
  attack.path("MODEL", " ", "From `sidelight profile`", request.model)->required();
  add_known_traces(attack, request.input, "Attack the last N [all that were not profiled on]");
  attack.text("--byte", "N|all", "Key bytes [all in the model]", [&](const std::string& text) {
    if (lower_case(text) != "all") request.attacked_bytes = parse_bytes(text);
  });
  add_scoring(attack, request);
  add_running(attack, request);

  CLI::App& guard = *app.add_subcommand("guard", "Detect attacks on a neural accelerator")->require_subcommand(1);
  Options train = command(guard, "train", "Train a detector on labelled traces", run_guard_train);
  add_labelled_traces(train, request.labelled);
  add_guard_training(train, request.guarding);
  train.heading("OUTPUT");
  train.path("--out", "MODEL", "The detector to write (required)", request.out)->required();
  add_running(train, request);

  Options test = command(guard, "test", "Measure a detector on traces that it has not seen", run_guard_test);
  test.path("MODEL", " ", "From `sidelight guard train`", request.model)->required();
  add_labelled_traces(test, request.labelled);
  add_allow_measured(test, request.labelled.allow_measured);
  test.heading("ALARMS");
  add_false_alarms(test, request.guarding.false_alarm_rate, "as in training");
  test.heading("OUTPUT");
  test.path("--out", "FILE", "The report: .html, .json, .csv, or a folder [TRACES.report.html]", request.out);
  add_running(test, request);

  Options adapt =
      command(guard, "adapt", "Fit a detector to another board or placement; benign traces are enough", run_adapt);
  adapt.path("MODEL", " ", "From `sidelight guard train`", request.model)->required();
  add_labelled_traces(adapt, request.labelled, "A capture or a trace file; without labels, all are taken to be benign");
  adapt.heading("ALARMS");
  add_false_alarms(adapt, request.guarding.false_alarm_rate, "as in training");
  adapt.heading("OUTPUT");
  adapt.path("--out", "MODEL", "The detector to write (required)", request.out)->required();
  add_running(adapt, request);

  Options explain = command(guard, "explain", "Draw where a detector, or an AES model, looks in a trace", run_explain);
  explain.path("MODEL", " ", "From `sidelight guard train` or `sidelight profile`", request.model)->required();
  add_labelled_traces(explain, request.labelled);
  add_allow_measured(explain, request.labelled.allow_measured);
  explain.heading("OUTPUT");
  explain.path("--out", "FILE", "The report: .html, .json, .csv, or a folder [TRACES.explained.html]", request.out);
  add_running(explain, request);

  Options watch = command(guard, "watch", "Judge each inference in a sensor's readings as they come", run_watch);
  watch.path("MODEL", " ", "From `sidelight guard train`", request.model)->required();
  add_watching(watch, request);
  watch.heading("RUNNING");
  watch.number("--threads", "Has no effect: one thread judges", request.run.threads, 1, 1024);
  add_kernels(watch, request);
  add_seed(watch, request);

  Options queries = command(guard, "queries", "Write benign and hostile inputs for a board to run", run_queries);
  add_query_export(queries, request.exporting);
  queries.heading("OUTPUT");
  queries.path("--out", "FOLDER", "Where the victim, inputs and manifest go (required)", request.out)->required();
  add_running(queries, request);

  Options join = command(guard, "join", "Make a training set from those queries and their captures", run_join);
  add_joining(join, request.joining);
  join.heading("OUTPUT");
  join.path("--out", "FILE", "The trace set to write, in the ETS layout (required)", request.out)->required();
  add_json(join, request);

  CLI::App& sensor =
      *app.add_subcommand("sensor", "Drive the voltage sensor, on a board or simulated")->require_subcommand(1);
  const auto sensor_command = [&](const std::string& name, const std::string& help, auto run) {
    Options options = command(sensor, name, help, run);
    options.path("DEVICE", " ", "Such as /dev/uio0, or simulated", request.sensor.device)->required();
    add_simulated_board(options, request.sensor);
    add_seed(options, request);
    add_json(options, request);
    return options;
  };
  sensor_command("calibrate", "Centre each delay line, while the accelerator is idle", run_calibrate);
  Options capture = sensor_command("capture", "Calibrate, and then record readings", run_capture);
  capture.path("--out", "FILE", "The capture to write [standard output]", request.out);
  add_pace(capture, request.sensor, "143; simulated 14", "as many as fit; simulated 1", "a new one");

  CLI::App& study =
      *app.add_subcommand("study", "Compare methods over data, settings and seeds")->require_subcommand(1);
  Options run = command(study, "run", "Run a study's jobs, or carry on with them", run_study);
  run.path("FILE", " ", "The study, in TOML", request.study.file)->required();
  run.heading("FOLDERS");
  run.path("--data", "FOLDER", "Where its trace files are [beside FILE]", request.study.data_folder);
  run.path("--out", "FOLDER", "Where its jobs and reports go [FILE's name, with .study]", request.study.folder);
  add_machine(run, request);

  CLI::App& simulate = *app.add_subcommand("simulate", "Write simulated traces")->require_subcommand(1);
  Options aes = command(simulate, "aes", "An AES device, with or without countermeasures", run_simulate_aes);
  add_simulation(aes, request.simulation);
  aes.heading("OUTPUT");
  aes.path("--out", "FILE", "The trace set to write, in the ETS layout (required)", request.out)->required();
  add_running(aes, request);

  Options accelerator = command(simulate, "accelerator", "A neural accelerator under attack, and a sensor beside it",
                                run_simulate_accelerator);
  add_testbed(accelerator, request.testbed);
  accelerator.heading("OUTPUT");
  accelerator.path("--out", "FILE", "The trace set to write, in the ETS layout (required)", request.out)->required();
  add_running(accelerator, request);

  Options demo = command(app, "demo", "Evaluate a simulated AES device, then guard a simulated accelerator", run_demo);
  demo.heading("OUTPUT");
  demo.path("--out", "FOLDER", "Where its files go [sidelight-demo]", request.out);
  add_running(demo, request);
}

}  // namespace

std::optional<Request> parse_request(int argc, const char* const* argv) {
  Request request;
  request.run = {shell_command({argv + 1, argv + argc}), available_threads(), Runtime{}.memory};
  CLI::App app(
      "Sidelight learns from a chip's power traces: how many of them reveal an AES key, and which queries to a neural "
      "accelerator are attacks.",
      "sidelight");
  app.set_version_flag("--version", "sidelight " + std::string(version));
  app.require_subcommand(0, 1);
  add_commands(app, request);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request_for_help) {
    app.exit(request_for_help);
    return std::nullopt;
  } catch (const CLI::ParseError& failure) {
    std::string command;
    for (const CLI::App* at = &app; !at->get_subcommands().empty();) {
      at = at->get_subcommands().front();
      command += " " + at->get_name();
    }
    throw UsageError(fmt::format("{}; see `sidelight{} --help`", failure.what(), command));
  }
  if (!request.command) throw UsageError("no command was given; try `sidelight demo`, or see `sidelight --help`");
  // Threads beyond the processors would only wait for each other.
  request.run.threads = std::min(request.run.threads, available_threads());
  return request;
}

}  // namespace sidelight::cli
