#include "engine/incident/timeline/clues.hpp"

#include <algorithm>
#include <deque>
#include <functional>
#include <tuple>

#include <fmt/core.h>

#include <boost/unordered/unordered_flat_set.hpp>
#include <recount/detail/codec.hpp>

#include "engine/capture/kube/involved_object.hpp"
#include "engine/capture/kube/newest_time.hpp"
#include "engine/capture/kube/object.hpp"
#include "engine/incident/query/audit_request.hpp"
#include "engine/incident/query/kube_event.hpp"

namespace recount::incident {
namespace {

using capture::Json;
using ClueSink = std::function<void(std::optional<Time> time, std::string what)>;

void emit_status_clues(Json object, const ClueSink& emit) {
  for (const auto& [type, entry] : capture::condition_entries(object)) {
    emit(entry["lastTransitionTime"].time(),
         fmt::format("{} turned {}", type, name_of(capture::read_condition(type, entry).status)));
    if (entry["lastUpdateTime"].time() > entry["lastTransitionTime"].time())
      emit(entry["lastUpdateTime"].time(), type + " was last updated");
  }
  for (const Json entry : object["status"]["history"].items()) {
    const std::string version = entry["version"].scalar();
    emit(entry["startedTime"].time(), "began to apply " + version);
    emit(entry["completionTime"].time(),
         (entry["state"].text() == "Completed" ? "completed " : "gave up ") + version);
  }
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const Json container : object["status"][list].items()) {
      for (const Json end :
           {container["lastState"]["terminated"], container["state"]["terminated"]}) {
        if (!end) continue;
        emit(end["finishedAt"].time(),
             fmt::format("container {} exited with {} ({})", container["name"].text(),
                         end["exitCode"].scalar(), end["reason"].text()));
      }
    }
  }
}

void emit_object_clues(Json object, const ClueSink& emit) {
  const Json metadata = object["metadata"];
  emit(metadata["creationTimestamp"].time(), "created");
  emit(capture::deletion_request_time(metadata), "its deletion was asked for");
  for (const Json entry : metadata["managedFields"].items()) {
    // A kind without a spec, such as a ConfigMap, has its content in other sections.
    const bool wrote_spec =
        std::ranges::any_of(entry["fieldsV1"].members(), [](const auto& member) {
          return member.first != "f:metadata" && member.first != "f:status";
        });
    if (wrote_spec && entry["time"].time() > metadata["creationTimestamp"].time())
      emit(entry["time"].time(), entry["manager"].scalar() + " last wrote to it");
  }
  for (const Json taint : object["spec"]["taints"].items())
    emit(taint["timeAdded"].time(), "tainted with " + taint["key"].scalar());
  emit_status_clues(object, emit);
}

void emit_event_clues(Json event, const ClueSink& emit) {
  const std::optional<Time> last = capture::event_last_time(event);
  const std::optional<Time> first = capture::event_first_time(event);
  if (first < last) emit(first, "first of the Event " + event["reason"].scalar());
  emit(last, "Event " + describe_event(event));
}

// Follows which objects the capture has shown, which `is_bare_request` depends on.
class BareRequests {
 public:
  // Returns whether the observation is such a request.
  bool add(const capture::Observation& observation) {
    const bool is_bare = is_bare_request(observation, shown_.contains(observation.name));
    if (observation.form == capture::Form::object) shown_.insert(observation.name);
    if (observation.form == capture::Form::removal) shown_.erase(observation.name);
    return is_bare;
  }

 private:
  boost::unordered_flat_set<Name, NameHash> shown_;
};

Clue clue_of_request(const capture::Observation& write, capture::JsonParser& parser) {
  std::string what = describe_request(write) + (write.user.empty() ? "" : " by " + write.user);
  if (write.form == capture::Form::refused_delete || write.form == capture::Form::refused_create) {
    const Json status = parser.parse(write.json);
    if (status["message"]) what += ": " + status["message"].scalar();
    for (const Json cause : status["details"]["causes"].items())
      what += ' ' + cause["message"].scalar();
  }
  return {write.stamp.time,         write.name, write.uid, std::move(what),
          {write.file, write.line}, write.user};
}

// Of the clues that say the same, the first is kept. Clues of the same time keep their order.
std::vector<Clue> in_order_without_repeats(std::deque<Clue> clues) {
  const auto hash_of = [](const Clue* clue) {
    return NameHash()(clue->name) ^
           boost::hash_value(
               std::tuple(clue->time.time_since_epoch().count(), std::string_view(clue->what)));
  };
  const auto is_same = [](const Clue* one, const Clue* other) {
    return one->time == other->time && one->name == other->name && one->what == other->what;
  };
  boost::unordered_flat_set<const Clue*, decltype(hash_of), decltype(is_same)> seen(clues.size());
  std::vector<std::pair<Time, Clue*>> order;
  for (Clue& clue : clues) {
    if (seen.insert(&clue).second) order.emplace_back(clue.time, &clue);
  }
  std::ranges::stable_sort(order, {}, &std::pair<Time, Clue*>::first);
  std::vector<Clue> sorted;
  sorted.reserve(order.size());
  for (const auto& [time, clue] : order) sorted.push_back(std::move(*clue));
  return sorted;
}

}  // namespace

std::vector<Clue> find_clues(const journal::Journal& journal, const Selection& selection,
                             std::optional<Time> since, std::optional<Time> until) {
  return find_clues_about(journal, std::bind_front(&Selection::includes, &selection), since, until);
}

std::vector<Clue> find_clues_about(const journal::Journal& journal,
                                   const std::function<bool(const Name&)>& is_wanted,
                                   std::optional<Time> since, std::optional<Time> until) {
  std::deque<Clue> clues;
  capture::JsonParser parser;
  BareRequests requests;
  const auto add_clues = [&](Sequence /*sequence*/, std::string_view bytes) {
    const auto observation = decode<capture::Observation>(bytes);
    const std::optional<Time> requested = observation.stamp.known();
    if (is_wanted(observation.name) && requests.add(observation) && requested &&
        requested >= since && requested <= until)
      clues.push_back(clue_of_request(observation, parser));
    const bool is_event = observation.form == capture::Form::event;
    if (!is_event && (observation.source != capture::CaptureType::dump ||
                      observation.form != capture::Form::object))
      return;
    const Json body = parser.parse(observation.json);
    const auto involved =
        is_event ? capture::involved_object(body) : std::pair(observation.name, observation.uid);
    if (!is_wanted(involved.first)) return;
    (is_event ? emit_event_clues : emit_object_clues)(
        body, [&](std::optional<Time> time, std::string what) {
          if (!time || time < since || time > until) return;
          clues.push_back({*time,
                           involved.first,
                           involved.second,
                           std::move(what),
                           {observation.file, observation.line}});
        });
  };
  read_observations_of(journal, Sequence::none, Sequence::last, is_wanted, true, add_clues);
  return in_order_without_repeats(std::move(clues));
}

}  // namespace recount::incident
