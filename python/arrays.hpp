#pragma once

#include <nanobind/nanobind.h>

#include "sidelight/model/json.hpp"
#include "sidelight/traces/held_set.hpp"
#include "sidelight/traces/read_options.hpp"

// Arrays and documents, to and from Python. All need the GIL.
namespace sidelight::python {

namespace nb = nanobind;

// From an array of numbers, which is not copied and must outlive the field, or from a list of text. `role` is its
// standard name, such as "traces", and `name` is what errors call it.
Field field_of(nb::handle values, const std::string& role, const std::string& name);

// A NumPy array that shares the numbers.
nb::object to_python(const OwnedRows& numbers);
// Lists of numbers become NumPy arrays.
nb::object to_python(const Json& document);
// Text that is not UTF-8, as a file's name may be, is kept as Python keeps such names.
nb::object to_python(const std::string& text);

}  // namespace sidelight::python
