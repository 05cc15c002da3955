#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <recount/detail/resource_base.hpp>

#include "engine/core/model/packed_status.hpp"
#include "engine/core/model/record.hpp"

namespace recount::core {

struct Resource;

// What many resources do without.
struct Relations : detail::RelationsBase {
  std::vector<Resource*> parents;  // in order of incarnation
  std::vector<Link> links;
  std::string uid;
  std::unique_ptr<Status> reported;  // by the cluster's controller; null if there is none
  std::unique_ptr<PackedStatus>
      recorded;  // stands in for the instance, if this build lacks the machine
};

// What a replay seldom reads. It comes first, so that the rest is next to the instance.
struct ColdFields {
  Time created{};
  Sequence changed{};                     // a live engine's last record that changed it in any way
  Time scheduled_deadline = Time::max();  // its earliest deadline, as the world has it
};

// It lives in a Population, with its instance straight after it.
struct Resource : ColdFields, detail::ResourceBase {
  bool is_present = false;  // in the world
  std::uint16_t pool = 0;
  std::uint32_t handle_epoch = 0;  // see detail::Ref
  std::uint32_t touch_number = 0;  // its position in the wave under way, from 1
  Incarnation incarnation{};
  Sequence version{};  // the last record addressed to it

  [[nodiscard]] const Relations& relations() const {
    static const Relations nothing;
    return relations_base != nullptr ? static_cast<const Relations&>(*relations_base) : nothing;
  }
  [[nodiscard]] Relations& mutable_relations() {
    if (relations_base == nullptr) relations_base = std::make_unique<Relations>();
    return static_cast<Relations&>(*relations_base);
  }

  [[nodiscard]] std::span<Resource* const> parents() const {
    return relations_base != nullptr ? static_cast<const Relations&>(*relations_base).parents
                                     : std::span<Resource* const>();
  }
  [[nodiscard]] const detail::Children& children() const { return relations().children; }
  [[nodiscard]] const std::vector<Link>& links() const { return relations().links; }
  [[nodiscard]] const std::string& uid() const { return relations().uid; }
  [[nodiscard]] const Status* reported() const { return relations().reported.get(); }
};

// From its machine on, which is all that a step reads of most resources. Its lines then come from
// memory together, and not one after the other.
inline void prefetch(const Resource* resource) {
  constexpr std::size_t line = 64;
  if (resource == nullptr) return;
  const char* start = reinterpret_cast<const char*>(&resource->machine);
  for (std::size_t offset = 0; offset <= 3 * line; offset += line)
    __builtin_prefetch(start + offset, 1);
}

}  // namespace recount::core
