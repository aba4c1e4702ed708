#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>

namespace sidelight {

// The processors that this process may run on, or fewer if OMP_NUM_THREADS says so.
int available_threads();

// Calls task(0) … task(count − 1), each on whichever thread is free, and throws the first failure again.
void parallel_for(int threads, std::size_t count, const std::function<void(std::size_t)>& task);

// One thread's part of a range: items first … last − 1.
struct Share {
  std::size_t index;
  std::size_t first;
  std::size_t last;

  std::size_t size() const { return last - first; }
};

constexpr Share share_of(std::size_t index, std::size_t shares, std::size_t count) {
  return {index, count * index / shares, count * (index + 1) / shares};
}

namespace detail {
void run_shares(std::size_t shares, std::size_t count, const std::function<void(Share)>& task);
}

// Cuts `count` items into at most `threads` equal shares. A share always goes to the same thread, so its data stays in
// that thread's cache between calls.
template <typename Task>
void parallel_shares(int threads, std::size_t count, Task task) {
  const std::size_t shares = std::min(static_cast<std::size_t>(threads), count);
  if (shares > 1) {
    detail::run_shares(shares, count, std::ref(task));
  } else {
    task(Share{0, 0, count});
  }
}

constexpr std::size_t divide_up(std::size_t count, std::size_t divisor) { return (count + divisor - 1) / divisor; }

}  // namespace sidelight
