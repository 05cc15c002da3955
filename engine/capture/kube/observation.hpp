#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include <recount/name.hpp>
#include <recount/time.hpp>

#include "engine/capture/io/input.hpp"

namespace recount::capture {

// What an observation says of its object. Each comment gives its `json`.
enum class Form : std::uint8_t {
  object,          // the whole object
  metadata,        // a PartialObjectMetadata
  scale,           // a Scale
  deleting,        // none: its deletion was asked for
  removal,         // its last state, or none
  refused_create,  // the Status that refused to create a child of this object
  refused_delete,  // the Status that refused to delete it
  unseen,          // none: it was changed, and the content is unknown
  gap,             // none: a watch of the kind missed changes. It names no object.
  listed,          // a recorder's scope, or none: the kind was listed in full. Likewise.
  missed,          // none: a later dump of its kind and namespace lacks it
  told,            // what a log or the user says of it, in a form that its kind knows
  event,           // a core Event, which is evidence and not state. The name is the Event's own.
  watching,        // its scope, {"server": ..., "namespace": ...}: a recorder was running
};
constexpr auto names(Form /*unused*/) {
  return std::array{"object",         "metadata",       "scale",  "deleting", "removal",
                    "refused_create", "refused_delete", "unseen", "gap",      "listed",
                    "missed",         "told",           "event",  "watching"};
}

enum class Source : std::uint8_t { audit, watch, dump, log, user };
constexpr auto names(Source /*unused*/) {
  return std::array{"audit", "watch", "dump", "log", "user"};
}

// A pod template's identity.
enum class TemplateHash : std::uint32_t {};

// One fact from a capture, and where it stood. It is stored as an attachment of its first record.
struct Observation {
  Form form{};
  Source source{};
  Name name;
  std::string uid;
  std::string version;  // the resourceVersion
  Stamp stamp;
  bool is_creation = false;  // nothing can have happened to the object before this
  std::string json;          // with its secrets hidden
  TemplateHash template_hash{};

  std::string file;
  LineNumber line = 0;
  Name tree_parent;  // the object that it stands under, in a tree of them
  // These are from audit records.
  std::optional<Time> requested;
  std::string audit_id;
  std::string user;
  std::string plural;  // the API's name for the kind, which is all that some records give
  Name child;          // that could not be created

  [[nodiscard]] std::string where() const {
    return line == 0 ? file : file + ':' + std::to_string(line);
  }

  void serialize(auto& archive) {
    archive(form, source, name, uid, version, stamp, is_creation, json, template_hash, file, line,
            tree_parent, requested, audit_id, user, plural, child);
  }
};

}  // namespace recount::capture
