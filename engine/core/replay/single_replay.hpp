#pragma once

// Computes one resource of a host's journal as it was at an earlier record. A machine sees only its
// own resource and that resource's children, so only the resource and its descendants are replayed.

#include <memory>
#include <optional>

#include "engine/core/replay/replay.hpp"

namespace recount::core {

struct SingleResource {
  const Definition& machine;
  Name name;
  Sequence at{};
  // The resource that had the name at that record, if the caller knows. It saves a search.
  std::optional<Incarnation> incarnation;
  // This build has written or verified all the records after this snapshot. The checksums cover all
  // the resources together, so a result from before it is checked in two other ways: against the
  // recorded status, and by replaying on to the next snapshot.
  Sequence verified_from{};
};

// Returns a replay at that record whose state has the resource, if it existed. Returns null if this
// cannot give a result that is known to be right, for example because other rules wrote the
// records. The caller must then replay everything.
[[nodiscard]] std::unique_ptr<Replay> replay_single(const journal::Journal& journal,
                                                    const SingleResource& wanted);

}  // namespace recount::core
