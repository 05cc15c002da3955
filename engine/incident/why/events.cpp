#include "engine/incident/why/events.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include "engine/capture/kube/newest_time.hpp"
#include "engine/capture/kube/object.hpp"
#include "engine/incident/query/kube_event.hpp"

namespace recount::incident {
namespace {

// Whether the Event only says that something was given up or will be tried again. Another Event
// usually says why.
bool is_vague(const RawObject& event) {
  const std::string message = event_message(event);
  return event["reason"].text() == "BackOff" ||
         message.ends_with("timed out waiting for the condition") ||
         (message.starts_with("Error: ") && std::ranges::count(message, ' ') == 1);
}

}  // namespace

std::string event_message(const RawObject& event) {
  constexpr std::string_view combined = "(combined from similar events): ";
  const std::string message = capture::first_present({event["message"], event["note"]}).scalar();
  return message.starts_with(combined) ? message.substr(combined.size()) : message;
}

std::vector<RawObject> distinct_events(const ResourceView& resource) {
  constexpr std::size_t max_per_reason = 3;
  const ClusterView& cluster = resource.cluster();
  const std::vector<ObjectArchive::Event> all =
      cluster.archive().events_of(resource.name(), resource.uid(), cluster.last_record());
  std::vector<RawObject> chosen;
  std::map<std::string, std::set<std::string>> first_words;
  for (const ObjectArchive::Event& found : all | std::views::reverse) {
    const RawObject event = cluster.archive().open(found.entry);
    const std::string message = event_message(event);
    std::set<std::string>& words = first_words[event["reason"].scalar()];
    if (words.size() < max_per_reason && words.insert(message.substr(0, message.find(' '))).second)
      chosen.push_back(event);
  }
  std::ranges::reverse(chosen);
  return chosen;
}

bool is_routine_event(const RawObject& event) {
  constexpr auto routine = std::to_array<std::string_view>(
      {"AddedInterface", "Created", "NodeAllocatableEnforced", "NodeHasNoDiskPressure",
       "NodeHasSufficientMemory", "NodeHasSufficientPID", "NodeReady", "Pulled", "Pulling",
       "RegisteredNode", "SawCompletedJob", "ScalingReplicaSet", "Scheduled", "Started", "Starting",
       "SuccessfulAttachVolume", "SuccessfulCreate", "SuccessfulDelete", "Sync"});
  return event["type"].text() != "Warning" &&
         std::ranges::count(routine, event["reason"].text()) > 0;
}

RawObject recent_warning(const ResourceView& resource) {
  const ClusterView& cluster = resource.cluster();
  std::vector<ObjectArchive::Event> events = resource.warnings();
  std::erase_if(events, [&](const ObjectArchive::Event& event) {
    return event.last_time &&
           later_by(*event.last_time, std::chrono::minutes(15)) < cluster.now.known();
  });
  for (const ObjectArchive::Event& found : events | std::views::reverse) {
    if (RawObject event = cluster.archive().open(found.entry); !is_vague(event)) return event;
  }
  return events.empty() ? RawObject() : cluster.archive().open(events.back().entry);
}

void add_event_to_message(const RawObject& event, Problem& problem) {
  if (!problem.message.empty()) problem.message += problem.message.ends_with('.') ? " " : ". ";
  problem.message += describe_event(event.object());
  if (!problem.since) problem.since = capture::event_first_time(event.object());
}

void apply_warning_events(const ResourceView& resource, Problem& problem) {
  const RawObject event = recent_warning(resource);
  if (!event) return;
  add_event_to_message(event, problem);
  problem.grace_period = std::min<Duration>(problem.grace_period, std::chrono::minutes(1));
}

}  // namespace recount::incident
