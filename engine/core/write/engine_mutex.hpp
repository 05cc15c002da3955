#pragma once

// The engine's lock, and the way in which a long read shares it with other threads.

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <thread>

#include "engine/core/state/state_observer.hpp"
#include "engine/core/write/adaptive_mutex.hpp"

namespace recount::core {

// A mutex whose holder can tell whether another thread is waiting for it.
class EngineMutex {
 public:
  void lock() {
    if (mutex_.try_lock()) [[likely]]
      return;
    ++waits_begun_;
    mutex_.lock();
    ++waits_ended_;
  }
  void unlock() { mutex_.unlock(); }

  [[nodiscard]] bool is_wanted() const {
    return waits_begun_.load(std::memory_order_relaxed) !=
           waits_ended_.load(std::memory_order_relaxed);
  }
  // Call it between `unlock` and `lock`. Otherwise the caller would have the mutex again long
  // before a sleeping thread wakes.
  void let_waiter_in() const {
    for (const std::uint64_t ended = waits_ended_; is_wanted() && waits_ended_ == ended;)
      std::this_thread::yield();
  }

 private:
  AdaptiveMutex mutex_;
  std::atomic<std::uint64_t> waits_begun_ = 0;
  std::atomic<std::uint64_t> waits_ended_ = 0;
};

// Inside a batch, `lock` is empty, and the engine's lock is never given up.
class EngineReadLock final : public ReadLock {
 public:
  explicit EngineReadLock(std::unique_lock<EngineMutex>& lock) : mutex_(lock.mutex()) {}

  void run_unlocked(const std::function<void()>& work) override {
    if (mutex_ == nullptr) return work();
    mutex_->unlock();
    const auto lock_again = [](EngineMutex* mutex) { mutex->lock(); };
    const std::unique_ptr<EngineMutex, decltype(lock_again)> unlocked(mutex_, lock_again);
    work();
    mutex_->let_waiter_in();
  }

 private:
  [[nodiscard]] bool is_wanted() const override { return mutex_ != nullptr && mutex_->is_wanted(); }

  EngineMutex* mutex_;
};

}  // namespace recount::core
