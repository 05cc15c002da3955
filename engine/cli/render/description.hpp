#pragma once

// Converts a machine's compiled definition into plain strings, for `recount describe` and the
// report page.

#include <string>
#include <vector>

#include <recount/rules.hpp>

namespace recount::cli {

// A machine's states, rows, events and conditions, by name. Adjacent rows that differ only in their
// source state are merged into one row.
struct MachineDescription {
  struct Row {
    std::vector<std::string> from;
    std::string event;
    std::string to;  // empty if the row does not change the state
    std::string action;
    std::string guard;
  };
  struct Region {
    std::vector<std::string> states;  // the initial state comes first
    std::vector<Row> rows;            // in the order in which they are tried

    // Whether the row applies in every state of the region. In a region of more than two states,
    // the row's own target may be missing from its sources.
    [[nodiscard]] bool applies_to_any_state(const Row& row) const;
  };
  struct Event {
    std::string name;
    std::string category;  // "event", "spec", "child" or "timer"
    std::vector<std::string> fields;
  };
  struct Condition {
    std::string type;
    std::string about;
  };

  explicit MachineDescription(const Definition& machine);

  std::string name;
  std::vector<Region> regions;
  std::vector<Event> events;
  std::vector<Condition> conditions;
};

}  // namespace recount::cli
