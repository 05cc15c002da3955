#pragma once

// Gives a resource of the generic machine the health of its stored object. The journal holds no
// such health, so every question gets it from here, and old journals gain from new rules.

#include <functional>
#include <map>
#include <span>
#include <string_view>

#include <recount/status.hpp>

#include "engine/capture/kube/observation.hpp"
#include "engine/core/replay/history_reader.hpp"
#include "engine/incident/health/observed_health.hpp"

namespace recount::incident {

class KindCatalog;

// The machine that leaves its resources' health to their stored objects.
inline constexpr std::string_view generic_machine = "recount/Object";
inline constexpr std::string_view paused_note = "it is paused";

// False for a resource that a host drives, and for one that follows its recorded transitions.
[[nodiscard]] bool has_observed_health(const core::ResourceState& resource);

// The health of one whole version of an object. `object` is the parsed JSON of `version`, and has
// no value if the journal does not hold a version.
[[nodiscard]] ObservedHealth health_of_version(const KindCatalog& kinds,
                                               const capture::Observation& version,
                                               capture::Json object);

// Makes the health Terminating if the machine, which derives `derived`, has seen a request to
// delete the object. Such a request need not come with a new version.
[[nodiscard]] ObservedHealth with_deletion(ObservedHealth health, const Status& derived);

// Puts the health into the status that the generic machine derives. The state is the health's name.
[[nodiscard]] Status with_health(Status derived, const ObservedHealth& health);

// The health of the latest whole version, at the reader's position, of each of the resources that
// has an observed health. Reads only the attachments near each resource's last record.
// `on_version` sees each version that is read, and a resource's latest version comes last.
[[nodiscard]] std::map<Incarnation, ObservedHealth> latest_health(
    const core::HistoryReader& reader, const KindCatalog& kinds,
    std::span<const core::ResourceState> resources,
    const std::function<void(const Name&, capture::Json)>& on_version = {});

}  // namespace recount::incident
