#pragma once

#include <array>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <recount/fields.hpp>
#include <recount/time.hpp>

namespace recount {

// Counts the changes of a resource's spec, from 1.
using Generation = std::int64_t;

enum class Truth : std::uint8_t { unknown, yes, no };
constexpr auto names(Truth /*unused*/) { return std::array{"Unknown", "True", "False"}; }
constexpr Truth truth(bool holds) { return holds ? Truth::yes : Truth::no; }

// As in kstatus.
enum class Health : std::uint8_t { unknown, current, in_progress, failed, terminating };
constexpr auto names(Health /*unused*/) {
  return std::array{"Unknown", "Current", "InProgress", "Failed", "Terminating"};
}

struct Condition {
  std::string type;
  Truth status = Truth::unknown;
  std::string reason;
  std::string message;
  std::optional<Generation> observed_generation;
  std::optional<Time> last_transition;

  RECOUNT_FIELDS(type, status, reason, message, observed_generation, last_transition)
  bool operator==(const Condition&) const = default;
};

struct Count {
  std::string name;
  std::int64_t value = 0;

  RECOUNT_FIELDS(name, value)
  bool operator==(const Count&) const = default;
};

// The first condition of that type, or null: absent differs from False.
[[nodiscard]] const Condition* find_condition(const std::vector<Condition>& conditions,
                                              std::string_view type);

// What can be said of a resource at one moment.
struct Status {
  std::vector<std::string> states;  // one for each region
  Health health = Health::unknown;
  std::string reason;  // of the health
  std::string message;
  std::optional<Generation> generation;  // in a reported status, the one that it describes
  std::optional<std::int64_t> desired;   // how many replicas the spec asks for
  std::vector<Condition> conditions;
  std::vector<Count> counts;
  std::vector<std::string> notes;  // what a reader should know before trusting the rest; sorted

  [[nodiscard]] const Condition* condition(std::string_view type) const {
    return find_condition(conditions, type);
  }
  // In any of its regions.
  [[nodiscard]] bool is_in(std::string_view state) const;
  [[nodiscard]] bool is_true(std::string_view type) const;
  // Whether the condition is there and describes the present generation. One that names no
  // generation goes by the others.
  [[nodiscard]] bool is_up_to_date(std::string_view type) const;
  // Nothing if the count is unknown, which differs from 0.
  [[nodiscard]] std::optional<std::int64_t> count(std::string_view name) const;

  RECOUNT_FIELDS(states, health, reason, message, generation, desired, conditions, counts, notes)
  bool operator==(const Status&) const = default;
};

// One line, for a log or a failed test.
std::ostream& operator<<(std::ostream& out, const Status& status);

}  // namespace recount
