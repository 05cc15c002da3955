#include "engine/kinds/workload/adapter/owned_pods.hpp"

#include <algorithm>

#include <recount/kinds/pod.hpp>

#include "engine/capture/kube/newest_time.hpp"
#include "engine/incident/why/diagnosis.hpp"

namespace recount::workload {

using incident::RawObject;
using incident::ResourceView;

std::vector<ResourceView> pods_below(const ResourceView& owner) {
  std::vector<ResourceView> all = owner.children();
  for (const ResourceView& child : owner.children())
    std::ranges::copy(child.children(), std::back_inserter(all));
  std::erase_if(all, [](const ResourceView& one) { return one.machine() != &Pod::definition; });
  return all;
}

std::optional<Time> last_working_pod(const ResourceView& owner, std::optional<Time> failure) {
  std::optional<Time> last;
  for (const ResourceView& pod : pods_below(owner)) {
    if (pod.derived().health != Health::current) continue;
    const std::optional<Time> created = creation_time(pod.raw_object());
    if (created && (!failure || later_by(*created, std::chrono::seconds(10)) < *failure))
      last = std::max(last, created);
  }
  return last;
}

std::optional<Time> last_activity(const ResourceView& owner) {
  std::vector<ResourceView> all = pods_below(owner);
  all.push_back(owner);
  std::optional<Time> last;
  for (const ResourceView& resource : all) {
    const RawObject raw = resource.raw_object();
    last = std::max(last, raw->source == capture::CaptureType::dump
                              ? capture::newest_time(raw.object())
                              : raw->stamp.known());
  }
  return last;
}

Duration slowest_start(const ResourceView& owner) {
  constexpr int max_samples = 10;
  Duration slowest{};
  for (int samples = 0; const ResourceView& pod : pods_below(owner)) {
    const Status status = pod.derived();
    const Condition* ready = incident::condition_with_status(status, "Ready", Truth::yes);
    if (ready == nullptr || !ready->last_transition) continue;
    // A Pod that was unready for a while long after its start says nothing about starting.
    const std::optional<Time> created = creation_time(pod.raw_object());
    if (created && *ready->last_transition < later_by(*created, std::chrono::hours(1)))
      slowest = std::max<Duration>(slowest, *ready->last_transition - *created);
    if (++samples == max_samples) break;
  }
  return slowest;
}

}  // namespace recount::workload
