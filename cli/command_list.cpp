#include "command_list.hpp"

#include "aes_options.hpp"
#include "commands.hpp"
#include "guard_options.hpp"
#include "running_options.hpp"
#include "sensor_options.hpp"
#include "testbed_options.hpp"

namespace sidelight::cli {
namespace {

constexpr const char* ets_output = "The trace set to write, in the ETS layout";
constexpr const char* from_training = "From `sidelight guard train`";
constexpr const char* from_either = "From `sidelight profile` or `sidelight guard train`";

void add_model(Options& options, Request& request, const std::string& help) {
  options.path("MODEL", " ", help, request.model)->required();
}

void add_examined(Options& options, Request& request, bool labelled = true,
                  const std::string& most_traces = "Use only the first N [all]") {
  add_traces(options, request.input);
  options.count("--max-traces", most_traces, request.testing.max_traces, 4, max_traces);
  if (labelled) add_labels(options, request.input, "A class for each trace, as npy or as text with one a line");
  add_transforms(options, request.testing.transforms);
}

void end_with_test(Options& options, Request& request, const std::string& kind) {
  add_report(options, request, kind);
  add_machine(options, request);
  add_scheduler(options, request);
}

void end_with_traces(Options& options, Request& request) {
  options.text("--as", "TYPE", "Round the samples to this type [no change]",
               [&](const std::string& name) { request.sample_type = parse_raw_type(name).type; });
  add_machine(options, request);
}

void end_with_networks(Options& options, Request& request) {
  add_running(options, request);
  add_device(options, request);
}

void info_options(Options& options, Request& request) {
  add_examined(options, request, true, "Check N, from its two ends [a gigabyte]");
  options.heading("OUTPUT");
  options.flag("--plot", "Draw some traces in a report, as --out also does", request.plot);
  add_report(options, request, "info");
  add_machine(options, request);
}

void convert_options(Options& options, Request& request) {
  add_examined(options, request);
  add_aim(options, request.testing.aim, "only for poi");
  add_kept_output(options, request, "FILE", "The traces to write: .ets, .trs or .npy");
  end_with_traces(options, request);
}

void align_options(Options& options, Request& request) {
  add_examined(options, request);
  add_aligning(options, request);
  options.heading("OUTPUT");
  options.path("--out", "FILE", "The traces to write: .ets, .trs or .npy [TRACES.aligned.ets]", request.out);
  end_with_traces(options, request);
}

void snr_options(Options& options, Request& request) {
  add_examined(options, request);
  add_aim(options, request.testing.aim, "sbox-hw or last-round-hd");
  add_masks(options, request.testing.aim);
  end_with_test(options, request, "snr");
}

void ttest_options(Options& options, Request& request) {
  add_examined(options, request);
  options.heading("OPTIONS");
  options.path("RANDOM", " ", "The second group, if it is a capture of its own", request.testing.second_file);
  add_aim(options, request.testing.aim, "the fixed plaintext");
  options.heading("TEST");
  options.count("--order", "Test orders 1 to N [3]", request.ttest.orders, 1, max_test_order);
  options.share("--false-alarms", "How often noise alone may pass the threshold [1%]", request.ttest.false_alarms,
                1e-12, 0.5);
  end_with_test(options, request, "ttest");
}

void cpa_options(Options& options, Request& request) {
  add_examined(options, request, false);
  add_aim(options, request.testing.aim, "sbox-hw or last-round-hd");
  options.heading("ATTACK");
  options.count("--order", "2 correlates the centred products of all pairs of samples [1]", request.cpa.order, 1, 2);
  options.count("--points", "Counts of traces at which to rank the key" + Options::by_default(request.cpa.points),
                request.cpa.points, 1, 1000);
  end_with_test(options, request, "cpa");
}

void evaluate_options(Options& options, Request& request) {
  add_known_traces(options, request.input,
                   "Attack the last N and profile on the rest [the file's own split, or a fifth]");
  options.count("--fold", "Attack the Nth block of that size before the last [0]", request.input.fold, 0, max_traces);
  add_profiling(options, request);
  add_scoring(options, request);
  options.path("--save-model", "FILE", "Also keep the model", request.model);
  end_with_networks(options, request);
}

void profile_options(Options& options, Request& request) {
  add_known_traces(options, request.input, "Hold back the last N for an attack [the file's own split, or none]");
  add_profiling(options, request);
  add_kept_output(options, request, "MODEL", "The model to write");
  end_with_networks(options, request);
}

void attack_options(Options& options, Request& request) {
  add_model(options, request, "From `sidelight profile` or `model import`; or anyone's probabilities, as npy");
  add_known_traces(options, request.input, "Attack the last N [all that were not profiled on]");
  options.find("TRACES")->required(false)->description(std::string(traces_help) +
                                                       "; probabilities need only --plaintexts");
  add_foreign_labels(options, request.importing.labels);
  add_scoring(options, request);
  end_with_networks(options, request);
}

void show_options(Options& options, Request& request) {
  add_model(options, request, "A model, a detector or a victim");
  add_json(options, request);
}

void predict_options(Options& options, Request& request) {
  add_model(options, request, from_either);
  options.path("TRACES", " ", traces_help, request.labelled.file)->required();
  add_reading(options, request.labelled.reading);
  options.heading("FOR A DETECTOR");
  add_allow_measured(options, request.labelled.allow_measured);
  if (request.embedded) add_false_alarms(options, request.guarding.false_alarm_rate, "as in training");
  add_kept_output(options, request, "FILE", "The npy file to write");
  add_machine(options, request);
  add_device(options, request);
}

void import_options(Options& options, Request& request) {
  Importing& importing = request.importing;
  options.path("NETWORK", " ", "Keras's HDF5, or ONNX", importing.file)->required();
  options.heading("ITS INPUT, WHICH IS (x - MEAN) / DEVIATION");
  options.text("--mean", "X|FILE", "A number, or one for each sample [0]",
               [&](const std::string& text) { importing.mean = text; });
  options.text("--deviation", "X|FILE", "Likewise [1]", [&](const std::string& text) { importing.deviation = text; });
  add_foreign_labels(options, importing.labels);
  options.find("--byte")->description("The key byte that it was trained for [named in each attack]");
  options.heading("AS A VICTIM");
  options.flag("--victim", "It classifies images, though its input is flat", importing.as_victim);
  add_images(options, importing.gallery, importing.min_accuracy);
  add_kept_output(options, request, "MODEL", "The model or victim to write");
  add_json(options, request);
}

void export_options(Options& options, Request& request) {
  add_model(options, request, "A model or a victim");
  options.text("--byte", "N|all", "Key bytes [all in the model]", [&](const std::string& text) {
    if (lower_case(text) != "all") request.importing.labels.aim.bytes = parse_bytes(text);
  });
  options.heading("OUTPUT");
  options.path("--out", "FILE", "The ONNX file to write (required)", request.out)->required();
  add_json(options, request);
}

void train_options(Options& options, Request& request) {
  add_labelled_traces(options, request.labelled);
  add_guard_training(options, request.guarding);
  add_kept_output(options, request, "MODEL", "The detector to write");
  end_with_networks(options, request);
}

void test_options(Options& options, Request& request) {
  add_model(options, request, from_training);
  add_labelled_traces(options, request.labelled);
  add_allow_measured(options, request.labelled.allow_measured);
  options.heading("ALARMS");
  add_false_alarms(options, request.guarding.false_alarm_rate, "as in training");
  add_report(options, request, "report");
  add_running(options, request);
}

void adapt_options(Options& options, Request& request) {
  add_model(options, request, from_training);
  add_labelled_traces(options, request.labelled,
                      "A capture or a trace file; without labels, all are taken to be benign");
  options.heading("ALARMS");
  add_false_alarms(options, request.guarding.false_alarm_rate, "as in training");
  add_kept_output(options, request, "MODEL", "The detector to write");
  end_with_networks(options, request);
}

void explain_options(Options& options, Request& request) {
  add_model(options, request, from_either);
  add_labelled_traces(options, request.labelled);
  add_allow_measured(options, request.labelled.allow_measured);
  add_report(options, request, "explained");
  add_running(options, request);
}

void watch_options(Options& options, Request& request) {
  add_model(options, request, from_training);
  add_watching(options, request);
  options.heading("RUNNING");
  options.number("--threads", "Has no effect: one thread judges", request.run.threads, 1, 1024);
  add_kernels(options, request);
  add_seed(options, request);
}

void queries_options(Options& options, Request& request) {
  add_query_export(options, request.exporting);
  options.heading("OUTPUT");
  options.path("--out", "FOLDER", "Where the victim, inputs and manifest go (required)", request.out)->required();
  add_running(options, request);
}

void join_options(Options& options, Request& request) {
  add_joining(options, request.joining);
  add_kept_output(options, request, "FILE", ets_output);
  add_json(options, request);
}

void calibrate_options(Options& options, Request& request) {
  options.path("DEVICE", " ", "Such as /dev/uio0, or simulated", request.sensor.device)->required();
  add_simulated_board(options, request.sensor);
  add_seed(options, request);
  add_json(options, request);
}

void capture_options(Options& options, Request& request) {
  calibrate_options(options, request);
  options.path("--out", "FILE", "The capture to write [standard output]", request.out);
  add_pace(options, request.sensor, "143; simulated 14", "as many as fit; simulated 1", "a new one");
}

void study_options(Options& options, Request& request) {
  options.path("FILE", " ", "The study, in TOML", request.study.file)->required();
  options.heading("FOLDERS");
  options.path("--data", "FOLDER", "Where its trace files are [beside FILE]", request.study.data_folder);
  options.path("--out", "FOLDER", "Where its jobs and reports go [FILE's name, with .study]", request.study.folder);
  add_machine(options, request);
  add_device(options, request);
  add_scheduler(options, request);
}

void aes_options(Options& options, Request& request) {
  add_simulation(options, request.simulation);
  add_kept_output(options, request, "FILE", ets_output);
  add_running(options, request);
}

void accelerator_options(Options& options, Request& request) {
  add_testbed(options, request.testbed);
  add_kept_output(options, request, "FILE", ets_output);
  add_running(options, request);
}

void demo_options(Options& options, Request& request) {
  options.heading("OUTPUT");
  options.path("--out", "FOLDER", "Where its files go [sidelight-demo]", request.out);
  add_running(options, request);
}

constexpr auto commands = std::to_array<Command>({
    {"info", "Say what a capture holds, and what looks wrong with it", run_info, info_options},
    {"convert", "Write a capture as ETS, TRS or npy, perhaps transformed", run_convert, convert_options},
    {"align", "Shift traces to match each other", run_align, align_options},
    {"snr", "Find where a value leaks: its signal-to-noise ratio at each sample", run_snr, snr_options},
    {"ttest", "Test fixed against random traces for any leak", run_ttest, ttest_options},
    {"cpa", "Guess the key by correlation, with no profiling", run_cpa, cpa_options},
    {"evaluate", "Profile, attack and report in one step", run_evaluate, evaluate_options},
    {"profile", "Train a model on traces whose key is known", run_profile, profile_options},
    {"attack", "Guess the key of traces with a model, or from its probabilities", run_attack, attack_options},
    {"model", "Show, run, import or export a model"},
    {"model show", "Say what a model is, and where it came from", run_show, show_options},
    {"model predict", "Write each trace's probabilities as an npy file", run_predict, predict_options},
    {"model import", "Make a model or a victim of a Keras or ONNX network", run_import, import_options},
    {"model export", "Write a model or a victim as ONNX", run_export, export_options},
    {"guard", "Detect attacks on a neural accelerator"},
    {"guard train", "Train a detector on labelled traces", run_guard_train, train_options},
    {"guard test", "Measure a detector on traces that it has not seen", run_guard_test, test_options},
    {"guard adapt", "Fit a detector to another board or placement; benign traces are enough", run_adapt, adapt_options},
    {"guard explain", "Draw where a detector, or an AES model, looks in a trace", run_explain, explain_options},
    {"guard watch", "Judge each inference in a sensor's readings as they come", run_watch, watch_options},
    {"guard queries", "Write benign and hostile inputs for a board to run", run_queries, queries_options},
    {"guard join", "Make a training set from those queries and their captures", run_join, join_options},
    {"sensor", "Drive the voltage sensor, on a board or simulated"},
    {"sensor calibrate", "Centre each delay line, while the accelerator is idle", run_calibrate, calibrate_options},
    {"sensor capture", "Calibrate, and then record readings", run_capture, capture_options},
    {"study", "Compare methods over data, settings and seeds"},
    {"study run", "Run a study's jobs, or carry on with them", run_study, study_options},
    {"simulate", "Write simulated traces"},
    {"simulate aes", "An AES device, with or without countermeasures", run_simulate_aes, aes_options},
    {"simulate accelerator", "A neural accelerator under attack, and a sensor beside it", run_simulate_accelerator,
     accelerator_options},
    {"demo", "Evaluate a simulated AES device, then guard a simulated accelerator", run_demo, demo_options},
});

}  // namespace

std::span<const Command> all_commands() { return commands; }

}  // namespace sidelight::cli
