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

void set_content(Observation& observation, Json object) {
  // An audit record whose response is a PartialObjectMetadata gives a resource and no kind.
  const bool is_secret = observation.plural == "secrets" && observation.name.group.empty();
  observation.json =
      redact(object, is_secret ? "Secret" : observation.name.kind, Hiding::unless_harmless).json;
  observation.template_hash = template_hash(object);
}

}  // namespace recount::capture
