#pragma once

// The evidence by which an import tells the dumps of different clusters apart.

#include <cstdint>
#include <string>

namespace recount::capture {

// What one object reveals about the cluster that it comes from.
struct ClusterFingerprint {
  enum class Basis : std::uint8_t {
    cluster_uid,         // the object identifies its cluster, by the uid in `cluster`
    created_at_install,  // the object was created when its cluster was installed
    long_lived,          // the object is rarely replaced, as a control-plane Node is
  };

  Basis basis{};
  // The uid of an object that each cluster has exactly one of, for its whole life.
  std::string cluster;
};

}  // namespace recount::capture
