#include "engine/capture/kube/involved_object.hpp"

#include "engine/capture/kube/object.hpp"

namespace recount::capture {

std::pair<Name, std::string> involved_object(Json event) {
  const Json involved = first_present({event["involvedObject"], event["regarding"]});
  return {{.group = group_of(involved["apiVersion"].text()),
           .kind = involved["kind"].scalar(),
           .space = involved["namespace"].scalar(),
           .name = involved["name"].scalar()},
          involved["uid"].scalar()};
}

}  // namespace recount::capture
