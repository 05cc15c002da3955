#pragma once

// Transitions show neither a resource's data nor its deadlines, so a commit also stores a checksum
// of those. See docs/journal-format.md.
//
// The checksum of a machine is the sum of the checksums of its driven resources. It depends only on
// the state, and not on how the state was reached. So a commit hashes only the resources that it
// changed, and a replay may put off all hashing until it wants to compare.

#include <memory>
#include <span>

#include <recount/detail/codec.hpp>

#include "engine/core/state/resource_pool.hpp"

namespace recount::core {

// Gives a checksum to each of the resources that is present and driven and has none yet, and adds
// that checksum to the one of its pool. A checksum covers the incarnation, generation, data and
// timers, and is never 0. `scratch` is reused, to save an allocation.
void add_checksums(std::span<Resource* const> resources,
                   std::span<const std::unique_ptr<ResourcePool>> pools, Encoder& scratch);

}  // namespace recount::core
