#pragma once

// The part of adding an object to the Spool that needs only the object, and so can run on any
// thread.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/capture/kube/observation.hpp"
#include "engine/capture/redaction/redact.hpp"

namespace recount::capture {

struct PreparedObject {
  // The object's document must outlive the result. `kind` decides which values are hidden.
  PreparedObject(Json object, std::string_view kind_for_hiding, Hiding hiding, bool needs_time);

  // Whether it was prepared from this very value of a document, and not only from an equal one.
  [[nodiscard]] bool is_of(Json object, std::string_view kind_for_hiding) const;

  Json source;
  std::string kind;
  std::string json;                 // with the values hidden
  std::vector<OpaqueValue> hidden;  // their digests
  std::string originals;            // a JSON array of those values, or empty if there are none
  bool has_newest = false;
  std::optional<Time> newest;  // see `newest_time`
};

}  // namespace recount::capture
