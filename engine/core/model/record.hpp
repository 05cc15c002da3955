#pragma once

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

struct Record {
  Sequence sequence{};
  Stamp stamp;
  RecordType type = RecordType::tick;
  Incarnation resource{};  // that it is addressed to, if any. For a create, none.
  CatalogId catalog_id{};  // a create's machine, or an event's name and version
  // By type: a Creation, the event's fields, all the Links that the resource now has, an
  // optional<Status>, a Coverage, a Ruleset or a Receipt. A remove and a tick have none.
  std::string_view payload;

  // The resource that it is addressed to, or that it creates.
  [[nodiscard]] Incarnation target() const {
    return type == RecordType::create ? sequence : resource;
  }
};

// Names a parent: by incarnation, or else by name.
struct Link {
  Incarnation parent{};
  Name name;
  std::string uid;  // if both it and the parent have one, they must be the same

  void serialize(auto& archive) { archive(parent, name, uid); }
  bool operator==(const Link&) const = default;
};

struct FirstEvent {
  CatalogId catalog_id{};
  std::string payload;

  void serialize(auto& archive) { archive(catalog_id, payload); }
};

struct Creation {
  Name name;
  std::string uid;
  Origin origin{};
  std::optional<FirstEvent> first;  // so that no parent hears of a resource that has no facts yet
  std::vector<Link> links;

  void serialize(auto& archive) { archive(name, uid, origin, first, links); }
};

// Starts the note on a resource that a capture may have lost track of.
inline constexpr std::string_view stale_note_prefix = "it may be out of date";

// What a capture could not see.
struct Coverage {
  enum class Change : std::uint8_t {
    gap,     // a watch of the kind lost its place
    listed,  // a complete list of the kind ends the gap
    unseen,  // the addressed resource was changed, but the capture does not say how
    missed,  // a later dump of its kind lacks it
  };
  friend constexpr auto names(Change /*unused*/) {
    return std::array{"gap", "listed", "unseen", "missed"};
  }

  Change change{};
  std::string group;
  std::string kind;

  RECOUNT_FIELDS(change, group, kind)
};

}  // namespace recount::core
