#include "sensor_options.hpp"

#include "guard_options.hpp"
#include "testbed_options.hpp"

namespace sidelight::cli {

void add_simulated_board(Options& options, SensorOptions& sensor) {
  SimulatedBoard& board = sensor.board;
  options.heading("THE SIMULATED BOARD");
  std::vector<CLI::Option*> own{
      options.path("--queries", "FOLDER", "What it runs, from `sidelight guard queries` [nothing]", board.queries),
      options.share("--busy", "The share of the time for which it works [50%]", board.busy, 0.001, 1),
      options.flag("--trigger,!--no-trigger", "Whether the trigger is wired [yes]", board.has_trigger)};
  for (CLI::Option* option : add_board(options, board.settings, board.idle_readings)) own.push_back(option);
  for (CLI::Option* option : own) {
    option->each([&sensor, option](const std::string&) {
      if (!sensor.is_simulated())
        throw UsageError(option->get_name() + " is for the simulated board; drop it, or name the source 'simulated'");
    });
  }
}

void add_pace(Options& options, SensorOptions& sensor, const std::string& period, const std::string& average,
              const std::string& delays) {
  options.heading("THE SENSOR");
  options.number("--period", "Sample clocks from one reading to the next" + Options::by_default(period), sensor.period,
                 2U, 65'536U);
  options.number("--average", "How many of them a reading adds up" + Options::by_default(average), sensor.average, 1U,
                 256U);
  options.text("--delays", "LIST", "Those of an earlier calibration" + Options::by_default(delays),
               [&](const std::string& text) { sensor.delays = text; });
  options.count("--readings", "Stop after so many [when stopped, or the simulated queries end]", sensor.readings, 1,
                INT64_MAX);
}

void add_joining(Options& options, Joining& joining) {
  options.path("QUERIES", " ", "The folder of `sidelight guard queries`, or a manifest", joining.queries)->required();
  options.paths("CAPTURES", "Of those queries, in the order in which they ran", joining.captures)->required();
  options.heading("IF THE COUNTS DIFFER");
  options.count("--skip", "Inferences that ran before the queries, as to warm up [0]", joining.skip, 0, max_traces);
  options.count("--first-query", "The query that the next one ran [1, and then all must follow]", joining.first_query,
                1, max_traces);
}

void add_watching(Options& options, Request& request) {
  Watching& watching = request.watching;
  options
      .path("SOURCE", " ", "A capture, text, a trace file, - for standard input, /dev/uioN or simulated",
            request.sensor.device)
      ->required();
  options.heading("READINGS");
  add_allow_measured(options, watching.allow_measured);
  options.number("--rate", "Readings a second, for a source that does not say [the detector's]",
                 watching.readings_per_second, 1e-3, 1e12);
  options.count("--trigger-every", "Force a trigger after every N readings [the stream's, or its activity]",
                watching.monitor.trigger_every, 8, INT32_MAX);
  options.number("--silence", "Seconds without a reading that make a fault" + Options::by_default(watching.silence),
                 watching.silence, 0.05, 1e6);
  options.heading("ALARMS");
  add_false_alarms(options, watching.monitor.false_alarm_rate, "as in training");
  options.share("--false-incidents",
                "For each benign query" + Options::by_default(watching.monitor.false_incident_rate),
                watching.monitor.false_incident_rate, 1e-12, 0.01);
  add_pace(options, request.sensor, "as in training", "as in training", "as in training");
  add_simulated_board(options, request.sensor);
  options.heading("OUTPUT");
  options.flag("--quiet", "Leave out the benign verdicts", request.quiet);
  options.flag("--json", "Print one line of JSON for each event", request.json);
}

}  // namespace sidelight::cli
