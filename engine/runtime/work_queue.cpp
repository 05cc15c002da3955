#include "engine/runtime/work_queue.hpp"

#include <algorithm>
#include <utility>

namespace recount::runtime {

void WorkQueue::add(Key key) {
  Item& item = items_[key];
  if (const std::optional<Time> due = std::exchange(item.due, std::nullopt))
    delayed_.erase({*due, key});
  if (!std::exchange(item.needs_pass, true) && !item.running) queue_.push_back(key);
}

std::optional<WorkQueue::Key> WorkQueue::take(Time now) {
  while (!delayed_.empty() && delayed_.begin()->first <= now) add(delayed_.begin()->second);
  if (queue_.empty()) return std::nullopt;
  const Key key = queue_.front();
  queue_.pop_front();
  Item& item = items_.at(key);
  item.needs_pass = false;
  item.running = true;
  return key;
}

std::uint32_t WorkQueue::finish(Key key, Next next, Time now) {
  Item& item = items_.at(key);
  item.running = false;
  const std::uint32_t backoffs = item.backoffs = next.backs_off ? item.backoffs + 1 : 0;
  const std::optional<Duration> delay = next.backs_off ? backoff_delay(backoffs) : next.delay;
  if (item.needs_pass) {
    queue_.push_back(key);
  } else if (delay) {
    item.due = later_by(now, *delay);
    delayed_.emplace(*item.due, key);
  } else {
    items_.erase(key);
  }
  return backoffs;
}

std::optional<Time> WorkQueue::next_due() const {
  return delayed_.empty() ? std::nullopt : std::optional(delayed_.begin()->first);
}

Duration WorkQueue::backoff_delay(std::uint32_t backoffs) const {
  Duration delay = std::max(backoff_.first, Duration(1));
  for (; backoffs > 1 && delay <= backoff_.longest / 2; --backoffs) delay *= 2;
  return backoffs > 1 ? backoff_.longest : std::min(delay, backoff_.longest);
}

}  // namespace recount::runtime
