#pragma once

// The part of a resource that Context reads. The engine's private Resource derives from it, which
// keeps the rest of that struct out of the installed headers.

#include <memory>
#include <utility>
#include <vector>

#include <recount/detail/instance.hpp>
#include <recount/name.hpp>

namespace recount::detail {

struct ResourceBase;
// A list of children, in order of creation.
using Children = std::vector<std::pair<Incarnation, const ResourceBase*>>;

// The base of the engine's Relations, which is allocated only for resources that need it.
struct RelationsBase {
  virtual ~RelationsBase() = default;

  [[nodiscard]] virtual Children sorted_children() const = 0;
};

// A resource's name, machine and children.
struct ResourceBase {
  Name name;
  const Definition* machine = nullptr;            // null if this build lacks the machine
  Instance* instance = nullptr;                   // null if this build lacks the machine
  std::unique_ptr<RelationsBase> relations_base;  // null until it is needed
  Origin origin{};
};

}  // namespace recount::detail
