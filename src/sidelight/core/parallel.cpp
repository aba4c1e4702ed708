#include "sidelight/core/parallel.hpp"

#include <omp.h>

#include <atomic>
#include <exception>

namespace sidelight {
namespace {

// An exception must not leave an OpenMP region. This keeps the first, and skips the work that remains.
class FirstFailure {
 public:
  template <typename Work>
  void run(Work work) {
    if (failed_.test()) return;
    try {
      work();
    } catch (...) {
      if (!failed_.test_and_set()) failure_ = std::current_exception();
    }
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::atomic_flag failed_;
  std::exception_ptr failure_;
};

}  // namespace

int available_threads() { return std::min(omp_get_num_procs(), omp_get_max_threads()); }

void parallel_for(int threads, std::size_t count, const std::function<void(std::size_t)>& task) {
  // OpenMP starts fresh threads for every nested region, even inside a team of one, so a lone task runs outside it.
  if (threads == 1 || count == 1) {
    for (std::size_t i = 0; i < count; ++i) task(i);
    return;
  }
  FirstFailure failure;
#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (std::size_t i = 0; i < count; ++i) failure.run([&] { task(i); });
  failure.rethrow();
}

void detail::run_shares(std::size_t shares, std::size_t count, const std::function<void(Share)>& task) {
  FirstFailure failure;
#pragma omp parallel num_threads(shares)
  {
#pragma omp for schedule(static) nowait
    for (std::size_t i = 0; i < shares; ++i) {
      failure.run([&] { task(share_of(i, shares, count)); });
    }
  }
  failure.rethrow();
}

}  // namespace sidelight
