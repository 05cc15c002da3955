#pragma once

#include <vector>

#include "engine/core/model/transition.hpp"

namespace recount::core {

// A whole status that no machine stands behind: one that was reported, or one that is built up from
// recorded transitions.
struct PackedStatus {
  std::vector<StringId> states;  // by region
  StatusHeader header;
  std::vector<StatusEntry> entries;

  // It has no states, and so no health.
  [[nodiscard]] static PackedStatus from_reported(const Status& reported, StringPool& strings);
  [[nodiscard]] PackedStatus copy_to_pool(const StringPool& from, StringPool& to) const;
  // With its conditions in order of type.
  [[nodiscard]] Status status(const StringPool& strings) const;

  [[nodiscard]] std::int64_t get(StatusField field) const;
  void set(StatusField field, std::int64_t value);
};

// Appends what turns `before` into `after`.
void diff(const PackedStatus& before, const PackedStatus& after, const Subject& subject,
          std::vector<Transition>& transitions);

}  // namespace recount::core
