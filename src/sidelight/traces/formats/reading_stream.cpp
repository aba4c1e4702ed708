#include "sidelight/traces/formats/reading_stream.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <system_error>
#include <utility>

#include "sidelight/core/error.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/sensor/calibration.hpp"

namespace sidelight {
namespace {

namespace map = sensor::map;
using sensor::CaptureHeader;

constexpr std::size_t buffer_bytes = 1U << 16U;
constexpr std::size_t longest_line = 1000;
constexpr std::size_t most_heading_lines = 20;
constexpr CaptureHeader blank_header;
constexpr std::string_view signature(blank_header.signature.data(), blank_header.signature.size());

template <typename T>
T item_at(std::string_view bytes, std::size_t index = 0) {
  T item;
  std::memcpy(&item, bytes.data() + index * sizeof(T), sizeof(T));
  return item;
}

// A named pipe is opened without waiting for its writer, so that the wait counts as silence.
InputFile::Handle open_stream(const std::filesystem::path& path) {
  const int descriptor =
      path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
  if (descriptor < 0) fail_unreadable(path.string());
  return InputFile::Handle(::fdopen(descriptor, "rb"));
}

// How many words from the first have these flags.
std::size_t run_of(std::uint32_t flags, std::string_view words) {
  const std::size_t count = words.size() / sizeof(flags);
  const auto differences = [&](std::size_t first, std::size_t last) {
    std::uint32_t bits = 0;
    for (std::size_t i = first; i < last; ++i) bits |= item_at<std::uint32_t>(words, i) ^ flags;
    return bits & ~map::reading_sum.largest();
  };
  constexpr std::size_t stride = 64;
  std::size_t run = 0;
  while (run + stride <= count && differences(run, run + stride) == 0) run += stride;
  while (run < count && differences(run, run + 1) == 0) ++run;
  return run;
}

}  // namespace

std::optional<CaptureHeader> capture_header_of(const std::filesystem::path& path) {
  const InputFile file(path);
  const std::string start = file.read(0, std::min(file.size(), sizeof(CaptureHeader)));
  if (start.size() < sizeof(CaptureHeader) || !start.starts_with(signature)) return std::nullopt;
  return item_at<CaptureHeader>(start);
}

ReadingStream::ReadingStream(const std::filesystem::path& path)
    : ReadingStream(open_stream(path), path == "-" ? "standard input" : path.string()) {}

ReadingStream::ReadingStream(InputFile::Handle handle, std::string name)
    : handle_(std::move(handle)), name_(std::move(name)), bytes_(buffer_bytes) {
  if (!handle_) fail_unreadable(name_);
  // A pipe's usual room is under two milliseconds of readings. This does nothing to a file.
  ::fcntl(::fileno(handle_.get()), F_SETPIPE_SZ, 1U << 20U);
}

Arrival ReadingStream::next(std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (;;) {
    if (std::optional<Arrival> arrival = at_hand()) return *arrival;
    if (ended_) return arrival::End{};
    filled_ = std::ranges::copy(waiting(), bytes_.data()).out - bytes_.data();
    taken_ = 0;
    // Bytes that make no reading do not put off the deadline.
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    pollfd source{::fileno(handle_.get()), POLLIN, 0};
    if (left.count() < 0 || ::poll(&source, 1, static_cast<int>(left.count())) <= 0) return arrival::Silence{};
    const ssize_t count = ::read(source.fd, &bytes_[filled_], bytes_.size() - filled_);
    if (count < 0 && errno != EAGAIN && errno != EINTR) fail_unreadable(name_);
    ended_ = count == 0;
    filled_ += std::max<ssize_t>(count, 0);
  }
}

std::optional<Arrival> ReadingStream::at_hand() {
  if (form_ == Form::unknown) {
    if (signature.starts_with(waiting()) && !ended_) return std::nullopt;
    form_ = waiting().starts_with(signature) ? Form::capture : Form::text;
  }
  if (form_ == Form::text) return take_lines();
  return signature.starts_with(waiting().substr(0, signature.size())) ? take_heading() : take_words();
}

std::optional<Arrival> ReadingStream::take_heading() {
  if (waiting().size() < sizeof(CaptureHeader)) return std::nullopt;
  const auto header = item_at<CaptureHeader>(waiting());
  taken_ += sizeof(header);
  if (header.format_version != blank_header.format_version) {
    throw Error(name_, fmt::format("is a capture in format {}, and this version reads format {}; upgrade Sidelight",
                                   header.format_version, blank_header.format_version));
  }
  const std::size_t full_scale = std::size_t{header.sensors} * header.taps * header.average;
  if (header.clock_hertz == 0 || header.average > header.period || full_scale == 0 || header.simulated > 1 ||
      header.sensors > header.delays.size())
    throw Error(name_, "has a damaged header; copy it as binary, and run ssh without -t");
  flags_ = 0;
  full_scale_ = full_scale;
  unbroken_ = false;
  std::vector<sensor::Delay> delays;
  for (const std::uint8_t delay : std::span(header.delays).first(header.sensors))
    delays.push_back({map::delay_coarse.in(delay), map::delay_fine.in(delay)});
  return arrival::Heading{{static_cast<double>(header.clock_hertz) / header.period, header.average, full_scale,
                           std::nullopt, sensor::to_text(delays)},
                          header.simulated == 1};
}

std::optional<Arrival> ReadingStream::take_words() {
  const std::string_view words = waiting();
  if (words.size() < sizeof(flags_)) return std::nullopt;
  const auto word = item_at<std::uint32_t>(words);
  // A capture that was cut within a word may be followed by another.
  for (std::size_t stray = 1; stray < sizeof(word); ++stray) {
    if (!signature.starts_with(words.substr(stray, signature.size()))) continue;
    if (words.size() < stray + signature.size() && !ended_) return std::nullopt;
    if (words.size() < stray + signature.size()) continue;
    taken_ += stray;
    return take_heading();
  }
  const bool gap = map::gap_mark.in(word) != 0;
  if (gap ? word != (map::gap_mark.of(1) | map::gap_lost.of(word)) : map::reading_sum.in(word) > full_scale_)
    throw Error(name_, "holds words that no sensor gives; copy it as binary, and run ssh without -t");
  if (gap) {
    taken_ += sizeof(word);
    unbroken_ = false;
    return arrival::Gap{map::gap_lost.in(word)};
  }
  if (const std::uint32_t flags = word & ~map::reading_sum.largest(); flags != flags_) {
    inference_ +=
        (map::reading_inference.in(flags)-map::reading_inference.in(flags_)) & map::reading_inference.largest();
    flags_ = flags;
    return arrival::Trigger{map::reading_busy.in(flags) != 0, inference_, unbroken_};
  }
  values_.resize(run_of(flags_, words));
  for (std::size_t i = 0; i < values_.size(); ++i)
    values_[i] = static_cast<int>(map::reading_sum.in(item_at<std::uint32_t>(words, i)));
  taken_ += values_.size() * sizeof(word);
  unbroken_ = true;
  return arrival::Readings{values_};
}

std::optional<Arrival> ReadingStream::take_lines() {
  values_.clear();
  for (std::string_view rest = waiting(); !rest.empty(); rest = waiting()) {
    const std::string_view line(rest.begin(),
                                std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; }));
    if (line.size() > longest_line || line.find('\0') != std::string_view::npos) {
      if (!values_.empty()) break;
      throw Error(name_,
                  "is neither a capture nor plain text with one reading on each line; save text as UTF-8, and "
                  "let nothing print before a capture");
    }
    // A CR may be half of an ending.
    if (!ended_ && (line.size() == rest.size() || rest.substr(line.size()) == "\r")) break;
    // What came before a bad line is handed over first.
    try {
      take_line(line);
    } catch (const Error&) {
      if (values_.empty()) throw;
      break;
    }
    taken_ += std::min(line.size() + (rest.substr(line.size()).starts_with("\r\n") ? 2 : 1), rest.size());
    ++line_;
  }
  return values_.empty() ? std::nullopt : std::optional<Arrival>(arrival::Readings{values_});
}

void ReadingStream::take_line(std::string_view line) {
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  const std::string_view text = trimmed(line, " \t,;\"+\x1A");
  if (text.empty() || text.starts_with('#')) return;
  float value = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool number = failure == std::errc{} && end == text.data() + text.size() && std::abs(value) < 1e15F;
  if (number) values_.push_back(value);
  any_number_ |= number;
  if (number || (failure == std::errc::invalid_argument && !any_number_ && line_ <= most_heading_lines)) return;
  throw Error(name_,
              fmt::format("line {} is '{:.40}'; give one number on each line, with a point for decimals", line_, text));
}

}  // namespace sidelight
