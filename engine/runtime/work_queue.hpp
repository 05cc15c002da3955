#pragma once

// The queue of resources that are waiting for a reconciler.

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include <recount/runtime.hpp>

namespace recount::runtime {

// A first-in, first-out queue that holds each key at most once, with delays and exponential
// backoff. It has no threads, clock or lock. The runtime passes in the time, and calls it under the
// runtime's lock.
class WorkQueue {
 public:
  using Key = Incarnation;

  explicit WorkQueue(Backoff backoff) : backoff_(backoff) {}

  // Queues the key. A key that is already queued keeps its place. A delayed key is queued at once.
  // A key that has been taken is queued when it is finished.
  void add(Key key);
  // Queues the delayed keys that are due, and returns the first key of the queue, if any. That key
  // is not returned again before `finish` has been called for it.
  [[nodiscard]] std::optional<Key> take(Time now);
  // Ends the work on a key, and schedules the key as `next` says. Returns the number of consecutive
  // times that the key has backed off.
  std::uint32_t finish(Key key, Next next, Time now);

  // When the earliest delayed key is due.
  [[nodiscard]] std::optional<Time> next_due() const;
  [[nodiscard]] std::size_t queued() const { return queue_.size(); }
  [[nodiscard]] std::size_t delayed() const { return delayed_.size(); }

 private:
  struct Item {
    bool needs_pass = false;
    bool running = false;
    std::optional<Time> due;
    std::uint32_t backoffs = 0;
  };

  [[nodiscard]] Duration backoff_delay(std::uint32_t backoffs) const;

  Backoff backoff_;
  std::map<Key, Item> items_;  // Every key that is queued, running or delayed.
  std::deque<Key> queue_;
  std::set<std::pair<Time, Key>> delayed_;
};

}  // namespace recount::runtime
