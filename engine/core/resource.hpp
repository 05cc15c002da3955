#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <recount/detail/instance.hpp>
#include <recount/rules.hpp>

#include "engine/core/record.hpp"

namespace recount::core {

struct Resource;

// What every step reads. It comes first, to share two cache lines with the start of the Node.
struct Bookkeeping {
  Incarnation incarnation{};
  Sequence version{};              // the last record addressed to it
  Sequence changed{};              // a live engine's last record that changed it in any way
  std::vector<Resource*> parents;  // in order of incarnation
  std::optional<Time> queued;      // its earliest deadline, as the world has it
  std::uint32_t touched = 0;       // its position in the wave under way, from 1
  std::uint32_t lineage = 0;       // see detail::Ref
};

struct Resource : Bookkeeping, detail::Node {
  std::string machine_name;
  std::string uid;
  Stamp created;
  std::vector<Link> links;
  std::unique_ptr<Status> reported;  // by the cluster's controller; null if there is none
  std::unique_ptr<Status> recorded;  // stands in for the instance, if this build lacks the machine
};

// The instance's status, with its conditions in the order in which its machine gave them.
void derive(const Definition& machine, const detail::Instance& instance, const Rules& rules,
            Status& status);

// Stamps an instance that has just changed, and derives its status. `before` is the old one,
// which for a new resource is empty.
void restamp(const Definition& machine, detail::Instance& instance, const Rules& rules,
             const Status& before, std::optional<Time> now, Status& after);

// The derived or else the recorded status, with its conditions in order of type.
[[nodiscard]] Status status_of(const Resource& resource, const Rules& rules);

}  // namespace recount::core
