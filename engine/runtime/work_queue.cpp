#include "engine/runtime/work_queue.hpp"

#include <algorithm>
#include <utility>

namespace recount::runtime {

void WorkQueue::add(Key key) {
  Item& item = items_[key];
  if (const std::optional<Time> due = std::exchange(item.due, std::nullopt))
    delayed_.erase({*due, key});
  if (!std::exchange(item.wanted, true) && !item.running) queue_.push_back(key);
}

std::optional<WorkQueue::Key> WorkQueue::take(Time now) {
  while (!delayed_.empty() && delayed_.begin()->first <= now) add(delayed_.begin()->second);
  if (queue_.empty()) return std::nullopt;
  const Key key = queue_.front();
  queue_.pop_front();
  Item& item = items_.at(key);
  item.wanted = false;
  item.running = true;
  return key;
}

std::uint32_t WorkQueue::finish(Key key, Next next, Time now) {
  Item& item = items_.at(key);
  item.running = false;
  const std::uint32_t failures = item.failures = next.backs_off ? item.failures + 1 : 0;
  const std::optional<Duration> delay = next.backs_off ? delay_after(failures) : next.delay;
  if (item.wanted) {
    queue_.push_back(key);
  } else if (delay) {
    item.due = later_by(now, *delay);
    delayed_.emplace(*item.due, key);
  } else {
    items_.erase(key);
  }
  return failures;
}

std::optional<Time> WorkQueue::next_due() const {
  return delayed_.empty() ? std::nullopt : std::optional(delayed_.begin()->first);
}

Duration WorkQueue::delay_after(std::uint32_t failures) const {
  Duration delay = std::max(backoff_.first, Duration(1));
  for (; failures > 1 && delay <= backoff_.longest / 2; --failures) delay *= 2;
  return failures > 1 ? backoff_.longest : std::min(delay, backoff_.longest);
}

}  // namespace recount::runtime
