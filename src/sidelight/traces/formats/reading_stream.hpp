#pragma once

#include <chrono>
#include <filesystem>
#include <span>
#include <variant>
#include <vector>

#include "sidelight/core/input_file.hpp"
#include "sidelight/sensor/capture_header.hpp"
#include "sidelight/traces/sampling.hpp"

namespace sidelight {

// What a stream of a sensor's readings brings.
namespace arrival {

// A capture begins. Text has no heading.
struct Heading {
  Sampling sampling;
  bool simulated;
};
// They hold until the next arrival.
struct Readings {
  std::span<const float> values;
};
// From the next reading on. Inferences count from 1, through all the captures of a stream.
struct Trigger {
  bool busy;
  std::uint64_t inference;
  // False if the trigger may have changed before that reading.
  bool on_time;
};
struct Gap {
  std::uint64_t lost;
};
struct Silence {};
struct End {};

}  // namespace arrival

using Arrival =
    std::variant<arrival::Heading, arrival::Readings, arrival::Trigger, arrival::Gap, arrival::Silence, arrival::End>;

// The header of the capture that a plain file starts with, if it does.
std::optional<sensor::CaptureHeader> capture_header_of(const std::filesystem::path& path);

// Captures one after another, or text with a reading on each line, as they come from a file or a pipe.
class ReadingStream {
 public:
  // "-" is standard input.
  explicit ReadingStream(const std::filesystem::path& path);
  ReadingStream(InputFile::Handle handle, std::string name);

  const std::string& name() const { return name_; }

  // Absent if it would have to read more.
  std::optional<Arrival> at_hand();
  // Gives Silence if nothing comes for so long, or a signal does.
  Arrival next(std::chrono::milliseconds patience);

 private:
  enum class Form { unknown, capture, text };

  std::string_view waiting() const { return {bytes_.data() + taken_, filled_ - taken_}; }
  std::optional<Arrival> take_heading();
  std::optional<Arrival> take_words();
  std::optional<Arrival> take_lines();
  void take_line(std::string_view line);

  InputFile::Handle handle_;
  std::string name_;
  std::vector<char> bytes_;
  std::size_t taken_ = 0;
  std::size_t filled_ = 0;
  bool ended_ = false;
  Form form_ = Form::unknown;
  std::vector<float> values_;

  // The last reading's word without its sum.
  std::uint32_t flags_ = 0;
  std::size_t full_scale_ = 0;
  std::uint64_t inference_ = 0;
  bool unbroken_ = false;

  std::size_t line_ = 1;
  bool any_number_ = false;
};

}  // namespace sidelight
