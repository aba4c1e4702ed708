#include "arrays.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "sidelight/traces/formats/array_shape.hpp"

namespace sidelight::python {
namespace {

using nb::dlpack::dtype_code;

constexpr auto kinds = make_names<dtype_code>(
    "kind", {{"int", dtype_code::Int}, {"uint", dtype_code::UInt}, {"float", dtype_code::Float}});

nb::object array_of(const OwnedRows& numbers, std::initializer_list<std::size_t> sizes) {
  const std::string name = number_type_names.of(numbers.rows.type);
  const nb::dlpack::dtype type{static_cast<std::uint8_t>(kinds.parse(name.substr(0, name.find_first_of("1368")))),
                               static_cast<std::uint8_t>(8 * size_of(numbers.rows.type)), 1};
  const nb::capsule owner(new std::shared_ptr(numbers.owner),
                          [](void* kept) noexcept { delete static_cast<std::shared_ptr<const void>*>(kept); });
  return nb::ndarray<nb::numpy>(const_cast<std::byte*>(numbers.rows.data), sizes, owner, {}, type).cast();
}

template <typename T>
nb::object array_of(const Json& list) {
  const auto values = std::make_shared<std::vector<T>>(list.get<std::vector<T>>());
  return array_of({rows_of(*values, 1), values}, {values->size()});
}

}  // namespace

Field field_of(nb::handle values, const std::string& role, const std::string& name) {
  if (nb::isinstance<nb::list>(values)) return text_field(name, nb::cast<std::vector<std::string>>(values));
  const auto array = nb::cast<nb::ndarray<nb::ro, nb::device::cpu>>(values, false);
  const NumberType type = number_type(kinds.of(static_cast<dtype_code>(array.dtype().code)), array.itemsize()).value();
  const std::vector<std::size_t> sizes(array.shape_ptr(), array.shape_ptr() + array.ndim());
  const TableShape shape = array_shape(name, role, sizes, type);
  const auto stride = [&](std::size_t axis) {
    return array.stride(axis) * static_cast<std::ptrdiff_t>(array.itemsize());
  };
  // A flat array is one row or one column, and the other stride is never taken.
  const ViewTable::Strides strides{stride(0), stride(array.ndim() - 1)};
  return {std::make_shared<ViewTable>(static_cast<const std::byte*>(array.data()), shape, strides), name};
}

nb::object to_python(const OwnedRows& numbers) { return array_of(numbers, {numbers.rows.count, numbers.rows.width}); }

nb::object to_python(const std::string& text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape"));
}

nb::object to_python(const Json& document) {  // NOLINT(misc-no-recursion)
  if (document.is_object()) {
    nb::dict entries;
    for (const auto& [key, value] : document.items()) entries[to_python(key)] = to_python(value);
    return entries;
  }
  if (document.is_array()) {
    if (!document.empty() && std::ranges::all_of(document, &Json::is_number)) {
      return std::ranges::all_of(document, &Json::is_number_integer) ? array_of<std::int64_t>(document)
                                                                     : array_of<double>(document);
    }
    nb::list items;
    for (const Json& item : document) items.append(to_python(item));
    return items;
  }
  if (document.is_string()) return to_python(document.get_ref<const std::string&>());
  if (document.is_boolean()) return nb::bool_(document.get<bool>());
  if (document.is_number_unsigned()) return nb::int_(document.get<std::uint64_t>());
  if (document.is_number_integer()) return nb::int_(document.get<std::int64_t>());
  return document.is_number() ? nb::float_(document.get<double>()) : nb::none();
}

}  // namespace sidelight::python
