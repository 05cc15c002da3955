#include <algorithm>

#include <recount/kinds/workload.hpp>

namespace recount::workload {

using std::chrono::seconds;

void Readiness::add(std::optional<Time> ready_since, seconds needed, Time now) {
  ++ready_;
  if (needed <= seconds::zero()) return;
  if (!ready_since) {
    ++undated_;
  } else if (later_by(*ready_since, needed) > now) {
    maturing_.insert(std::ranges::upper_bound(maturing_, *ready_since), *ready_since);
  }
}

void Readiness::remove(std::optional<Time> ready_since, seconds needed) {
  --ready_;
  if (needed <= seconds::zero()) return;
  if (!ready_since) {
    --undated_;
  } else if (const auto same = std::ranges::equal_range(maturing_, *ready_since); !same.empty()) {
    maturing_.erase(same.begin());
  }
}

void Readiness::mature(seconds needed, Time now) {
  std::erase_if(maturing_, [&](Time ready_since) { return later_by(ready_since, needed) <= now; });
}

std::optional<Time> Readiness::next_maturity(seconds needed) const {
  return maturing_.empty() ? std::nullopt : std::optional(later_by(maturing_.front(), needed));
}

}  // namespace recount::workload
