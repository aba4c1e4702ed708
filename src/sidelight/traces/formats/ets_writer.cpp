#include "sidelight/traces/formats/ets_writer.hpp"

#include <fmt/format.h>

#include <highfive/highfive.hpp>

#include "sidelight/core/atomic_file.hpp"
#include "sidelight/traces/formats/hdf5.hpp"

namespace sidelight {
namespace {

struct Destination {
  TableShape shape;
  std::size_t offset = 0;
  std::size_t rows_written = 0;
};

// Lays out a contiguous data set without filling it.
Destination lay_out(HighFive::File& file, const std::string& path, const TableShape& shape) {
  HighFive::DataSetCreateProps properties;
  properties.add(HighFive::AllocationTime(H5D_ALLOC_TIME_EARLY));
  H5Pset_fill_time(properties.getId(), H5D_FILL_TIME_NEVER);
  const HighFive::DataSpace space({shape.rows, shape.width});
  return {shape, file.createDataSet(path, space, hdf5::memory_type(shape.type), properties).getOffset()};
}

}  // namespace

struct EtsWriter::State {
  explicit State(const std::filesystem::path& path) : name(path.string()), output(path) {}

  std::string name;
  AtomicFile output;
  std::map<std::string, Destination> destinations;
};

// HDF5 writes only the structure, and the rows then go straight to their places. That needs no lock, and a disk that
// fills gives its own plain error, where HDF5 would be left with a file that it cannot close.
EtsWriter::EtsWriter(const std::filesystem::path& path, const EtsContents& contents)
    : state_(std::make_unique<State>(path)) {
  std::size_t bytes = contents.traces.rows * contents.traces.row_bytes();
  for (const auto& [name, shape] : contents.fields) bytes += shape.rows * shape.row_bytes();
  state_->output.require_space(bytes + (64U << 10U));
  hdf5::guarded(state_->name, "cannot be written", "choose a folder with enough space", [&] {
    HighFive::File file(state_->output.temporary_path().string(), HighFive::File::Truncate);
    hdf5::write_format(file, trace_set_kind, trace_set_format_version);
    if (!contents.simulation.empty()) hdf5::write_text(file, simulation_attribute, contents.simulation);
    file.createGroup("metadata");
    for (const auto& [name, shape] : contents.fields) {
      state_->destinations[name] = lay_out(file, "metadata/" + name, shape);
    }
    state_->destinations["traces"] = lay_out(file, "traces", contents.traces);
    file.flush();
  });
}

EtsWriter::~EtsWriter() = default;

void EtsWriter::append(const std::string& name, const Rows& rows) {
  Destination& to = state_->destinations.at(name);
  if (rows.type != to.shape.type || rows.width != to.shape.width || rows.count > to.shape.rows - to.rows_written) {
    throw Error(state_->name, fmt::format("{} more rows of {} {} do not fit '{}'; declare the shape that is written",
                                          rows.count, rows.width, number_type_names.of(rows.type), name));
  }
  state_->output.write(to.offset + to.rows_written * rows.row_bytes(), {rows.data, rows.count * rows.row_bytes()});
  to.rows_written += rows.count;
}

void EtsWriter::commit() {
  for (const auto& [name, to] : state_->destinations) {
    if (to.rows_written == to.shape.rows) continue;
    throw Error(state_->name,
                fmt::format("'{}' has {} of its {} rows; write them all first", name, to.rows_written, to.shape.rows));
  }
  state_->output.commit();
}

}  // namespace sidelight
