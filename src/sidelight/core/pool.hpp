#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace sidelight {

// Objects that are slow to make and serve one thread at a time.
template <typename T>
class Pool {
 public:
  // It is made from the arguments if none is free, and returns to the pool when the pointer ends.
  template <typename... Arguments>
  auto borrow(const Arguments&... arguments) {
    const auto give_back = [this](T* object) {
      const std::scoped_lock lock(turn_);
      free_.emplace_back(object);
    };
    std::unique_ptr<T, decltype(give_back)> borrowed(nullptr, give_back);
    if (const std::scoped_lock lock(turn_); !free_.empty()) {
      borrowed.reset(free_.back().release());
      free_.pop_back();
    }
    if (!borrowed) borrowed.reset(new T(arguments...));
    return borrowed;
  }

 private:
  std::mutex turn_;
  std::vector<std::unique_ptr<T>> free_;
};

}  // namespace sidelight
