// `recount preview` and `recount checkpoint`. The work is done by the functions in
// <recount/upkeep.hpp>; this file prints their results.

#include <fmt/format.h>

#include <recount/upkeep.hpp>

#include "engine/cli/commands/options.hpp"
#include "engine/cli/render/json_output.hpp"
#include "engine/cli/render/table.hpp"
#include "engine/cli/render/text.hpp"

namespace recount::cli {
namespace {

// The host's rules keep their profiles and rebuilds, since its engine would open with those.
Rules rules_to_deploy(const Request& request) {
  Rules rules = request.host_rules;
  const Rules all = default_rules(request);
  for (const Definition* machine : all.machines()) rules.add(*machine);
  for (const std::string& profile : request.profiles) rules.choose(profile);
  return rules;
}

JsonValue json_of_text(const std::string& text) {
  return text.empty() ? JsonValue() : JsonValue(text);
}

JsonValue json_of_changes(const std::vector<DeployReport::Change>& changes) {
  JsonValue list = JsonValue::array();
  for (const DeployReport::Change& change : changes) {
    JsonValue examples = JsonValue::array();
    for (const Name& name : change.examples) {
      JsonValue example = JsonValue::object();
      add_identity(example, name, "");
      examples.push_back(std::move(example));
    }
    list.push_back({{"machine", change.kind},
                    {"field", change.field},
                    {"from", json_of_text(change.from)},
                    {"to", json_of_text(change.to)},
                    {"significant", change.is_significant},
                    {"resources", change.resources},
                    {"examples", examples}});
  }
  return list;
}

JsonValue json_of_report(const DeployReport& report) {
  JsonValue machines = JsonValue::array();
  for (const DeployReport::Kind& kind : report.kinds) {
    machines.push_back({{"name", kind.name},
                        {"oldRevision", kind.old_revision},
                        {"revision", kind.revision},
                        {"method", name_of(kind.method)},
                        {"rebuiltFrom", number(kind.rebuilt_from)},
                        {"droppedFields", kind.dropped_fields}});
  }
  JsonValue events = JsonValue::array();
  for (const DeployReport::RefusedEvent& event : report.refused_events) {
    JsonValue entry{{"sequence", number(event.sequence)}};
    add_identity(entry, event.name, "");
    entry["event"] = event.event;
    entry["why"] = event.why;
    events.push_back(std::move(entry));
  }
  return {{"keepsState", report.keeps_state()},
          {"refusal", json_of_text(report.refusal)},
          {"machines", machines},
          {"changedResources", report.changed_resources},
          {"changes", json_of_changes(report.changes)},
          {"refusedEventCount", report.refused_event_count},
          {"refusedEvents", events},
          {"remarks", report.remarks}};
}

std::string describe_method(const DeployReport::Kind& kind) {
  if (kind.method == DeployReport::Method::carried) return "carried forward";
  return fmt::format("rebuilt from {}{}",
                     kind.rebuilt_from == Sequence::none
                         ? "its events"
                         : fmt::format("the base at @{}", number(kind.rebuilt_from)),
                     kind.method == DeployReport::Method::checked ? ", and checked" : "");
}

void print_changed_machines(const Console& console, const DeployReport& report) {
  if (report.kinds.empty()) return;
  Table table(console, {"MACHINE", "REVISION", "STATE", "DROPPED FIELDS"});
  for (const DeployReport::Kind& kind : report.kinds) {
    table.add({kind.name, fmt::format("{} -> {}", kind.old_revision, kind.revision),
               describe_method(kind), fmt::format("{}", fmt::join(kind.dropped_fields, ", "))});
  }
  console.out << '\n';
  table.flush();
}

void print_changed_fields(const Console& console, const DeployReport& report) {
  if (report.changes.empty()) return;
  Table table(console, {"MACHINE", "FIELD", "FROM", "TO", "RESOURCES", "EXAMPLES"});
  for (const DeployReport::Change& change : report.changes) {
    std::vector<std::string> examples;
    examples.reserve(change.examples.size());
    for (const Name& name : change.examples) examples.push_back(to_string(name));
    table.add({change.kind, change.field, change.from.empty() ? "-" : change.from,
               change.to.empty() ? "-" : change.to, format_number(change.resources),
               fmt::format("{}", fmt::join(examples, ", "))});
  }
  console.out << '\n';
  table.flush();
}

void print_refused_events(const Console& console, const DeployReport& report) {
  if (report.refused_events.empty()) return;
  console.out << fmt::format("\nThis build would stop applying {}:\n",
                             format_count(report.refused_event_count, "acknowledged event"));
  Table table(console, {"RECORD", "RESOURCE", "EVENT", "WHY"});
  for (const auto& event : report.refused_events) {
    table.add({fmt::format("@{}", number(event.sequence)), to_string(event.name), event.event,
               event.why});
  }
  table.flush();
}

void print_preview(const Console& console, const DeployReport& report) {
  if (!report.refusal.empty()) {
    console.out << apply_style(console, "This build would refuse the journal.", Style::bad) << '\n'
                << escape_for_terminal(report.refusal) << '\n';
    return;
  }
  const std::string resources = format_count(report.changed_resources, "resource");
  std::string headline = "This build would open the journal, and change no resource.";
  if (!report.keeps_state()) {
    headline = fmt::format("This build would open the journal, and change {}.", resources);
  } else if (report.changed_resources > 0) {
    headline = fmt::format(
        "This build would open the journal, and change no state. It would add to or reword the "
        "status of {}.",
        resources);
  }
  console.out << apply_style(console, headline, report.keeps_state() ? Style::good : Style::bad)
              << '\n';
  for (const std::string& remark : report.remarks)
    console.out << escape_for_terminal(remark) << '\n';
  print_changed_machines(console, report);
  print_changed_fields(console, report);
  print_refused_events(console, report);
}

}  // namespace

Exit run_preview(const Request& request) {
  const Rules rules = rules_to_deploy(request);
  const DeployReport report =
      request.shared ? preview(*request.shared, rules) : preview(request.folder, rules);
  request.is_json() ? print_json(request.console, json_of_report(report))
                    : print_preview(request.console, report);
  return report.keeps_state() ? Exit::answered : Exit::found_fault;
}

Exit run_checkpoint(const Request& request) {
  const Sequence head = checkpoint(request.folder, default_rules(request));
  if (request.is_json()) {
    print_json(request.console, {{"sequence", number(head)}});
  } else {
    request.console.out << fmt::format("{} has a snapshot at its last record, @{}.\n",
                                       escape_for_terminal(request.folder), number(head));
  }
  return Exit::answered;
}

}  // namespace recount::cli
