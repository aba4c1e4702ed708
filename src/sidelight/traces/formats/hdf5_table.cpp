#include "sidelight/traces/formats/hdf5_table.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <hdf5.h>

#include <array>
#include <cstring>
#include <highfive/highfive.hpp>
#include <mutex>
#include <utility>

#include "sidelight/core/parallel.hpp"
#include "sidelight/traces/formats/array_shape.hpp"
#include "sidelight/traces/formats/raw_table.hpp"

namespace sidelight::hdf5 {
namespace {

// Owns a type from the C interface, which HighFive needs for array members.
struct OwnedType : HighFive::DataType {
  explicit OwnedType(hid_t id) { _hid = id; }
};

HighFive::DataType type_of(const HighFive::DataSet& data, const std::string& member) {
  HighFive::DataType whole = data.getDataType();
  if (member.empty()) return whole;
  return OwnedType(H5Tget_member_type(whole.getId(), H5Tget_member_index(whole.getId(), member.c_str())));
}

// The type that reads one member out of each record, or whole elements if none is named.
HighFive::DataType picking(const std::string& member, const HighFive::DataType& element) {
  if (member.empty()) return element;
  OwnedType record(H5Tcreate(H5T_COMPOUND, element.getSize()));
  H5Tinsert(record.getId(), member.c_str(), 0, element.getId());
  return record;
}

std::optional<NumberType> stored_type(const HighFive::DataType& type) {
  switch (type.getClass()) {
      // h5py saves booleans as an enumeration.
    case HighFive::DataTypeClass::Enum:
    case HighFive::DataTypeClass::Integer:
      return number_type(H5Tget_sign(type.getId()) == H5T_SGN_NONE ? "uint" : "int", std::bit_ceil(type.getSize()));
    case HighFive::DataTypeClass::Float: return number_type("float", std::min<std::size_t>(type.getSize(), 8));
    default: return std::nullopt;
  }
}

class DataSetTable final : public Table {
 public:
  DataSetTable(std::string file, HighFive::DataSet data, TableShape shape, HighFive::DataType element)
      : Table(shape), file_(std::move(file)), data_(std::move(data)), element_(std::move(element)) {}

  void read(std::size_t first, std::size_t count, std::span<std::byte> into) const override {
    reading(file_, [&] {
      std::call_once(checked_, [&] { check_written(file_, data_); });
      if (count == shape().rows) return data_.read_raw(into.data(), element_);
      std::vector<std::size_t> extent = data_.getDimensions();
      std::vector<std::size_t> start(extent.size());
      start[0] = first;
      extent[0] = count;
      data_.select(start, extent).read_raw(into.data(), element_);
    });
  }

  bool is_packed() const override { return is_compressed(data_) || has_long_rows(); }

