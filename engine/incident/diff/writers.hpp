#pragma once

// Tells the writes of Kubernetes' own components from those of people and deploy tools.

#include <string_view>

namespace recount::incident {

// Whether a user of an audit log, or a field manager, is a part of the control plane or a kubelet.
// Such a writer only reacts to what others have changed. `writer` may be several names joined by
// " or ", and then all of them must be such parts. An empty name is not one.
[[nodiscard]] bool is_control_plane_writer(std::string_view writer);

}  // namespace recount::incident
