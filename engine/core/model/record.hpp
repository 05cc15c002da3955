#pragma once

// A record of the journal in decoded form, and the payloads of the record types that have one.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <recount/fields.hpp>
#include <recount/journal_entry.hpp>
#include <recount/name.hpp>
#include <recount/time.hpp>

#include "engine/core/model/catalog.hpp"

namespace recount::core {

// One record of the journal: the input to the fold. A Record does not own its payload.
struct Record {
  Sequence sequence{};
  Stamp stamp;
  RecordType type = RecordType::tick;
  bool continues_batch = false;  // it belongs to the same batch as the previous record
  Incarnation resource{};        // the resource that it is addressed to, if any; none for a create
  CatalogId catalog_id{};        // for a create, the machine; for an event, its name and version
  // The encoded payload, which depends on the type:
  //   create    Creation
  //   event     the event's fields
  //   link      vector<Link>: all the links that the resource has from now on
  //   reported  optional<Status>
  //   coverage  Coverage
  //   ruleset   RulesetRecord
  //   key       IdempotencyRecord
  //   note      the message of the reconciler's failure, or nothing once it has succeeded
  //   forget    vector<Incarnation>, sorted
  // The other types have no payload.
  std::string_view payload;
  std::string_view annotations;  // the encoded Annotations

  // The resource that the record is addressed to, or that it creates.
  [[nodiscard]] Incarnation target() const {
    return type == RecordType::create ? sequence : resource;
  }
};

// The uid of a link by incarnation whose parent owns the child.
inline constexpr std::string_view owner_uid = "owner";

// A child's reference to a parent, by incarnation or, if `parent` is none, by name. A link by name
// resolves to whichever resource has that name at the time.
struct Link {
  Incarnation parent{};
  Name name;
  std::string uid;  // if the link and the named resource both have a uid, they must match

  [[nodiscard]] bool is_to_owner() const { return parent != Incarnation::none && uid == owner_uid; }
  void serialize(auto& archive) { archive(parent, name, uid); }
  bool operator==(const Link&) const = default;
};

// An event that is stored inside a create record.
struct FirstEvent {
  CatalogId catalog_id{};
  std::string payload;

  void serialize(auto& archive) { archive(catalog_id, payload); }
};

// The payload of a create record.
struct Creation {
  Name name;
  std::string uid;
  Origin origin{};
  // Applied before the links, so that no parent sees the resource while its data is still empty.
  std::optional<FirstEvent> first;
  std::vector<Link> links;

  void serialize(auto& archive) { archive(name, uid, origin, first, links); }
};

// The start of the note on a resource whose latest changes a capture may have missed. Notes are
// stored, so this text must not change.
inline constexpr std::string_view stale_note_prefix = "it may be out of date";

// The starts of the notes on a resource whose timer has thrown, and on one whose reconciler keeps
// throwing. These texts must not change either.
inline constexpr std::string_view timer_note_prefix = "fault: the timer ";
inline constexpr std::string_view reconciler_note_prefix = "its reconciler keeps failing: ";

// The payload of a coverage record, which marks something that a capture could not see.
struct Coverage {
  enum class Change : std::uint8_t {
    gap,       // a watch of the kind lost its position, so changes may be missing
    listed,    // a complete list of the kind ends the gap
    unseen,    // the target resource was changed, but the capture does not say how
    missed,    // a later dump lacks the target resource; only format 1 has such records
    unlisted,  // a dump lacks the target resource, but does not prove that it is gone
  };
  friend constexpr auto names(Change /*unused*/) {
    return std::array{"gap", "listed", "unseen", "missed", "unlisted"};
  }

  Change change{};
  std::string group;
  std::string kind;

  RECOUNT_FIELDS(change, group, kind)
};

}  // namespace recount::core
