#include "engine/incident/timeline/clues.hpp"

#include <algorithm>
#include <functional>
#include <tuple>

#include <fmt/core.h>

#include <recount/detail/codec.hpp>

#include "engine/capture/kube/newest_time.hpp"
#include "engine/capture/kube/object.hpp"

namespace recount::incident {
namespace {

using capture::Json;
using Teller = std::function<void(std::optional<Time> time, std::string what)>;

void tell_of_status(Json object, const Teller& tell) {
  for (const auto& [type, entry] : capture::condition_entries(object)) {
    tell(entry["lastTransitionTime"].time(),
         fmt::format("{} turned {}", type, name_of(capture::read_condition(type, entry).status)));
    if (entry["lastUpdateTime"].time() > entry["lastTransitionTime"].time())
      tell(entry["lastUpdateTime"].time(), type + " was last updated");
  }
  for (const Json entry : object["status"]["history"].items()) {
    const std::string version = entry["version"].scalar();
    tell(entry["startedTime"].time(), "began to apply " + version);
    tell(entry["completionTime"].time(),
         (entry["state"].text() == "Completed" ? "completed " : "gave up ") + version);
  }
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const Json container : object["status"][list].items()) {
      for (const Json end :
           {container["lastState"]["terminated"], container["state"]["terminated"]}) {
        tell(end["finishedAt"].time(),
             fmt::format("container {} exited with {} ({})", container["name"].text(),
                         end["exitCode"].scalar(), end["reason"].text()));
      }
    }
  }
}

void tell_of_object(Json object, const Teller& tell) {
  const Json metadata = object["metadata"];
  tell(metadata["creationTimestamp"].time(), "created");
  tell(capture::deletion_request_time(metadata), "its deletion was asked for");
  for (const Json entry : metadata["managedFields"].items()) {
    if (entry["fieldsV1"]["f:spec"] && entry["time"].time() > metadata["creationTimestamp"].time())
      tell(entry["time"].time(), entry["manager"].scalar() + " last wrote to it");
  }
  for (const Json taint : object["spec"]["taints"].items())
    tell(taint["timeAdded"].time(), "tainted with " + taint["key"].scalar());
  tell_of_status(object, tell);
}

void tell_of_event(Json event, const Teller& tell) {
  const std::optional<Time> last = capture::event_last_time(event);
  const std::optional<Time> first = capture::event_first_time(event);
  if (first < last) tell(first, "first of the Event " + event["reason"].scalar());
  tell(last, "Event " + words_of_event(event));
}

}  // namespace

std::vector<Clue> find_clues(const journal::Journal& journal, const Selection& selection,
                             std::optional<Time> since, std::optional<Time> until) {
  std::vector<Clue> clues;
  capture::JsonParser parser;
  journal.read_attachments(Sequence::none, [&](Sequence /*sequence*/, std::string_view bytes) {
    const auto seen = decode<capture::Observation>(bytes);
    const bool is_event = seen.form == capture::Form::event;
    if (!is_event && (seen.source != capture::Source::dump || seen.form != capture::Form::object))
      return true;
    const Json body = parser.parse(seen.json);
    const auto subject = is_event ? subject_of_event(body) : std::pair(seen.name, seen.uid);
    if (!selection.includes(subject.first)) return true;
    (is_event ? tell_of_event : tell_of_object)(
        body, [&](std::optional<Time> time, std::string what) {
          if (!time || time < since || time > until) return;
          clues.push_back(
              {*time, subject.first, subject.second, std::move(what), {seen.file, seen.line}});
        });
    return true;
  });
  std::set<std::tuple<Time, Name, std::string>> told;
  std::erase_if(clues, [&](const Clue& clue) {
    return !told.emplace(clue.time, clue.name, clue.what).second;
  });
  std::ranges::stable_sort(clues, {}, &Clue::time);
  return clues;
}

}  // namespace recount::incident
