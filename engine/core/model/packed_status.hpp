#pragma once

// A whole status as a value, with its strings interned.

#include <vector>

#include "engine/core/model/transition.hpp"

namespace recount::core {

// A status whose strings are ids in a StringPool. It holds a status that has no Instance: one that
// a controller reported, or one that is rebuilt from recorded transitions. It also serves as a copy
// of an instance's status. The caller must keep track of which pool the ids belong to.
struct PackedStatus {
  std::vector<StringId> states;  // indexed by region
  StatusHeader header;
  std::vector<StatusEntry> entries;

  // Packs a status that a controller reported. Such a status has no states and no health.
  [[nodiscard]] static PackedStatus from_reported(const Status& reported, StringPool& strings);
  // Returns a copy whose ids belong to the pool `to`.
  [[nodiscard]] PackedStatus copy_to_pool(const StringPool& from, StringPool& to) const;
  // Unpacks the status, and sorts its conditions by type.
  [[nodiscard]] Status status(const StringPool& strings) const;

  // Returns the value of a field, or `absent`.
  [[nodiscard]] std::int64_t get(StatusField field) const;
  // Applies one transition. Setting a count, a note or a condition's status to `absent` removes it.
  void set(StatusField field, std::int64_t value);
};

// Appends the transitions that turn `before` into `after`. Both must use the same StringPool.
void diff(const PackedStatus& before, const PackedStatus& after, const Subject& subject,
          std::vector<Transition>& transitions);

}  // namespace recount::core
