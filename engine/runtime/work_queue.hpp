#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include <recount/runtime.hpp>

namespace recount::runtime {

// Says which key is to be worked on next. It has no threads and no clock.
class WorkQueue {
 public:
  using Key = Incarnation;

  explicit WorkQueue(Backoff backoff) : backoff_(backoff) {}

  // A key that is queued stays where it is. One that is delayed is delayed no more, and one that is
  // being worked on is queued once that is finished.
  void add(Key key);
  // Nobody else gets the key until it is finished.
  [[nodiscard]] std::optional<Key> take(Time now);
  // Returns how many times in a row it has now backed off.
  std::uint32_t finish(Key key, Next next, Time now);

  // When the earliest delay ends.
  [[nodiscard]] std::optional<Time> next_due() const;
  [[nodiscard]] std::size_t queued() const { return queue_.size(); }
  [[nodiscard]] std::size_t delayed() const { return delayed_.size(); }

 private:
  struct Item {
    bool wanted = false;
    bool running = false;
    std::optional<Time> due;
    std::uint32_t failures = 0;
  };

  [[nodiscard]] Duration delay_after(std::uint32_t failures) const;

  Backoff backoff_;
  std::map<Key, Item> items_;  // all that are wanted, running or delayed
  std::deque<Key> queue_;
  std::set<std::pair<Time, Key>> delayed_;
};

}  // namespace recount::runtime
