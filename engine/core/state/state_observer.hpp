#pragma once

// Lets the readers of a live engine work beside its writers. A long read gives up the engine's lock
// whenever another thread wants it, and still sees the state as of one record, because it is shown
// each resource before that resource changes.

#include <cstddef>
#include <functional>

#include "engine/core/state/resource.hpp"

namespace recount::core {

// Is called under the engine's lock. It must not change the state.
class StateObserver {
 public:
  virtual ~StateObserver() = default;

  // The resource's machine, version, links or parents may be about to change. The resource may be
  // shown again before the next change, or during this one.
  virtual void before_change(const Resource& resource) = 0;
  // The resource has been created, or its removal has been rolled back.
  virtual void on_insert(const Resource& /*resource*/) {}
  // The resource is about to leave the store.
  virtual void on_extract(const Resource& resource) { before_change(resource); }
};

// The lock that a long read holds. This base class stands for no lock at all.
class ReadLock {
 public:
  virtual ~ReadLock() = default;

  // Call one of these two after each small step of the read. If the second returns true, call
  // `run_unlocked`.
  void yield() {
    if (should_yield()) run_unlocked([] {});
  }
  [[nodiscard]] bool should_yield() {
    if (++steps_ < least_steps || !is_wanted()) return false;
    steps_ = 0;
    return true;
  }
  // Runs work that does not read the state. Other threads may change the state meanwhile.
  virtual void run_unlocked(const std::function<void()>& work) { work(); }

  // The read takes this many steps each time that it has the lock, so that it ends even among busy
  // writers.
  std::size_t least_steps = 16;

 private:
  [[nodiscard]] virtual bool is_wanted() const { return false; }

  std::size_t steps_ = 0;
};

}  // namespace recount::core