 private:
  std::string file_;
  HighFive::DataSet data_;
  HighFive::DataType element_;
  mutable std::once_flag checked_;
};

// Numbers that lie in one piece are read without HDF5, whose lock admits one thread at a time. Null for any others.
TablePointer contiguous_table(const std::string& name, const HighFive::DataSet& data, TableShape shape) {
  if (H5Pget_layout(data.getCreatePropertyList().getId()) != H5D_CONTIGUOUS ||
      data.getDataType() != memory_type(shape.type))
    return nullptr;
  // Through a link, this may be another file than the one that was named.
  const HighFive::File& file = data.getFile();
  const haddr_t offset = H5Dget_offset(data.getId());
  void* descriptor = nullptr;
  if (offset == HADDR_UNDEF || H5Pget_driver(file.getAccessPropertyList().getId()) != H5FD_SEC2 ||
      H5Fget_vfd_handle(file.getId(), H5P_DEFAULT, &descriptor) < 0)
    return nullptr;
  const auto open = [name, kept_open = data, own = *static_cast<int*>(descriptor)] {
    InputFile::Handle handle(::fdopen(::fcntl(own, F_DUPFD_CLOEXEC, 0), "rb"));
    if (!handle) fail_unreadable(name);
    return std::make_shared<const InputFile>(std::move(handle), name);
  };
  return std::make_shared<RawTable>(open, shape, RawLayout{offset, shape.row_bytes(), std::endian::native});
}

std::vector<std::string> read_strings(const std::string& file, const HighFive::DataSet& data,
                                      const std::string& member) {
  check_written(file, data);
  const HighFive::DataType stored = type_of(data, member);
  const HighFive::DataType element = picking(member, stored);
  std::vector<std::string> values;
  values.reserve(data.getElementCount());
  if (stored.isVariableStr()) {
    std::vector<char*> pointers(data.getElementCount());
    data.read_raw(reinterpret_cast<std::byte*>(pointers.data()), element);
    for (const char* text : pointers) values.emplace_back(text != nullptr ? text : "");
    H5Treclaim(element.getId(), data.getSpace().getId(), H5P_DEFAULT, static_cast<void*>(pointers.data()));
    return values;
  }
  const std::size_t length = stored.getSize();
  std::string all(data.getElementCount() * length, '\0');
  data.read_raw(reinterpret_cast<std::byte*>(all.data()), element);
  for (std::size_t at = 0; at < all.size(); at += length) values.emplace_back(&all[at], ::strnlen(&all[at], length));
  return values;
}

void check_filters(const std::string& file, const HighFive::DataSet& data, hid_t properties) {
  for (int i = 0; i < H5Pget_nfilters(properties); ++i) {
    std::array<char, 64> name{};
    const H5Z_filter_t filter =
        H5Pget_filter2(properties, i, nullptr, nullptr, nullptr, name.size(), name.data(), nullptr);
    if (H5Zfilter_avail(filter) <= 0) {
      throw Error(file, fmt::format("'{}' is compressed with '{}', a plug-in that is not installed; save it with gzip "
                                    "or no compression, or set HDF5_PLUGIN_PATH",
                                    data.getPath(), name.data()));
    }
  }
}

}  // namespace

bool is_compressed(const HighFive::DataSet& data) { return H5Pget_nfilters(data.getCreatePropertyList().getId()) > 0; }

void check_written(const std::string& file, const HighFive::DataSet& data) {
  const auto properties = data.getCreatePropertyList();
  const std::vector<std::size_t> dimensions = data.getDimensions();
  const H5D_layout_t layout = H5Pget_layout(properties.getId());
  bool whole = layout != H5D_CONTIGUOUS || data.getStorageSize() > 0 || data.getElementCount() == 0;
  if (layout == H5D_CHUNKED) {
    check_filters(file, data, properties.getId());
    std::vector<hsize_t> chunk(dimensions.size());
    H5Pget_chunk(properties.getId(), static_cast<int>(chunk.size()), chunk.data());
    std::size_t expected = 1;
    for (std::size_t i = 0; i < chunk.size(); ++i) expected *= divide_up(dimensions[i], chunk[i]);
    hsize_t present = 0;
    whole = H5Dget_num_chunks(data.getId(), data.getSpace().getId(), &present) >= 0 && present >= expected;
  }
  if (!whole) {
    throw Error(file,
                fmt::format("'{}' counts {} rows, but not all of them were written; finish the capture, or resize "
                            "it to the rows that exist",
                            data.getPath(), dimensions.empty() ? 1 : dimensions[0]));
  }
}

std::shared_ptr<const Table> open_table(const std::string& file, const HighFive::DataSet& data, std::string_view name,
                                        const std::string& member) {
  HighFive::DataType stored = type_of(data, member);
  std::vector<hsize_t> inner;
  if (stored.getClass() == HighFive::DataTypeClass::Array) {
    inner.resize(H5Tget_array_ndims(stored.getId()));
    H5Tget_array_dims2(stored.getId(), inner.data());
    stored = OwnedType(H5Tget_super(stored.getId()));
  }
  const std::optional<NumberType> type = stored_type(stored);
  if (!type) return nullptr;

  std::vector<std::size_t> dimensions = data.getDimensions();
  if (dimensions.empty() && !inner.empty()) dimensions.push_back(1);
  dimensions.insert(dimensions.end(), inner.begin(), inner.end());
  // A member has a row for each record, even if it is a single number.
  if (!member.empty() && inner.empty()) dimensions.push_back(1);
  const TableShape shape = array_shape(file, name, dimensions, *type);

  if (TablePointer plain = contiguous_table(file, data, shape)) return plain;

  // HDF5 converts the byte order.
  HighFive::DataType element = memory_type(*type);
  if (!inner.empty()) element = OwnedType(H5Tarray_create2(element.getId(), inner.size(), inner.data()));
  return std::make_shared<DataSetTable>(file, data, shape, picking(member, element));
}

std::function<std::vector<std::string>()> text_reader(const std::string& file, const HighFive::DataSet& data,
                                                      const std::string& member) {
  if (type_of(data, member).getClass() != HighFive::DataTypeClass::String) return nullptr;
  return [name = file, strings = data, part = member] {
    return reading(name, [&] { return read_strings(name, strings, part); });
  };
}

}  // namespace sidelight::hdf5
