#include "engine/capture/kube/newest_time.hpp"

#include <algorithm>
#include <array>

#include "engine/capture/kube/object.hpp"

namespace recount::capture {
namespace {

constexpr auto past_time_keys = std::to_array<std::string_view>(
    {"completionTime", "finishedAt", "lastHeartbeatTime", "lastProbeTime", "lastScheduleTime",
     "lastSuccessfulTime", "lastTimestamp", "lastTransitionTime", "lastUpdateTime", "lastUpdated",
     "startTime", "startedAt", "startedTime", "updateTime"});

// NOLINTBEGIN(misc-no-recursion): the parser caps the depth
void visit_status_times(Json value, const auto& visit) {
  value.each_item([&](Json item) { visit_status_times(item, visit); });
  value.each_member([&](std::string_view key, Json member) {
    if (!member.is_text()) {
      visit_status_times(member, visit);
    } else if (std::ranges::find(past_time_keys, key) != past_time_keys.end()) {
      visit(member.time());
    }
  });
}
// NOLINTEND(misc-no-recursion)

}  // namespace

// deletionTimestamp is the time of the request plus the grace period.
std::optional<Time> deletion_request_time(Json metadata) {
  constexpr std::int64_t max_grace_seconds = 1'000'000'000;
  const std::optional<Time> deadline = metadata["deletionTimestamp"].time();
  const std::int64_t grace = metadata["deletionGracePeriodSeconds"].integer().value_or(-1);
  if (!deadline || grace < 0 || grace > max_grace_seconds) return std::nullopt;
  return *deadline - std::chrono::seconds(grace);
}

std::optional<Time> event_first_time(Json event) {
  return first_present(
             {event["firstTimestamp"], event["deprecatedFirstTimestamp"], event["eventTime"]})
      .time();
}

std::optional<Time> event_last_time(Json event) {
  for (const Json time : {event["lastTimestamp"], event["series"]["lastObservedTime"],
                          event["deprecatedLastTimestamp"], event["eventTime"]}) {
    if (time.time()) return time.time();
  }
  return std::nullopt;
}

std::optional<Time> newest_time(Json object, Time latest) {
  std::optional<Time> newest;
  const auto add = [&](std::optional<Time> time) {
    if (time <= latest) newest = std::max(newest, time);
  };
  const Json metadata = object["metadata"];
  add(metadata["creationTimestamp"].time());
  add(deletion_request_time(metadata));
  add(object["spec"]["renewTime"].time());
  add(event_last_time(object));
  visit_status_times(object["status"], add);
  for (const Json entry : metadata["managedFields"].items()) add(entry["time"].time());
  for (const Json taint : object["spec"]["taints"].items()) add(taint["timeAdded"].time());
  return newest;
}

}  // namespace recount::capture
