#include <recount/kinds/detail/ready_pod_counter.hpp>

namespace recount::workload::detail {

using std::chrono::seconds;

void ReadyPodCounter::add(std::optional<Time> ready_since, seconds min_ready, Time now) {
  ++ready_;
  if (min_ready <= seconds::zero()) return;
  if (!ready_since) {
    ++without_ready_time_;
  } else if (later_by(*ready_since, min_ready) > now) {
    waiting_since_.insert(*ready_since);
  }
}

void ReadyPodCounter::remove(std::optional<Time> ready_since, seconds min_ready) {
  --ready_;
  if (min_ready <= seconds::zero()) return;
  if (!ready_since) {
    --without_ready_time_;
  } else {
    waiting_since_.erase(*ready_since);
  }
}

void ReadyPodCounter::mark_available(seconds min_ready, Time now) {
  for (auto since = waiting_since_.earliest(); since && later_by(*since, min_ready) <= now;
       since = waiting_since_.earliest())
    waiting_since_.erase(*since);
}

std::optional<Time> ReadyPodCounter::next_available_time(seconds min_ready) const {
  const std::optional<Time> since = waiting_since_.earliest();
  return since ? std::optional(later_by(*since, min_ready)) : std::nullopt;
}

}  // namespace recount::workload::detail
