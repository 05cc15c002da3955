#pragma once

// Counts the ready and the available Pods of a ReplicaSet or a StatefulSet.

#include <chrono>
#include <optional>

#include <recount/kinds/detail/time_multiset.hpp>
#include <recount/kinds/workload.hpp>

namespace recount::workload::detail {

// A Pod is available once it has been ready for `min_ready`. Every call on one counter must pass
// the same `min_ready`; if it changes, the owner resets the counter and adds its Pods again.
class ReadyPodCounter {
 public:
  // Adds or removes one ready Pod.
  void add(std::optional<Time> ready_since, std::chrono::seconds min_ready, Time now);
  void remove(std::optional<Time> ready_since, std::chrono::seconds min_ready);
  // Counts as available every Pod that has been ready for long enough at `now`.
  void mark_available(std::chrono::seconds min_ready, Time now);

  [[nodiscard]] Replicas ready() const { return ready_; }
  [[nodiscard]] Replicas available() const {
    return ready_ - without_ready_time_ - waiting_since_.size();
  }
  // When the next Pod becomes available, or nullopt if no Pod is waiting for that.
  [[nodiscard]] std::optional<Time> next_available_time(std::chrono::seconds min_ready) const;

  void serialize(auto& archive) { archive(ready_, without_ready_time_, waiting_since_); }
  bool operator==(const ReadyPodCounter&) const = default;

 private:
  friend void prefetch_heap(const ReadyPodCounter& counter) {
    prefetch_heap(counter.waiting_since_);
  }

  Replicas ready_ = 0;
  // Ready Pods that must wait for `min_ready` but have no transition time to count it from. They
  // never become available.
  Replicas without_ready_time_ = 0;
  // The times at which the other ready Pods that are not available yet became ready.
  TimeMultiset waiting_since_;
};

}  // namespace recount::workload::detail
