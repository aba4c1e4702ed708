#pragma once

#include <functional>
#include <memory>
#include <string>

#include "sidelight/traces/formats/hdf5.hpp"
#include "sidelight/traces/table.hpp"

namespace sidelight::hdf5 {

// A data set as a table with a standard name or, given `member`, that member of its records. Null if it holds no
// numbers.
std::shared_ptr<const Table> open_table(const std::string& file, const HighFive::DataSet& data, std::string_view name,
                                        const std::string& member = {});

// Reads a data set of strings or, given `member`, that member of its records. Null if it holds something else.
std::function<std::vector<std::string>()> text_reader(const std::string& file, const HighFive::DataSet& data,
                                                      const std::string& member);

bool is_compressed(const HighFive::DataSet& data);

// Throws if part of a data set was never written, since HDF5 would fill it with zeros.
void check_written(const std::string& file, const HighFive::DataSet& data);

}  // namespace sidelight::hdf5
