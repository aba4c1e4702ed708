#include "sidelight/workflow/guard/watch.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <future>

#include "sidelight/core/overloaded.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/traces/each_trace.hpp"
#include "sidelight/workflow/guard/test.hpp"

namespace sidelight {
namespace {

using namespace guard;
using namespace std::chrono_literals;
namespace fs = std::filesystem;

bool is_uio(const fs::path& path) {
  std::error_code missing;
  return fs::is_character_file(path, missing) && fs::canonical(path).filename().string().starts_with("uio");
}

class Watch {
 public:
  Watch(const Detector& detector, const Watching& options, const Watcher& watcher, const Runtime& runtime)
      : detector_(detector),
        options_(options),
        watcher_(watcher),
        runtime_(runtime),
        monitor_(detector, options.monitor, [this](const Event& event) { report(event); }) {}

  Watched result() const { return {monitor_.summary(), simulated_ || !detector_.origin.simulation.empty()}; }

  void trace_file(const fs::path& path) {
    const TraceFile file = open_traces(path, options_.reading, runtime_);
    const TraceSet traces = file.attack_traces.value_or(file.traces);
    begin(traces.file(), file.sampling, !file.simulation.empty());
    const bool one_stream =
        traces.samples() != detector_.recorded_samples() && (traces.size() == 1 || traces.samples() == 1);
    one_stream ? check_takes_streams(detector_) : check_length(traces, detector_.recorded_samples());
    each_trace(transformed(detector_.transforms, traces),
               {.memory = runtime_.memory, .stop_requested = runtime_.stop_requested}, "Watching",
               [&](std::size_t, std::size_t, std::span<const float> trace) {
                 one_stream ? monitor_.add(trace) : monitor_.judge(trace);
               });
    monitor_.interrupt(0);
  }

  void stream(ReadingStream& source, std::uint64_t most_readings = UINT64_MAX) {
    check_takes_streams(detector_);
    name_ = source.name();
    bool begun = false;
    auto last_heard = std::chrono::steady_clock::now();
    for (bool going = true; going && !runtime_.is_cancelled();) {
      std::optional<Arrival> arrival = source.at_hand();
      if (!arrival) watcher_.on_pause();
      std::visit(Overloaded{[&](const arrival::Heading& heading) {
                              monitor_.interrupt(0);
                              begun = true;
                              begin(source.name(), heading.sampling, heading.simulated);
                              check_realism(detector_, name_, simulated_, options_.allow_measured);
                            },
                            [&](const arrival::Readings& readings) {
                              if (!std::exchange(begun, true)) begin(source.name(), {}, false);
                              monitor_.add(readings.values.first(std::min<std::uint64_t>(
                                  readings.values.size(), most_readings - monitor_.summary().readings)));
                              going = monitor_.summary().readings < most_readings;
                              last_heard = std::chrono::steady_clock::now();
                            },
                            [&](const arrival::Trigger& trigger) { monitor_.add(trigger); },
                            [&](const arrival::Gap& gap) { monitor_.interrupt(gap.lost); },
                            [&](const arrival::Silence&) { check_silence(last_heard); },
                            [&](const arrival::End&) { going = false; }},
                 arrival ? *arrival : source.next(50ms));
    }
    monitor_.interrupt(0);
    if (monitor_.summary().readings == 0 && !runtime_.is_cancelled())
      fail(SensorFault::silent, "it ended without a reading; check the sensor, and the command that captures it");
  }

  // Another thread polls, since judging a trace takes longer than the sensor can wait.
  void device(SensorOptions source) {
    OpenSensor sensor(source);
    const Sampling& trained = detector_.baseline.sampling;
    if (!source.period && trained.readings_per_second > 0)
      source.period = std::lround(sensor.driver().shape().clock_hertz / trained.readings_per_second);
    if (!source.average && trained.average > 0) source.average = trained.average;
    if (source.delays.empty()) source.delays = trained.delays;
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw Error("no pipe can be made; close some files");
    InputFile::Handle into(::fdopen(ends[1], "wb"));
    std::atomic<bool> enough = false;
    std::future<void> polling = std::async(std::launch::async, [&] {
      const InputFile::Handle pipe = std::move(into);
      sensor.capture(source, {.stop_requested = &enough}, [&](std::span<const std::byte> bytes) {
        return std::fwrite(bytes.data(), 1, bytes.size(), pipe.get()) == bytes.size() && std::fflush(pipe.get()) == 0;
      });
    });
    ReadingStream readings(InputFile::Handle(::fdopen(ends[0], "rb")), sensor.driver().name());
    std::exception_ptr failure;
    try {
      stream(readings);
    } catch (...) {
      failure = std::current_exception();
    }
    enough = true;
    while (!std::holds_alternative<arrival::End>(readings.next(50ms))) continue;
    try {
      polling.get();
    } catch (const Error& cause) {
      monitor_.set_state(SensorFault::silent, cause.what());
      throw;
    }
    if (failure) std::rethrow_exception(failure);
  }

 private:
  void begin(const std::string& name, Sampling sampling, bool simulated) {
    name_ = name;
    simulated_ = simulated;
    if (sampling.readings_per_second == 0) sampling.readings_per_second = options_.readings_per_second.value_or(0);
    if (const std::string difference = difference_in_rate(sampling, detector_.baseline); !difference.empty())
      fail(SensorFault::rate, difference);
  }

  void check_silence(std::chrono::steady_clock::time_point last_heard) {
    if (std::chrono::steady_clock::now() - last_heard < std::chrono::duration<double>(options_.silence)) return;
    monitor_.set_state(SensorFault::silent,
                       fmt::format("no reading came for {:g} s; check the board and the connection", options_.silence));
  }

  [[noreturn]] void fail(SensorFault fault, const std::string& detail) {
    monitor_.set_state(fault, detail);
    throw Error(name_, "sensor fault: " + detail);
  }

  // Readings that do not say what they are may still be checked for faults and activity.
  void report(const Event& event) {
    if (const auto* verdict = std::get_if<Verdict>(&event); verdict != nullptr && verdict->of_class)
      check_realism(detector_, name_, simulated_, options_.allow_measured);
    watcher_.on_event(event);
  }

  const Detector& detector_;
  const Watching& options_;
  const Watcher& watcher_;
  const Runtime& runtime_;
  Monitor monitor_;
  std::string name_;
  bool simulated_ = false;
};

}  // namespace

Watched watch(const Detector& detector, const SensorOptions& source, const Watching& options, const Watcher& watcher,
              const Runtime& runtime) {
  if (const std::optional<double> rate = options.monitor.false_alarm_rate) check_rate_suits(detector, *rate);
  Watch own(detector, options, watcher, runtime);
  const fs::path& path = source.device;
  const bool sensor = source.is_simulated() || is_uio(path);
  if (!sensor && (source.period || source.average || !source.delays.empty()))
    throw UsageError("--period, --average and --delays are for a sensor; give them to the command that captures");
  if (sensor) {
    own.device(source);
  } else if (path != "-" && (options.reading.held.contains(path) || fs::is_directory(path) ||
                             (fs::is_regular_file(path) && looks_like_traces(path)))) {
    own.trace_file(path);
  } else {
    ReadingStream stream(path);
    own.stream(stream, source.readings.value_or(UINT64_MAX));
  }
  return own.result();
}

}  // namespace sidelight
