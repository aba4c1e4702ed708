#include "sidelight/traces/formats/hdf5_reader.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <highfive/highfive.hpp>

#include "sidelight/traces/formats/array_choice.hpp"
#include "sidelight/traces/formats/ets_layout.hpp"
#include "sidelight/traces/formats/hdf5_table.hpp"

namespace sidelight {
namespace {

bool is_data_set(const HighFive::Group& group, const std::string& name) {
  // A link may lead nowhere.
  H5O_info2_t object{};
  return H5Oget_info_by_name3(group.getId(), name.c_str(), &object, H5O_INFO_BASIC, H5P_DEFAULT) >= 0 &&
         object.type == H5O_TYPE_DATASET;
}

// The child that has this name in any letter case; empty if there is none.
std::string child_named(const HighFive::Group& group, std::string_view lower_name) {
  for (const std::string& name : group.listObjectNames()) {
    if (lower_case(name) == lower_name) return name;
  }
  return {};
}

ArrayChoice traces_in(const std::string& file, const HighFive::Group& group, const ReadOptions& options,
                      std::string& name) {
  std::vector<ArrayEntry> arrays;
  std::vector<std::string> names = group.listObjectNames();
  // It may be a path into other groups.
  if (!options.array.empty() && std::ranges::count(names, options.array) == 0) names.push_back(options.array);
  for (const std::string& own : names) {
    if (is_data_set(group, own) && lower_case(own) != "metadata")
      arrays.push_back({own, group.getDataSet(own).getDimensions()});
  }
  ArrayChoice choice = choose_traces(file, arrays, options);
  name = arrays[choice.index].name;
  return choice;
}

// An array is one field. Records give a field for each member, and only those of `metadata` go by their bare names.
void add_fields(TraceSet& set, const HighFive::DataSet& data, const std::string& name) {
  const auto add = [&](const std::string& field, const std::string& member) {
    const std::string standard = standard_name(field);
    if (standard == "traces") return;
    set.add_field(field, {hdf5::open_table(set.file(), data, standard, member), set.file(), false,
                          hdf5::text_reader(set.file(), data, member)});
  };
  const HighFive::DataType type = data.getDataType();
  if (type.getClass() != HighFive::DataTypeClass::Compound) return add(name, {});
  for (int i = 0; i < H5Tget_nmembers(type.getId()); ++i) {
    const std::unique_ptr<char, decltype(&H5free_memory)> member(H5Tget_member_name(type.getId(), i), &H5free_memory);
    add(lower_case(name) == "metadata" ? member.get() : name + "." + member.get(), member.get());
  }
}

void add_fields(TraceSet& set, const HighFive::Group& group, const std::string& except = {}) {
  for (const std::string& name : group.listObjectNames()) {
    if (name != except && is_data_set(group, name)) add_fields(set, group.getDataSet(name), name);
  }
}

// The mark may be a description, or a flag in any form.
std::string simulation_of(const HighFive::File& file) {
  if (!file.hasAttribute(simulation_attribute)) return {};
  const HighFive::Attribute mark = file.getAttribute(simulation_attribute);
  if (mark.getDataType().getClass() != HighFive::DataTypeClass::String) {
    int flag = 0;
    if (mark.getSpace().getElementCount() == 1) mark.read_raw(&flag);
    return flag != 0 ? "simulated" : "";
  }
  const std::string text = hdf5::read_text(file, simulation_attribute);
  const std::string word = lower_case(text);
  return word == "no" || word == "false" || word == "0" ? "" : text;
}

TraceSet open_group(const std::string& file, const HighFive::Group& group, const ReadOptions& options,
                    std::vector<std::string>& notes) {
  std::string name;
  notes = traces_in(file, group, options, name).notes;
  // A read that ends inside a compressed chunk finds it again in the cache. Plain chunks are quicker read in part.

  HighFive::DataSetAccessProps cache;
  cache.add(HighFive::Caching(10'007, hdf5::is_compressed(group.getDataSet(name)) ? 64U << 20U : 0, 1));
  const HighFive::DataSet data = group.getDataSet(name, cache);
  const auto traces = hdf5::open_table(file, data, "traces");
  if (!traces) {
    throw Error(file,
                "its traces are not plain numbers, or are of unequal length; crop or pad them to one length and "
                "save them as an array of integers or floats");
  }
  TraceSet set(file, traces);
  hdf5::check_written(file, data);
  add_fields(set, group, name);
  if (const std::string metadata = child_named(group, "metadata"); !metadata.empty() && !is_data_set(group, metadata)) {
    add_fields(set, group.getGroup(metadata));
  }
  return set;
}

}  // namespace

bool is_hdf5(const std::filesystem::path& path) {
  const HighFive::SilenceHDF5 silence;
  return H5Fis_accessible(path.c_str(), H5P_DEFAULT) > 0;
}

std::string sidelight_kind(const std::filesystem::path& path) {
  const HighFive::SilenceHDF5 silence;
  try {
    return hdf5::read_text(HighFive::File(path.string(), HighFive::File::ReadOnly), "sidelight_format");
  } catch (const HighFive::Exception&) {
    return {};
  }
}

bool is_made_by_sidelight(const std::filesystem::path& path) {
  const HighFive::SilenceHDF5 silence;
  try {
    const HighFive::File file(path.string(), HighFive::File::ReadOnly);
    const std::string kind = hdf5::read_text(file, "sidelight_format");
    return kind == "model" || kind == "detector" || (kind == trace_set_kind && !simulation_of(file).empty());
  } catch (const HighFive::Exception&) {
    return false;
  }
}

TraceFile open_hdf5(const std::filesystem::path& path, const ReadOptions& options) {
  const std::string name = path.string();
  return hdf5::reading(name, [&]() -> TraceFile {
    const HighFive::File file(name, HighFive::File::ReadOnly);
    if (const std::string kind = hdf5::read_text(file, "sidelight_format"); !kind.empty() && kind != trace_set_kind) {
      throw Error(name, fmt::format("is a {:.40}; name a file of traces here", kind));
    }
    hdf5::has_format(file, trace_set_kind, trace_set_format_version);
    const HighFive::Group root = file.getGroup("/");
    const std::string profiling = child_named(root, "profiling_traces");
    const std::string attack = child_named(root, "attack_traces");
    const bool grouped = options.array.find('/') == std::string::npos && (!profiling.empty() || !attack.empty()) &&
                         !is_data_set(root, profiling.empty() ? attack : profiling);
    const bool records = root.exist("metadata") && is_data_set(root, "metadata");
    std::vector<std::string> notes;
    TraceFile opened{
        records ? "ASCAD raw" : "ETS",
        open_group(name, grouped ? root.getGroup(profiling.empty() ? attack : profiling) : root, options, notes),
        {},
        simulation_of(file),
        hdf5::read_sampling(file),
        hdf5::read_text(file, history_attribute),
        notes};
    if (grouped) opened.format = "ASCAD";
    if (!grouped || profiling.empty() || attack.empty()) return opened;
    const TraceSet& attack_traces =
        opened.attack_traces.emplace(open_group(name, root.getGroup(attack), options, notes));
    if (attack_traces.samples() != opened.traces.samples() && !options.samples) {
      throw Error(name,
                  fmt::format("its profiling traces have {} samples and its attack traces {}; cut both to one window",
                              opened.traces.samples(), attack_traces.samples()));
    }
    return opened;
  });
}

}  // namespace sidelight
