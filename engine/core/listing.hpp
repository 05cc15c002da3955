#pragma once

#include <recount/engine.hpp>

#include "engine/core/world.hpp"

namespace recount::core {

// Shows a host the resources of one world, live or past.
class Listing {
 public:
  Listing(Engine& engine, const Rules& rules, const detail::Collect& collect)
      : engine_(&engine), rules_(&rules), collect_(&collect) {}

  void show(const Resource& resource) const { show(resource, status_of(resource, *rules_)); }
  // In order of name.
  void show_all(const World& world, const Definition& machine, const Filter& filter) const;

 private:
  void show(const Resource& resource, Status status) const;

  Engine* engine_;
  const Rules* rules_;
  const detail::Collect* collect_;
};

[[nodiscard]] inline detail::Ref ref_to(Engine& engine, const Resource& resource) {
  return {.engine = &engine, .incarnation = resource.incarnation, .lineage = resource.lineage};
}

}  // namespace recount::core
