#include "sidelight/traces/formats/hdf5.hpp"

#include <fmt/format.h>

#include <highfive/highfive.hpp>

namespace sidelight::hdf5 {
namespace {

struct HalfType : HighFive::DataType {
  HalfType() { _hid = H5Tcopy(std::endian::native == std::endian::little ? H5T_IEEE_F16LE : H5T_IEEE_F16BE); }
};

}  // namespace

HighFive::DataType memory_type(NumberType type) {
  return visit_type(type, []<typename T>(T) -> HighFive::DataType {
    if constexpr (std::is_arithmetic_v<T>) {
      return HighFive::AtomicType<T>();
    } else {
      return HalfType();
    }
  });
}

void write_text(HighFive::File& file, const std::string& attribute, const std::string& text) {
  const HighFive::FixedLengthStringType type(text.size() + 1, HighFive::StringPadding::NullTerminated,
                                             HighFive::CharacterSet::Utf8);
  file.createAttribute(attribute, HighFive::DataSpace::Scalar(), type).write(text);
}

std::string read_text(const HighFive::File& file, const std::string& attribute) {
  if (!file.hasAttribute(attribute)) return {};
  const HighFive::Attribute stored = file.getAttribute(attribute);
  return stored.getDataType().getClass() == HighFive::DataTypeClass::String ? stored.read<std::string>() : "";
}

void write_sampling(HighFive::File& file, const Sampling& sampling) {
  if (sampling.readings_per_second > 0) file.createAttribute("readings_per_second", sampling.readings_per_second);
  if (sampling.average > 0) file.createAttribute("reading_average", sampling.average);
  if (sampling.full_scale > 0) file.createAttribute("reading_full_scale", sampling.full_scale);
  if (sampling.trigger_at) file.createAttribute("trigger_at", *sampling.trigger_at);
  if (!sampling.delays.empty()) write_text(file, "sensor_delays", sampling.delays);
}

Sampling read_sampling(const HighFive::File& file) {
  const auto number = [&](const std::string& name) -> std::optional<double> {
    if (!file.hasAttribute(name)) return std::nullopt;
    const HighFive::Attribute stored = file.getAttribute(name);
    const bool single =
        stored.getDataType().getClass() != HighFive::DataTypeClass::String && stored.getSpace().getElementCount() == 1;
    double value = -1;
    if (single) stored.read_raw(&value);
    if (value >= 0 && value < 1e15) return value;
    throw Error(file.getName(),
                fmt::format("its attribute '{}' is not a number from 0 up; correct or remove it", name));
  };
  return {number("readings_per_second").value_or(0), static_cast<std::size_t>(number("reading_average").value_or(0)),
          static_cast<std::size_t>(number("reading_full_scale").value_or(0)), number("trigger_at"),
          read_text(file, "sensor_delays")};
}

void write_format(HighFive::File& file, const std::string& kind, int format_version) {
  write_text(file, "sidelight_format", kind);
  file.createAttribute("sidelight_format_version", format_version);
}

bool has_format(const HighFive::File& file, const std::string& kind, int newest) {
  if (read_text(file, "sidelight_format") != kind) return false;
  const int stored = file.getAttribute("sidelight_format_version").read<int>();
  if (stored > newest) {
    throw Error(file.getName(),
                fmt::format("is a {} in format {}, and this version reads up to format {}; upgrade Sidelight", kind,
                            stored, newest));
  }
  return true;
}

}  // namespace sidelight::hdf5
