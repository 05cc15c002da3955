#include "engine/cli/render/description.hpp"

#include <algorithm>
#include <tuple>

#include <recount/error.hpp>

#include "engine/core/replay/history_reader.hpp"

namespace recount::cli {
namespace {

// Removes namespaces and enclosing types from a C++ name. For example,
// "recount::{anonymous}::give<recount::Reason::paused>" becomes "give<paused>".
std::string strip_qualifiers(std::string_view qualified_name) {
  std::string plain;
  for (std::size_t at = 0; at < qualified_name.size(); ++at) {
    if (!qualified_name.substr(at).starts_with("::")) {
      if (qualified_name[at] != '&') plain += qualified_name[at];
      continue;
    }
    for (int depth = 0; plain.ends_with('>') || depth > 0; plain.pop_back())
      depth += int{plain.back() == '>'} - int{plain.back() == '<'};
    if (plain.ends_with(')')) plain.erase(plain.rfind('('));
    if (plain.ends_with('}')) plain.erase(plain.rfind('{'));
    plain.erase(plain.find_last_of("<, {") + 1);
    ++at;
  }
  // A function template that several kinds share has the kind's data type as its argument. That
  // argument tells the reader nothing, so drop it.
  return plain.substr(0, std::min(plain.find("<Data>"), plain.find("<Observed>")));
}

// An update from a child is labelled with the child's machine. Show it as "Child<Kind>".
std::string event_name(const Definition& machine, std::string_view label) {
  const bool is_child = std::ranges::any_of(machine.events, [&](const detail::EventType& event) {
    return event.child != nullptr && event.child->name == label;
  });
  return is_child ? "Child<" + make_name(label, "", "").kind + '>' : std::string(label);
}

std::vector<std::string> fields_of(const detail::EventType& event) {
  std::vector<std::string> fields;
  for (const detail::SchemaNode& part : event.schema(event.tag.version)) {
    if (part.depth == 1 && !part.name.empty()) fields.push_back(part.name);
  }
  return fields;
}

// Returns the conditions of a newly created resource. This finds the conditions that a machine sets
// without declaring them.
std::vector<Condition> initial_conditions(const Definition& machine) try {
  return core::HistoryReader::initial_status(machine).conditions;
} catch (const MachineError&) {
  return {};
}

}  // namespace

bool MachineDescription::Region::applies_to_any_state(const Row& row) const {
  return states.size() > 1 && std::ranges::all_of(states, [&](const std::string& state) {
           return (state == row.to && states.size() > 2) || std::ranges::count(row.from, state) > 0;
         });
}

MachineDescription::MachineDescription(const Definition& machine)
    : name(machine.name), regions(machine.regions) {
  for (const detail::StateType& state : machine.states)
    regions[state.region].states.emplace_back(state.name);

  for (const detail::RowType& table_row : machine.rows) {
    std::vector<Row>& rows =
        regions[std::ranges::find(machine.states, table_row.from, &detail::StateType::name)->region]
            .rows;
    const Row row{.event = event_name(machine, table_row.event),
                  .to = std::string(table_row.to),
                  .action = strip_qualifiers(table_row.action),
                  .guard = strip_qualifiers(table_row.guard)};
    const auto merge_key = [](const Row& candidate) {
      return std::tie(candidate.event, candidate.to, candidate.action, candidate.guard);
    };
    if (rows.empty() || merge_key(rows.back()) != merge_key(row)) rows.push_back(row);
    rows.back().from.emplace_back(table_row.from);
  }

  for (const detail::EventType& event : machine.events) {
    if (event.child != nullptr) {
      events.push_back({event_name(machine, event.child->name), "child"});
    } else {
      events.push_back(
          {std::string(event.tag.name), event.changes_spec ? "spec" : "event", fields_of(event)});
    }
  }
  for (const std::string_view timer : machine.timers)
    events.push_back({std::string(timer), "timer"});

  for (const auto& [type, about] : machine.conditions)
    conditions.push_back({std::string(type), std::string(about)});
  for (const recount::Condition& found : initial_conditions(machine)) {
    if (std::ranges::count(conditions, found.type, &Condition::type) == 0)
      conditions.push_back({found.type});
  }
}

}  // namespace recount::cli
