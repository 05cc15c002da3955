#pragma once

// Reads a snapshot's resources, and leaves some of them out, without loading the state. That needs
// no machine, and is many times faster.

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "engine/core/model/record.hpp"
#include "engine/core/state/idempotency_keys.hpp"

namespace recount::core {

// The views are valid only during the visit.
struct StoredIdentity {
  Incarnation incarnation{};
  std::string_view group;
  std::string_view kind;
  std::string_view space;
  std::string_view name;
  std::span<const Link> links;

  [[nodiscard]] bool has_name(const Name& other) const {
    return name == other.name && space == other.space && kind == other.kind && group == other.group;
  }
  [[nodiscard]] Name whole_name() const {
    return {std::string(group), std::string(kind), std::string(space), std::string(name)};
  }
};

// Both functions throw DamageError.

void for_each_stored_resource(std::string_view snapshot,
                              const std::function<void(const StoredIdentity&)>& visit);

struct SnapshotFilter {
  std::function<bool(Incarnation)> keeps_resource;
  std::function<bool(const IdempotencyRecord&)> keeps_key;
  bool makes_permanent = false;  // if the snapshot is a temporary one
};
// Returns the snapshot of a state that never had the other resources and keys. A resource keeps its
// links to the parents that are left out, but is no longer their child.
[[nodiscard]] std::string filter_snapshot(std::string_view snapshot, const SnapshotFilter& filter);

}  // namespace recount::core
