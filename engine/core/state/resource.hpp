#pragma once

// The in-memory state of one resource.

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include <recount/detail/resource_base.hpp>

#include "engine/core/model/packed_status.hpp"
#include "engine/core/model/record.hpp"

namespace recount::core {

struct Resource;

// The fields that many resources do not need. They are allocated on first use, to keep Resource
// small.
struct Relations : detail::RelationsBase {
  [[nodiscard]] detail::Children sorted_children() const final;

  // The resolved links, sorted by incarnation. Most resources have one parent.
  boost::container::small_vector<Resource*, 1> parents;
  boost::unordered_flat_map<Incarnation, Resource*> children;
  std::vector<Link> links;  // includes links that resolve to no resource
  std::string uid;
  std::unique_ptr<Status> reported;  // what the cluster's controller reported, if anything
  // If this build lacks the machine, the status that is rebuilt from the recorded transitions. A
  // copy of the past also sets it for a resource whose machine has changed since.
  std::unique_ptr<PackedStatus> recorded;
};

// The fields that a replay seldom reads. They come first in a Resource, so that the frequently read
// fields share cache lines with the instance, which follows the Resource in memory.
struct ColdFields {
  Time created{};
  // The last record that changed the resource in any way. Only a live engine sets it, so that a
  // read knows which record must be durable first.
  Sequence changed{};
  // The deadline under which the StateStore has scheduled the resource, or Time::max() for none.
  Time scheduled_deadline = Time::max();
  std::uint32_t deadline_position = 0;  // its place in the DeadlineQueue, if it has a deadline
  // These two repeat `Relations::parents`, which spares most cascades a cache miss at each level.
  std::uint32_t parent_count = 0;
  Resource* first_parent = nullptr;
};

// One resource. A ResourcePool owns it, and stores its instance directly after it.
struct Resource : ColdFields, detail::ResourceBase {
  bool is_present = false;         // whether it is in the StateStore's indexes
  std::uint16_t pool = 0;          // the index of its ResourcePool
  std::uint32_t handle_epoch = 0;  // see detail::Ref
  // Its position among the resources that the current transaction has touched, from 1, or 0 if it
  // has not been touched.
  std::uint32_t touch_number = 0;
  // Its part of its pool's checksum, or 0 if that is to be computed again. See data_checksum.hpp.
  std::uint32_t checksum = 0;
  Incarnation incarnation{};
  Sequence version{};  // the last record that was addressed to it

  [[nodiscard]] const Relations& relations() const {
    static const Relations nothing;
    return relations_base != nullptr ? static_cast<const Relations&>(*relations_base) : nothing;
  }
  [[nodiscard]] Relations& mutable_relations() {
    if (relations_base == nullptr) relations_base = std::make_unique<Relations>();
    return static_cast<Relations&>(*relations_base);
  }

  [[nodiscard]] std::span<Resource* const> parents() const {
    if (relations_base == nullptr) return {};
    if (parent_count <= 1) return {&first_parent, parent_count};
    const auto& all = static_cast<const Relations&>(*relations_base).parents;
    return {all.data(), all.size()};
  }
  // Sorts the children on each call.
  [[nodiscard]] detail::Children children() const { return relations().sorted_children(); }
  [[nodiscard]] std::size_t child_count() const { return relations().children.size(); }
  [[nodiscard]] const std::vector<Link>& links() const { return relations().links; }
  [[nodiscard]] const std::string& uid() const { return relations().uid; }
  [[nodiscard]] const Status* reported() const { return relations().reported.get(); }
};

// Prefetches the resource from its `machine` member on, and the start of its instance. For most
// resources that is all that an event reads. The cache lines then load in parallel rather than one
// after another. If it were not inlined, g++ could take it to have no effect, and drop its calls.
[[gnu::always_inline]] inline void prefetch(const Resource* resource) {
  constexpr std::size_t line = 64;
  if (resource == nullptr) return;
  const char* start = reinterpret_cast<const char*>(&resource->machine);
  for (std::size_t offset = 0; offset <= 3 * line; offset += line)
    __builtin_prefetch(start + offset, 1);
}

}  // namespace recount::core
