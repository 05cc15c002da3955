#pragma once

// What a host's journal stores about each machine, so that another build can take over its state.

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <recount/detail/instance.hpp>
#include <recount/rules.hpp>

#include "engine/core/model/schema.hpp"
#include "engine/core/model/schema_match.hpp"

namespace recount::core {

// How one machine's data is stored.
struct DataLayout {
  std::uint32_t version = 1;
  detail::Schema schema;

  [[nodiscard]] static DataLayout of(const Definition& machine) {
    return {machine.data_version, machine.data_schema(machine.data_version)};
  }
  void serialize(auto& archive) { archive(version, schema); }
};
using DataLayouts = std::map<std::string, DataLayout, std::less<>>;

struct MachineLayout {
  std::uint32_t revision = 0;
  DataLayout data;
  detail::Schema summary;  // empty if the kind has no Summary, or one that cannot be stored
  std::uint64_t regions = 0;
  std::vector<std::string> states;  // the initial states come first
  std::vector<std::pair<std::string, std::string>> renamed_states;
  std::set<std::string, std::less<>> timers;
  std::set<std::string, std::less<>> children;  // the machines that it lists as Child<>
  // The machines that it listed earlier, with the same data as now. Its data may still count them.
  std::set<std::string, std::less<>> former_children;

  // Whether the machine stores its data and its summary in the way that this layout describes.
  [[nodiscard]] bool stores_like(const Definition& machine) const;
  [[nodiscard]] bool has_summary_type_of(const Definition& machine) const;

  void save(auto& archive) const {
    archive(revision, data, earlier_names_of(data.schema), summary, regions, states, renamed_states,
            timers, children, former_children);
  }
  void load(auto& archive) {
    EarlierNames earlier_names;
    archive(revision, data, earlier_names, summary, regions, states, renamed_states, timers,
            children, former_children);
    validate_schema(data.schema);
    validate_schema(summary);
    set_earlier_names(data.schema, earlier_names);
  }
};

// The part of the rules that only a host's journal stores, and only since format 2. Every record
// that is written under HostRules is covered by checksums.
struct HostRules {
  std::map<std::string, MachineLayout, std::less<>> machines;
  // Every rebuild that a host has ever asked for, by machine and revision.
  std::set<std::pair<std::string, std::uint32_t>> rebuilds;

  // Describes `rules`, and keeps what the journal must remember from the rules before them.
  [[nodiscard]] static HostRules of(const Rules& rules, const std::optional<HostRules>& previous);

  void serialize(auto& archive) { archive(machines, rebuilds); }
};

// Returns null if there are no host rules, or if they lack the machine.
[[nodiscard]] const MachineLayout* find_layout(const std::optional<HostRules>& rules,
                                               std::string_view machine);

// Returns the machines that a machine lists as Child<>.
[[nodiscard]] std::vector<const Definition*> child_machines(const Definition& machine);

// Adds the initial state of each region that has no state in the set.
[[nodiscard]] detail::StateSet with_initial_states(detail::StateSet states,
                                                   const Definition& machine);

// What a machine makes of the name of a state that other rules stored.
struct StateMatch {
  std::optional<std::size_t> position;  // in `Definition::states`
  bool is_dropped = false;              // the state's region has been removed
};
// Matches by name, or by the `renamed_states` of either the machine or the stored layout. A rename
// that only the later of the two revisions declares comes first, since its old name may be reused.
// `stored` may be null.
[[nodiscard]] StateMatch match_state(std::string_view name, const Definition& machine,
                                     const MachineLayout* stored);

}  // namespace recount::core
