#include "sidelight/traces/formats/lecroy.hpp"

#include <fmt/format.h>

#include <cmath>

#include "sidelight/core/text.hpp"
#include "sidelight/numeric/conversion.hpp"
#include "sidelight/traces/derived_tables.hpp"
#include "sidelight/traces/formats/raw_table.hpp"

namespace sidelight {
namespace {

// Places in the block WAVEDESC.
enum Place : std::size_t {
  template_name = 16,
  sample_size = 32,
  order = 34,
  // The lengths of this block and of five more that come before the samples.
  block_lengths = 36,
  array_length = 60,
  wave_array_count = 116,
  segment_count = 144,
  gain = 156,
  offset = 160,
  record_type = 316,
  descriptor_end = 346,
};

// A reply from the scope has a few characters before it.
std::size_t descriptor_start(const InputFile& file) {
  const std::string start = file.read(0, std::min<std::size_t>(file.size(), 64));
  return start.find(std::string_view("WAVEDESC\0", 9));
}

}  // namespace

bool looks_like_lecroy(const InputFile& file) { return descriptor_start(file) != std::string::npos; }

TraceFile open_lecroy(const std::shared_ptr<const InputFile>& file) {
  const std::size_t start = descriptor_start(*file);
  const std::string descriptor = file->read(start, descriptor_end);
  const bool little = descriptor[order] != 0;
  const auto number = [&](std::size_t place, std::size_t size = 4) -> std::uint32_t {
    std::string bytes = descriptor.substr(place, size);
    if (!little) std::ranges::reverse(bytes);
    return little_endian(bytes);
  };
  // Single sweeps, interleaved ones, sequences and centred interleaved ones.
  constexpr std::array<std::uint32_t, 4> waveforms{0, 1, 7, 8};
  if (descriptor.compare(template_name, 9, "LECROY_2_") != 0 ||
      std::ranges::count(waveforms, number(record_type, 2)) == 0)
    throw Error(file->name(),
                "is a LeCroy file, but not a plain waveform in the template LECROY_2; save the channel itself");

  std::size_t first_sample = start;
  for (std::size_t place = block_lengths; place < array_length; place += 4) first_sample += number(place);
  const std::size_t segments = std::max<std::size_t>(number(segment_count), 1);
  const TableShape shape{segments, number(wave_array_count) / segments,
                         number(sample_size, 2) == 0 ? NumberType::int8 : NumberType::int16};
  const double volts_per_count = std::bit_cast<float>(number(gain));
  const double volts_off = std::bit_cast<float>(number(offset));
  if (segments * shape.row_bytes() != number(array_length) || number(block_lengths) < descriptor_end ||
      !std::isnormal(volts_per_count) || !std::isfinite(volts_off))
    throw Error(file->name(), "its LeCroy header is damaged; save the waveform again");
  if (first_sample + number(array_length) > file->size()) {
    throw Error(file->name(),
                fmt::format("is truncated: its header counts {} and it has {}; copy it again",
                            counted(first_sample + number(array_length), "byte"), with_commas(file->size())));
  }

  const TablePointer counts = std::make_shared<RawTable>(
      file, shape, RawLayout{first_sample, shape.row_bytes(), little ? std::endian::little : std::endian::big});
  const auto volts = [=](std::size_t first, std::size_t count, Columns columns, std::span<std::byte> into) {
    std::vector<std::byte> stored(count * columns.count * size_of(shape.type));
    counts->read_part(first, count, columns, stored);
    const std::span values(reinterpret_cast<float*>(into.data()), count * columns.count);
    to_floats({stored.data(), shape.type, count, columns.count}, values.data());
    for (float& value : values) value = value * volts_per_count - volts_off;
  };
  return {"LeCroy", TraceSet(file->name(), computed_table({segments, shape.width, NumberType::float32}, false, volts))};
}

}  // namespace sidelight
