#include "engine/capture/order/prepared_object.hpp"

#include <utility>

#include "engine/capture/kube/fingerprint.hpp"
#include "engine/capture/kube/newest_time.hpp"

namespace recount::capture {

PreparedObject::PreparedObject(Json object, std::string_view kind_for_hiding, Hiding hiding,
                               bool needs_time)
    : source(object), kind(kind_for_hiding), has_newest(needs_time) {
  Redacted redacted = redact(object, kind, hiding);
  json = std::move(redacted.json);
  hidden.reserve(redacted.originals.size());
  for (const Json original : redacted.originals) {
    hidden.push_back(digest_of(original));
    (originals += originals.empty() ? '[' : ',') += original.json();
  }
  if (!originals.empty()) originals += ']';
  if (needs_time) newest = newest_time(object);
}

// Each string of a parsed document has an address of its own.
bool PreparedObject::is_of(Json object, std::string_view kind_for_hiding) const {
  const Json own_kind = object["kind"];
  return kind == kind_for_hiding && own_kind.is_text() &&
         own_kind.text().data() == source["kind"].text().data();
}

}  // namespace recount::capture
