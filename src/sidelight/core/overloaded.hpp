#pragma once

namespace sidelight {

// Several lambdas as one, for std::visit.
template <typename... Tasks>
struct Overloaded : Tasks... {  // NOLINT(misc-multiple-inheritance)

  using Tasks::operator()...;
};

}  // namespace sidelight
