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

std::string listed(const std::vector<std::string>& words) {
  return fmt::format("{}", fmt::join(words, ", "));
}

const Definition& machine_for(const Request& request, const Rules& rules) {
  if (const Definition* exact = rules.find(request.target)) return *exact;
  const incident::Selection selection = selection_for(request);
  std::vector<const Definition*> matches;
  std::vector<std::string> all;
  for (const Definition* machine : rules.machines()) {
    all.emplace_back(machine->name);
    if (selection.includes(make_name(machine->name, "", ""))) matches.push_back(machine);
  }
  // One machine may serve kinds of other names.
  const capture::AdapterRegistry readings = kinds::built_in_adapters();
  for (const capture::KindAdapter& reading : readings.named_adapters()) {
    const Name name{std::string(reading.group), std::string(reading.kind)};
    if (matches.empty() && selection.includes(name)) return *reading.machine;
  }
  if (matches.size() == 1) return *matches.front();
  throw UsageError(fmt::format("{} machine is named \"{}\"; the machines are: {}",
                               matches.empty() ? "no" : "more than one", request.target,
                               listed(all)));
}

void print_table(const Console& console, const std::vector<std::string>& headings,
                 const std::vector<std::vector<Cell>>& rows) {
  if (rows.empty()) return;
  console.out << '\n';
  Table table(console, headings);
  for (const std::vector<Cell>& row : rows) table.add(row);
  table.flush();
}

void print_text(const Console& console, const Definition& machine, const Description& described) {
  console.out << styled(console, described.name, Style::heading) << ", revision "
              << machine.revision << '\n';
  for (const Description::Region& region : described.regions) {
    console.out << "\nStates, the initial one first: " << printable(listed(region.states)) << '\n';
    std::vector<std::vector<Cell>> rows;
    for (const Description::Row& row : region.rows) {
      const bool from_all = row.from.size() == region.states.size();
      rows.push_back({region.is_from_any(row) ? from_all ? "any" : "any other" : listed(row.from),
                      row.event, row.guard, row.to.empty() ? "(stays)" : row.to, row.action});
    }
    print_table(console, {"FROM", "EVENT", "GUARD", "TO", "ACTION"}, rows);
  }
  std::vector<std::vector<Cell>> events;
  events.reserve(described.events.size());
  for (const auto& [name, sort, fields] : described.events)
    events.push_back({name, sort, listed(fields)});
  print_table(console, {"EVENT", "SORT", "FIELDS"}, events);
  std::vector<std::vector<Cell>> conditions;
  conditions.reserve(described.conditions.size());
  for (const auto& [type, about] : described.conditions) conditions.push_back({type, about});
  print_table(console, {"CONDITION", "MEANING"}, conditions);
  std::vector<std::vector<Cell>> profiles;
  for (const Profile& profile : machine.profiles) {
    profiles.push_back({std::string(profile.name),
                        std::string(profile.about) + (profile.is_default ? " (the default)" : "")});
  }
  print_table(console, {"PROFILE", "MEANING"}, profiles);
}

JsonValue json_of_machine(const Definition& machine, const Description& described) {
  JsonValue json{{"kind", described.name},           {"revision", machine.revision},
                 {"regions", JsonValue::array()},    {"events", JsonValue::array()},
                 {"conditions", JsonValue::array()}, {"profiles", JsonValue::array()}};
  for (const Description::Region& region : described.regions) {
    JsonValue rows = JsonValue::array();
    for (const auto& [from, event, to, action, guard] : region.rows)
      rows.push_back(
          {{"from", from}, {"event", event}, {"guard", guard}, {"to", to}, {"action", action}});
    json["regions"].push_back({{"states", region.states}, {"rows", std::move(rows)}});
  }
  for (const auto& [name, sort, fields] : described.events)
    json["events"].push_back({{"name", name}, {"sort", sort}, {"fields", fields}});
  for (const auto& [type, about] : described.conditions)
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
  if (request.output != Output::table) throw UsageError("name the kind to draw: " + listed(names));
  for (const std::string& name : names) request.console.out << printable(name) << '\n';
}

}  // namespace

Exit run_describe(const Request& request) {
  const Rules rules = rules_for(request);
  if (request.target.empty()) {
    list_machines(request, rules);
    return Exit::answered;
  }
  const Definition& machine = machine_for(request, rules);
  const Description described(machine);
  switch (request.output) {
    case Output::table: print_text(request.console, machine, described); break;
    case Output::json: print_json(request.console, json_of_machine(machine, described)); break;
    case Output::mermaid: print_mermaid(request.console.out, described); break;
    case Output::dot: print_dot(request.console.out, described); break;
  }
  return Exit::answered;
}

}  // namespace recount::cli
