#pragma once

// Finds the points at which the resourceVersions of one object start again.

#include <optional>
#include <vector>

#include "engine/capture/dumps/dump_timeline.hpp"
#include "engine/capture/order/spool.hpp"

namespace recount::capture {

// A stretch of one object's history in which resourceVersions give the order, and in which equal
// versions are duplicates.
struct VersionRun {
  std::vector<SortKey> keys;  // in order of arrival
  // The key that starts this run by having a lower version than an earlier key, if that is why the
  // run starts and the journal does not have the key yet.
  std::optional<SortKey> went_back;
};

// Splits the keys of one object, which are in order of arrival. There is usually one run. A new run
// starts where times show that the versions went back, as they do when etcd is restored. One also
// starts after a dump in the journal lacked the object, so that a later dump can bring it back.
[[nodiscard]] std::vector<VersionRun> split_into_runs(std::vector<SortKey> keys, const Spool& spool,
                                                      const DumpTimeline& timeline);

}  // namespace recount::capture
