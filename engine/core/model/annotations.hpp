#pragma once

// The optional fields of a record. Most records have none. See docs/journal-format.md.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/model/record.hpp"

namespace recount::core {

// Who makes a change. It does not own the texts.
struct Attribution {
  std::string_view actor;
  std::string_view trace;

  // Takes each empty field from `outer`.
  [[nodiscard]] Attribution within(const Attribution& outer) const {
    return {actor.empty() ? outer.actor : actor, trace.empty() ? outer.trace : trace};
  }
};

// A resource that a record has changed, although the record is not addressed to that resource and
// has no transition of it.
struct SilentChange {
  Incarnation resource{};
  std::optional<CatalogId> timer;  // absent if a child caused the change

  void serialize(auto& archive) { archive(resource, timer); }
};

struct Annotations {
  // These two change what the fold does.

  // No engine was running from the previous record until this time.
  std::optional<Time> down_until;
  // A timer that threw during the record has made its resource Failed. Release 1.0 only left a
  // note.
  bool fails_timers = false;

  // These are only for readers.

  Attribution by;
  std::vector<SilentChange> silent_changes;
  std::optional<std::vector<Link>> earlier_links;  // for a link record, the links that it replaced

  [[nodiscard]] bool empty() const {
    return !down_until && !fails_timers && by.actor.empty() && by.trace.empty() &&
           silent_changes.empty() && !earlier_links;
  }
  // Empty annotations are encoded as no bytes.
  [[nodiscard]] std::string encode() const;
  // The attribution points into `bytes`. Throws DamageError.
  [[nodiscard]] static Annotations decode(std::string_view bytes);
  // A faster `decode(bytes).down_until`.
  [[nodiscard]] static std::optional<Time> decode_down_until(std::string_view bytes);
};

}  // namespace recount::core
