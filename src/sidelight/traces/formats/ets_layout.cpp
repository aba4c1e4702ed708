#include "sidelight/traces/formats/ets_layout.hpp"

#include <fmt/format.h>

#include <highfive/highfive.hpp>

#include "sidelight/traces/formats/hdf5.hpp"

namespace sidelight {
namespace {

std::string path_of(const std::string& table) { return table == "traces" ? table : "metadata/" + table; }

// The output holds a lock of its own, with which HDF5's would clash on NFS.
HighFive::File open_unlocked(const AtomicFile& output, HighFive::File::AccessMode mode) {
  struct Unlocked {
    static void apply(hid_t properties) { H5Pset_file_locking(properties, false, true); }
  };
  HighFive::FileAccessProps access;
  access.add(Unlocked{});
  return HighFive::File(output.temporary_path().string(), mode, access);
}

// Lays out contiguous data sets without filling them.
void write_structure(const AtomicFile& output, const EtsContents& contents) {
  std::size_t bytes = 64U << 10U;
  for (const auto& [name, shape] : contents.tables()) bytes += shape.rows * shape.row_bytes();
  output.require_space(bytes);
  HighFive::File file = open_unlocked(output, HighFive::File::Truncate);
  hdf5::write_format(file, trace_set_kind, trace_set_format_version);
  if (!contents.simulation.empty()) hdf5::write_text(file, simulation_attribute, contents.simulation);
  if (!contents.history.empty()) hdf5::write_text(file, history_attribute, contents.history);
  hdf5::write_sampling(file, contents.sampling);
  file.createGroup("metadata");
  HighFive::DataSetCreateProps properties;
  properties.add(HighFive::AllocationTime(H5D_ALLOC_TIME_EARLY));
  H5Pset_fill_time(properties.getId(), H5D_FILL_TIME_NEVER);
  for (const auto& [name, shape] : contents.tables()) {
    if (contents.text_fields.contains(name)) {
      const HighFive::FixedLengthStringType text(shape.width, HighFive::StringPadding::NullPadded,
                                                 HighFive::CharacterSet::Utf8);
      file.createDataSet(path_of(name), HighFive::DataSpace(shape.rows), text, properties);
    } else {
      file.createDataSet(path_of(name), HighFive::DataSpace({shape.rows, shape.width}), hdf5::memory_type(shape.type),
                         properties);
    }
  }
  file.flush();
}

}  // namespace

std::map<std::string, TableShape> EtsContents::tables() const {
  std::map<std::string, TableShape> all = fields;
  for (const auto& [name, length] : text_fields) all[name] = {traces.rows, length};
  all["traces"] = traces;
  return all;
}

EtsLayout::EtsLayout(AtomicFile& file, const EtsContents& contents, bool has_structure)
    : file_(file), shapes_(contents.tables()) {
  const std::string_view remedy =
      has_structure ? "delete the .partial folder beside it" : "choose a folder with enough space";
  hdf5::guarded(file.destination().string(), "cannot be written", remedy, [&] {
    if (!has_structure) write_structure(file, contents);
    const HighFive::File written = open_unlocked(file, HighFive::File::ReadOnly);
    for (const auto& [name, shape] : shapes_) offsets_[name] = written.getDataSet(path_of(name)).getOffset();
  });
}

void EtsLayout::write(const std::string& table, std::size_t first_row, const Rows& rows) const {
  const TableShape& shape = shapes_.at(table);
  if (rows.type != shape.type || rows.width != shape.width || first_row + rows.count > shape.rows) {
    throw Error(file_.destination().string(),
                fmt::format("{} more rows of {} {} do not fit '{}'; declare the shape that is written", rows.count,
                            rows.width, number_type_names.of(rows.type), table));
  }
  file_.write(offsets_.at(table) + first_row * rows.row_bytes(), {rows.data, rows.count * rows.row_bytes()});
}

}  // namespace sidelight
