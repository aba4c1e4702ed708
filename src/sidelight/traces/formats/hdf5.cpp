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
