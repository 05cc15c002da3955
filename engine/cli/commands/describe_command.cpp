// `recount describe` prints or draws a machine's transition table.

#include <algorithm>

#include <fmt/format.h>

#include <recount/error.hpp>

#include "engine/cli/commands/options.hpp"
#include "engine/cli/render/diagram.hpp"
#include "engine/cli/render/json_output.hpp"
#include "engine/cli/render/table.hpp"
#include "engine/cli/render/text.hpp"
#include "engine/kinds/built_in.hpp"

namespace recount::cli {
namespace {

std::string join_with_commas(const std::vector<std::string>& words) {
  return fmt::format("{}", fmt::join(words, ", "));
}

const Definition& find_machine(const Request& request, const Rules& rules) {
  if (const Definition* exact = rules.find(request.target)) return *exact;
  const incident::Selection selection = selection_for(request);
  std::vector<const Definition*> matches;
  std::vector<std::string> all;
  for (const Definition* machine : rules.machines()) {
    all.emplace_back(machine->name);
    if (selection.includes(make_name(machine->name, "", ""))) matches.push_back(machine);
  }
  // A kind's name can differ from the name of its machine, so also try the kinds that the adapters
  // declare.
  const capture::AdapterRegistry adapters = kinds::built_in_adapters();
  for (const capture::KindAdapter& adapter : adapters.named_adapters()) {
    const Name name{std::string(adapter.group), std::string(adapter.kind)};
    if (matches.empty() && selection.includes(name)) return *adapter.machine;
  }
  if (matches.size() == 1) return *matches.front();
  throw UsageError(fmt::format("{} machine is named \"{}\"; the machines are: {}",
                               matches.empty() ? "no" : "more than one", request.target,
                               join_with_commas(all)));
}

void print_table(const Console& console, const std::vector<std::string>& headings,
                 const std::vector<std::vector<Cell>>& rows) {
  if (rows.empty()) return;
  console.out << '\n';
  Table table(console, headings);
  for (const std::vector<Cell>& row : rows) table.add(row);
  table.flush();
}

void print_text(const Console& console, const Definition& machine,
                const MachineDescription& description) {
  console.out << apply_style(console, description.name, Style::heading) << ", revision "
              << machine.revision << '\n';
  for (const MachineDescription::Region& region : description.regions) {
    console.out << "\nStates, the initial one first: "
                << escape_for_terminal(join_with_commas(region.states)) << '\n';
    std::vector<std::vector<Cell>> rows;
    for (const MachineDescription::Row& row : region.rows) {
      const bool from_all = row.from.size() == region.states.size();
      rows.push_back({region.applies_to_any_state(row) ? from_all ? "any" : "any other"
                                                       : join_with_commas(row.from),
                      row.event, row.guard, row.to.empty() ? "(stays)" : row.to, row.action});
    }
    print_table(console, {"FROM", "EVENT", "GUARD", "TO", "ACTION"}, rows);
  }
  std::vector<std::vector<Cell>> events;
  events.reserve(description.events.size());
  for (const auto& [name, category, fields] : description.events)
    events.push_back({name, category, join_with_commas(fields)});
  print_table(console, {"EVENT", "SORT", "FIELDS"}, events);
  std::vector<std::vector<Cell>> conditions;
  conditions.reserve(description.conditions.size());
  for (const auto& [type, about] : description.conditions) conditions.push_back({type, about});
  print_table(console, {"CONDITION", "MEANING"}, conditions);
  std::vector<std::vector<Cell>> profiles;
  for (const Profile& profile : machine.profiles) {
    profiles.push_back({std::string(profile.name),
                        std::string(profile.about) + (profile.is_default ? " (the default)" : "")});
  }
  print_table(console, {"PROFILE", "MEANING"}, profiles);
}

JsonValue json_of_machine(const Definition& machine, const MachineDescription& description) {
  JsonValue json{{"kind", description.name},         {"revision", machine.revision},
                 {"regions", JsonValue::array()},    {"events", JsonValue::array()},
                 {"conditions", JsonValue::array()}, {"profiles", JsonValue::array()}};
  for (const MachineDescription::Region& region : description.regions) {
    JsonValue rows = JsonValue::array();
    for (const auto& [from, event, to, action, guard] : region.rows)
      rows.push_back(
          {{"from", from}, {"event", event}, {"guard", guard}, {"to", to}, {"action", action}});
    json["regions"].push_back({{"states", region.states}, {"rows", std::move(rows)}});
  }
  for (const auto& [name, category, fields] : description.events)
    json["events"].push_back({{"name", name}, {"sort", category}, {"fields", fields}});
  for (const auto& [type, about] : description.conditions)
    json["conditions"].push_back({{"type", type}, {"about", about}});
  for (const Profile& profile : machine.profiles)
    json["profiles"].push_back(
        {{"name", profile.name}, {"about", profile.about}, {"default", profile.is_default}});
  return json;
}

void list_machines(const Request& request, const Rules& rules) {
  std::vector<std::string> names;
  for (const Definition* machine : rules.machines()) names.emplace_back(machine->name);
  if (request.output == Output::json) return print_json(request.console, {{"kinds", names}});
  if (request.output != Output::table)
    throw UsageError("a diagram needs a kind; choose one of: " + join_with_commas(names));
  for (const std::string& name : names) request.console.out << escape_for_terminal(name) << '\n';
}

}  // namespace

Exit run_describe(const Request& request) {
  const Rules rules = rules_for(request);
  if (request.target.empty()) {
    list_machines(request, rules);
    return Exit::answered;
  }
  const Definition& machine = find_machine(request, rules);
  const MachineDescription description(machine);
  switch (request.output) {
    case Output::table: print_text(request.console, machine, description); break;
    case Output::json: print_json(request.console, json_of_machine(machine, description)); break;
    case Output::mermaid: print_mermaid(request.console.out, description); break;
    case Output::dot: print_dot(request.console.out, description); break;
  }
  return Exit::answered;
}

}  // namespace recount::cli
