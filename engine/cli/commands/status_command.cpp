// `recount status` shows states, conditions and counts at one moment.

#include "engine/cli/commands/live_cluster.hpp"
#include "engine/cli/commands/options.hpp"
#include "engine/cli/commands/source.hpp"
#include "engine/cli/render/answer_json.hpp"
#include "engine/cli/render/hide_messages.hpp"
#include "engine/cli/render/json_writer.hpp"
#include "engine/cli/render/status_view.hpp"
#include "engine/cli/render/text.hpp"
#include "engine/kinds/built_in.hpp"

namespace recount::cli {
namespace {

void write_strings(JsonWriter& json, const std::vector<std::string>& strings) {
  json.begin_list();
  for (const std::string& text : strings) json.text(text);
  json.end_list();
}

// Writes null if there is no status.
void write_status(JsonWriter& json, const Status* status, bool is_reported) {
  if (status == nullptr) return json.value(nullptr);
  json.begin_object();
  json.key("conditions").begin_list();
  for (const Condition& condition : status->conditions) {
    json.begin_object();
    json.key("type").text(condition.type);
    json.key("status").text(name_of(condition.status));
    json.key("reason").text(condition.reason);
    json.key("message").text(condition.message);
    json.key("observedGeneration").integer(condition.observed_generation);
    json.key("lastTransitionTime").time(condition.last_transition);
    json.end_object();
  }
  json.end_list();
  JsonValue counts = JsonValue::object();
  for (const auto& [name, value] : status->counts) counts[name] = value;
  json.key("counts").value(counts);
  if (is_reported) json.key("observedGeneration").integer(status->generation);
  json.end_object();
}

void write_resource(JsonWriter& json, const incident::ResourceStatus& resource) {
  const Status& derived = resource.derived;
  json.begin_object();
  json.identity(resource.name, resource.uid);
  write_strings(json.key("state"), derived.states);
  json.key("health").text(name_of(derived.health));
  json.key("reason").text(derived.reason);
  json.key("message").text(derived.message);
  json.key("generation").integer(derived.generation);
  json.key("desired").integer(derived.desired);
  write_status(json.key("derived"), kinds::derives_status(resource.machine) ? &derived : nullptr,
               false);
  write_status(json.key("reported"), resource.reported ? &*resource.reported : nullptr, true);
  if (resource.is_unschedulable) json.key("unschedulable").value(true);
  write_strings(json.key("notes"), derived.notes);
  if (resource.detail) json.key("detail").value(json_of(*resource.detail));
  json.end_object();
}

void print_as_json(const Request& request, const incident::StatusAnswer& answer) {
  constexpr std::size_t batch_size = 64U << 10U;
  JsonWriter json(2);
  json.begin_object();
  json.key("at").time(answer.moment.time);
  json.key("sequence").value(number(answer.moment.through));
  json.key("estimated").value(answer.is_estimated);
  json.key("resources").begin_list();
  for (const incident::ResourceStatus& resource : answer.resources) {
    write_resource(json, resource);
    if (json.out.size() < batch_size) continue;
    request.console.out << json.out;
    json.out.clear();
  }
  json.end_list();
  const JsonValue rest = completed_answer(request, {{"unread", answer.unread}});
  for (const auto& [name, value] : rest.items()) json.key(name).value(value);
  json.end_object();
  request.console.out << json.out << '\n';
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
