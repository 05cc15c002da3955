#pragma once

// Runs one piece of work on several threads at once, and waits for it.

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace recount::core {

// The threads stay between two calls of `run`, and so keep their cores and their caches. One thread
// at a time may call `run`.
class ThreadPool {
 public:
  // The caller of `run` counts as one of the threads. The pool is smaller if the system refuses to
  // start a thread.
  explicit ThreadPool(std::size_t threads);

  [[nodiscard]] std::size_t size() const { return threads_.size() + 1; }

  // Calls `work(0)` on this thread, and `work(1)` to `work(size() - 1)` on the others. When all
  // have returned, rethrows the exception of the lowest number that threw.
  void run(const std::function<void(std::size_t)>& work);

 private:
  void serve(const std::stop_token& stop, std::size_t number);
  void call(std::size_t number) noexcept;

  std::mutex mutex_;
  std::condition_variable_any started_;
  std::condition_variable finished_;
  const std::function<void(std::size_t)>* work_ = nullptr;
  std::uint64_t runs_ = 0;
  std::size_t running_ = 0;
  std::vector<std::exception_ptr> errors_;  // by number
  std::vector<std::jthread> threads_;       // last, so that they end before the rest is destroyed
};

}  // namespace recount::core
