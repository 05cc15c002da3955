#pragma once

// The status of a resource: its states, health, conditions and counts. A machine writes it through
// a Report, and a host reads it from a handle or a view.

#include <array>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <recount/fields.hpp>
#include <recount/time.hpp>

namespace recount {

struct Definition;

namespace detail {

// The names for which a Status may be asked. It is not part of the status' value.
struct KnownNames {
  using States = std::set<std::string, std::less<>>;

  const Definition* machine = nullptr;  // null if any name may be asked for
  // Set in a status from the past. It has every state that the journal has held.
  std::shared_ptr<const States> earlier_states;

  // These two throw UsageError for a name that is not known.
  void check_state(std::string_view state) const;
  void check_condition(std::string_view type) const;

  bool operator==(const KnownNames& /*other*/) const { return true; }
};

}  // namespace detail

// The version of a resource's spec. It starts at 1, and each event that changes the spec raises it.
using Generation = std::int64_t;

// The status of a condition. It prints as in Kubernetes: Unknown, True or False.
enum class Truth : std::uint8_t { unknown, yes, no };
constexpr auto names(Truth /*unused*/) { return std::array{"Unknown", "True", "False"}; }
// Converts a bool to `yes` or `no`.
constexpr Truth truth(bool holds) { return holds ? Truth::yes : Truth::no; }

// A one-word summary of a resource, with the meanings that Kubernetes' kstatus library gives them.
enum class Health : std::uint8_t { unknown, current, in_progress, failed, terminating };
constexpr auto names(Health /*unused*/) {
  return std::array{"Unknown", "Current", "InProgress", "Failed", "Terminating"};
}

// A condition, as in Kubernetes.
struct Condition {
  std::string type;  // such as "Ready"
  Truth status = Truth::unknown;
  std::string reason;                             // one CamelCase word, for programs
  std::string message;                            // for people
  std::optional<Generation> observed_generation;  // the generation that it describes
  std::optional<Time> last_transition;            // empty if it is unknown

  RECOUNT_FIELDS(type, status, reason, message, observed_generation, last_transition)
  bool operator==(const Condition&) const = default;
};

// A named number, such as "readyReplicas".
struct Count {
  std::string name;
  std::int64_t value = 0;

  RECOUNT_FIELDS(name, value)
  bool operator==(const Count&) const = default;
};

// Returns the first condition of that type, or null. An absent condition is not the same as False.
[[nodiscard]] const Condition* find_condition(const std::vector<Condition>& conditions,
                                              std::string_view type);

// A resource's status at one moment. It is a plain value, and does not change with the resource.
//
// A status from an engine checks the names that it is asked for. It throws UsageError for a state
// that the machine lacks, and for an unlisted condition if the machine has `lists_every_condition`.
// A status from the past also accepts the states of earlier revisions, and any condition.
struct Status {
  std::vector<std::string> states;  // one for each region
  Health health = Health::unknown;
  std::string reason;   // the reason for `health`
  std::string message;  // the message for `health`
  // The resource's generation. In a status that a controller reported, it is the generation that
  // the controller had observed.
  std::optional<Generation> generation;
  std::optional<std::int64_t> desired;  // how many replicas the spec asks for
  std::vector<Condition> conditions;
  std::vector<Count> counts;
  // What a reader should know before trusting the rest of the status, in sorted order.
  std::vector<std::string> notes;
  detail::KnownNames known_names;  // Not public.

  // Returns null if the condition is absent. The pointer points into `conditions`.
  [[nodiscard]] const Condition* condition(std::string_view type) const;
  // Whether any region is in that state.
  [[nodiscard]] bool is_in(std::string_view state) const;
  // Whether the condition is present and True, at whatever generation.
  [[nodiscard]] bool is_true(std::string_view type) const;
  // Whether the condition is present and describes the current generation. A condition without an
  // observedGeneration is up to date unless another condition describes a different generation.
  [[nodiscard]] bool is_up_to_date(std::string_view type) const;
  // Returns nothing if the count is unknown, which is not the same as 0.
  [[nodiscard]] std::optional<std::int64_t> count(std::string_view name) const;

  // These three are what RECOUNT_FIELDS defines, but that macro would insist on `known_names`.
  void serialize(auto& archive) { visit_listed_fields(std::ref(archive)); }
  void visit_listed_fields(const auto& visit) {
    visit(states, health, reason, message, generation, desired, conditions, counts, notes);
  }
  static constexpr std::string_view field_names =
      "states, health, reason, message, generation, desired, conditions, counts, notes";

  bool operator==(const Status&) const = default;
};

// Prints the status on one line, for a log or a failed test.
std::ostream& operator<<(std::ostream& out, const Status& status);

}  // namespace recount
