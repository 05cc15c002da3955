#include <recount/kinds/detail/ready_pod_counter.hpp>

namespace recount::workload::detail {

using std::chrono::seconds;

void ReadyPodCounter::add(std::optional<Time> ready_since, seconds needed, Time now) {
  ++ready_;
  if (needed <= seconds::zero()) return;
  if (!ready_since) {
    ++undated_;
  } else if (later_by(*ready_since, needed) > now) {
    maturing_.insert(*ready_since);
  }
}

void ReadyPodCounter::remove(std::optional<Time> ready_since, seconds needed) {
  --ready_;
  if (needed <= seconds::zero()) return;
  if (!ready_since) {
    --undated_;
  } else {
    maturing_.erase(*ready_since);
  }
}

void ReadyPodCounter::mature(seconds needed, Time now) {
  for (auto since = maturing_.earliest(); since && later_by(*since, needed) <= now;
       since = maturing_.earliest())
    maturing_.erase(*since);
}

std::optional<Time> ReadyPodCounter::next_maturity(seconds needed) const {
  const std::optional<Time> since = maturing_.earliest();
  return since ? std::optional(later_by(*since, needed)) : std::nullopt;
}

}  // namespace recount::workload::detail
