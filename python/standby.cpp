#include "standby.hpp"

#include <pthread.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace sidelight::python {
namespace {

class Standby {
 public:
  void add(std::packaged_task<void()> task) {
    const std::scoped_lock lock(mutex_);
    if (idle_ <= tasks_.size()) std::thread(&Standby::serve, this).detach();
    tasks_.push_back(std::move(task));
    added_.notify_one();
  }

 private:
  void serve() {
    for (std::packaged_task<void()> task = next(); task.valid(); task = next()) task();
  }

  std::packaged_task<void()> next() {
    std::unique_lock lock(mutex_);
    ++idle_;
    added_.wait_for(lock, std::chrono::seconds(2), [&] { return !tasks_.empty(); });
    --idle_;
    if (tasks_.empty()) return {};
    std::packaged_task<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }

  std::mutex mutex_;
  std::condition_variable added_;
  std::deque<std::packaged_task<void()>> tasks_;
  std::size_t idle_ = 0;
};

}  // namespace

std::future<void> start_aside(std::packaged_task<void()> task) {
  // Never freed, since its threads may outlast the program's end. A forked child has none of them, and starts afresh.
  static Standby* standby = [] {
    ::pthread_atfork(nullptr, nullptr, [] { standby = new Standby; });
    return new Standby;
  }();
  std::future<void> done = task.get_future();
  standby->add(std::move(task));
  return done;
}

}  // namespace sidelight::python
