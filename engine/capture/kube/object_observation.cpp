#include "engine/capture/kube/object_observation.hpp"

#include <utility>

#include "engine/capture/kube/fingerprint.hpp"
#include "engine/capture/kube/object.hpp"
#include "engine/capture/redaction/redact.hpp"

namespace recount::capture {

void set_identity(Observation& observation, std::string group, std::string kind, Json object) {
  const Json metadata = object["metadata"];
  observation.name = {.group = std::move(group),
                      .kind = std::move(kind),
                      .space = metadata["namespace"].scalar(),
                      .name = metadata["name"].scalar()};
  observation.uid = metadata["uid"].scalar();
  observation.version = metadata["resourceVersion"].scalar();
  if (is_core_event(observation.name)) {
    observation.form = Form::event;
    observation.name.group.clear();
  }
}

std::string_view kind_for_hiding(const Observation& observation) {
  // An audit record whose response is a PartialObjectMetadata gives a resource and no kind.
  if (observation.plural == "secrets" && observation.name.group.empty()) return "Secret";
  return observation.name.kind;
}

std::vector<Json> set_content(Observation& observation, Json object, Hiding hiding) {
  Redacted redacted = redact(object, kind_for_hiding(observation), hiding);
  observation.json = std::move(redacted.json);
  observation.keeps_values = hiding == Hiding::secret_data_only;
  observation.hidden.clear();
  observation.hidden.reserve(redacted.originals.size());
  for (const Json original : redacted.originals) observation.hidden.push_back(digest_of(original));
  return std::move(redacted.originals);
}

}  // namespace recount::capture
