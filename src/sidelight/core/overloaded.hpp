#pragma once

namespace sidelight {

// Several lambdas as one, for std::visit.
template <typename... Tasks>
struct Overloaded : Tasks... {
  using Tasks::operator()...;
};

}  // namespace sidelight
