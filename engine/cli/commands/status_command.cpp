// `recount status` shows states, conditions and counts at one moment.

#include "engine/cli/commands/live_cluster.hpp"
#include "engine/cli/commands/options.hpp"
#include "engine/cli/commands/source.hpp"
#include "engine/cli/render/answer_json.hpp"
#include "engine/cli/render/hide_messages.hpp"
#include "engine/cli/render/status_view.hpp"
#include "engine/cli/render/text.hpp"
#include "engine/kinds/built_in.hpp"

namespace recount::cli {
namespace {

JsonValue number_or_null(std::optional<std::int64_t> number) {
  return number ? JsonValue(*number) : JsonValue();
}

JsonValue json_of_status(const Status& status) {
  JsonValue json{{"conditions", JsonValue::array()}, {"counts", JsonValue::object()}};
  for (const Condition& condition : status.conditions) {
    json["conditions"].push_back(
        {{"type", condition.type},
         {"status", name_of(condition.status)},
         {"reason", condition.reason},
         {"message", condition.message},
         {"observedGeneration", number_or_null(condition.observed_generation)},
         {"lastTransitionTime", json_of(condition.last_transition)}});
  }
  for (const auto& [name, value] : status.counts) json["counts"][name] = value;
  return json;
}

JsonValue json_of_resource(const incident::ResourceStatus& resource) {
  const Status& derived = resource.derived;
  JsonValue entry;
  add_identity(entry, resource.name, resource.uid);
  entry["state"] = derived.states;
  entry["health"] = name_of(derived.health);
  entry["reason"] = derived.reason;
  entry["message"] = derived.message;
  entry["generation"] = number_or_null(derived.generation);
  entry["desired"] = number_or_null(derived.desired);
  entry["derived"] =
      kinds::derives_status(resource.machine) ? json_of_status(derived) : JsonValue();
  entry["reported"] = resource.reported ? json_of_status(*resource.reported) : JsonValue();
  if (resource.reported)
    entry["reported"]["observedGeneration"] = number_or_null(resource.reported->generation);
  if (resource.is_unschedulable) entry["unschedulable"] = true;
  entry["notes"] = derived.notes;
  if (resource.detail) entry["detail"] = json_of(*resource.detail);
  return entry;
}

void print_as_json(const Request& request, const incident::StatusAnswer& answer) {
  JsonValue resources = JsonValue::array();
  for (const incident::ResourceStatus& resource : answer.resources)
    resources.push_back(json_of_resource(resource));
  print_answer(request, {{"at", json_of(answer.moment.time)},
                         {"sequence", number(answer.moment.through)},
                         {"estimated", answer.is_estimated},
                         {"resources", std::move(resources)},
                         {"unread", answer.unread}});
}

}  // namespace

Exit run_status(const Request& request) {
  const Rules rules = rules_for(request);
  const incident::Selection selection = selection_for(request);
  const auto journal = open_source(request);
  incident::StatusAnswer answer = incident::status_at(
      *journal, rules, selection, moment_for(request, *journal, request.at), kinds::detailers());
  if (must_hide_messages(request, *journal)) hide_messages(answer);
  for (const std::string& warning : answer.warnings) request.warn(warning);
  if (request.is_json()) {
    print_as_json(request, answer);
  } else if (answer.resources.size() == 1 &&
             (selection.has_name() || answer.resources.front().detail)) {
    print_detail(request.console, answer);
  } else {
    print_overview(request.console, answer, !request.shows_all && !request.names_kind());
  }
  return Exit::answered;
}

}  // namespace recount::cli
