#pragma once

// Decides which replicas should lead and follow each partition. Every replica computes the same
// result from the same names, so they need no coordinator.

#include <cstdint>
#include <string>
#include <vector>

namespace recount::core {

// Returns the replicas of each partition: first its leader, and then up to `standbys` others. The
// numbers of partitions that any two replicas lead differ by at most one. It uses rendezvous
// hashing, so that few partitions move when a replica joins or leaves. `replicas` must be sorted
// and not empty.
[[nodiscard]] std::vector<std::vector<std::string>> place_partitions(
    std::uint32_t partitions, const std::vector<std::string>& replicas, std::uint32_t standbys);

}  // namespace recount::core
