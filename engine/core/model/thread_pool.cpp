#include "engine/core/model/thread_pool.hpp"

#include <system_error>

namespace recount::core {

ThreadPool::ThreadPool(std::size_t threads) {
  try {
    for (std::size_t number = 1; number < threads; ++number)
      threads_.emplace_back([this, number](const std::stop_token& stop) { serve(stop, number); });
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads do the work
  }
}

void ThreadPool::run(const std::function<void(std::size_t)>& work) {
  std::unique_lock lock(mutex_);
  errors_.assign(size(), nullptr);
  work_ = &work;
  running_ = threads_.size();
  ++runs_;
  lock.unlock();
  started_.notify_all();
  call(0);
  lock.lock();
  finished_.wait(lock, [this] { return running_ == 0; });
  for (const std::exception_ptr& error : errors_) {
    if (error) std::rethrow_exception(error);
  }
}

void ThreadPool::serve(const std::stop_token& stop, std::size_t number) {
  std::unique_lock lock(mutex_);
  for (std::uint64_t served = 0; started_.wait(lock, stop, [&] { return runs_ > served; });
       ++served) {
    lock.unlock();
    call(number);
    lock.lock();
    if (--running_ == 0) finished_.notify_one();
  }
}

void ThreadPool::call(std::size_t number) noexcept {
  try {
    (*work_)(number);
  } catch (...) {
    errors_[number] = std::current_exception();
  }
}

}  // namespace recount::core
