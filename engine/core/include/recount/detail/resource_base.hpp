#pragma once

#include <map>
#include <memory>

#include <recount/detail/instance.hpp>
#include <recount/name.hpp>

namespace recount::detail {

struct ResourceBase;
using Children = std::map<Incarnation, ResourceBase*>;

// The start of what only some resources have.
struct RelationsBase {
  virtual ~RelationsBase() = default;

  Children children;
};

// As much of a resource as its machine may see.
struct ResourceBase {
  Name name;
  const Definition* machine = nullptr;  // null if this build lacks it
  Instance* instance = nullptr;         // likewise
  std::unique_ptr<RelationsBase> relations_base;
  Origin origin{};
};

}  // namespace recount::detail
