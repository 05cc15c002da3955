#pragma once

// The conditions of a Crossplane resource, with Crossplane's rule for updating them.

#include <string_view>
#include <vector>

#include <recount/kind.hpp>

namespace recount::crossplane::detail {

// Holds at most one condition of each type. Once a type is set, it is never removed.
class ConditionSet {
 public:
  [[nodiscard]] const std::vector<Condition>& all() const { return all_; }
  [[nodiscard]] const Condition* find(std::string_view type) const {
    return find_condition(all_, type);
  }
  [[nodiscard]] bool is_true(std::string_view type) const;

  // Replaces the stored condition of the same type if the status, the reason or the message
  // differs, or if both conditions have an observed generation and those differ. Otherwise the
  // stored condition stays unchanged.
  void set(Condition condition);

  RECOUNT_FIELDS(all_)
  bool operator==(const ConditionSet&) const = default;

 private:
  std::vector<Condition> all_;  // sorted by type
};

}  // namespace recount::crossplane::detail
