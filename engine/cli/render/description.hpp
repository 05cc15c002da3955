#pragma once

#include <string>
#include <vector>

#include <recount/rules.hpp>

namespace recount::cli {

// A machine in words, from its table.
struct MachineDescription {
  struct Row {
    std::vector<std::string> from;
    std::string event;
    std::string to;  // empty if it stays
    std::string action;
    std::string guard;
  };
  struct Region {
    std::vector<std::string> states;  // the initial one first
    std::vector<Row> rows;            // in the order in which they are tried

    // Its target need not be among its sources.
    [[nodiscard]] bool applies_to_any_state(const Row& row) const;
  };
  struct Event {
    std::string name;
    std::string category;  // event, spec, child or timer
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
