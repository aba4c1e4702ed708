#pragma once

#include <highfive/H5DataSet.hpp>
#include <highfive/H5DataSpace.hpp>
#include <highfive/H5File.hpp>
#include <highfive/H5Utility.hpp>
#include <string>

#include "sidelight/core/error.hpp"
#include "sidelight/numeric/number_type.hpp"
#include "sidelight/traces/sampling.hpp"

// What trace sets and models share in their use of HDF5.
namespace sidelight::hdf5 {

// Runs `work` with the library's own printing off, and turns its failures into one line about `file`.
template <typename Work>
decltype(auto) guarded(const std::string& file, std::string_view problem, std::string_view remedy, Work work) {
  const HighFive::SilenceHDF5 silence;
  try {
    return work();
  } catch (const HighFive::Exception& failure) {
    throw Error(file, std::string(problem) + " (HDF5: " + failure.what() + "); " + std::string(remedy));
  }
}

template <typename Work>
decltype(auto) reading(const std::string& file, Work work) {
  return guarded(file, "is truncated, damaged or still being written", "close it, or copy it again", work);
}

// The machine's own form of a number type.
HighFive::DataType memory_type(NumberType type);

// Text of a fixed size, which lies inside the checksummed header; h5py's strings of any size are read too.
void write_text(HighFive::File& file, const std::string& attribute, const std::string& text);
// Empty if the attribute is absent or is not text.
std::string read_text(const HighFive::File& file, const std::string& attribute);

// As attributes, of which any may be absent.
void write_sampling(HighFive::File& file, const Sampling& sampling);
Sampling read_sampling(const HighFive::File& file);

// Marks a file as a `kind` of Sidelight's in a format version.
void write_format(HighFive::File& file, const std::string& kind, int format_version);
// Whether a file is marked as that kind. Throws if its version is later than `newest`.
bool has_format(const HighFive::File& file, const std::string& kind, int newest);

}  // namespace sidelight::hdf5
