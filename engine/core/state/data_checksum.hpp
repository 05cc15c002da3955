#pragma once

// Transitions show neither a resource's data nor its deadlines, so a commit also stores a checksum
// of those. See docs/journal-format.md.
//
// The checksum of a machine is the sum of the checksums of its driven resources. It depends only on
// the state, and not on how the state was reached. So a commit hashes only the resources that it
// changed, and a replay may put off all hashing until it wants to compare.

#include <cstdint>

#include <recount/detail/codec.hpp>

#include "engine/core/state/resource_pool.hpp"

namespace recount::core {

// Hashes the incarnation, generation, data and timers of a resource that has a machine. The result
// is never 0. `scratch` is reused, to save an allocation.
[[nodiscard]] std::uint32_t checksum_of(const Resource& resource, const ResourcePool& pool,
                                        Encoder& scratch);

}  // namespace recount::core
