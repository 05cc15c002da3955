#pragma once

// Finds the resources that match a Filter, and copies them out as a host's views.

#include <recount/engine.hpp>

#include "engine/core/state/state_store.hpp"

namespace recount::core {

// Passes resources to a ViewCollector. The state store is either the engine's current state, in
// which case the caller must hold the engine's lock, or the state of a Past. The lister owns
// nothing.
class ResourceLister {
 public:
  ResourceLister(Engine& engine, const StateStore& state_store,
                 const detail::ViewCollector& collect)
      : engine_(&engine), state_store_(&state_store), collect_(&collect) {}

  void collect_one(const Resource& resource) const;
  // Collects the machine's resources that match the filter, in order of name.
  void collect_matching(const Definition& machine, const Filter& filter) const;

 private:
  Engine* engine_;
  const StateStore* state_store_;
  const detail::ViewCollector* collect_;
};

[[nodiscard]] inline detail::Ref ref_to(Engine& engine, const Resource& resource) {
  return {.engine = &engine,
          .incarnation = resource.incarnation,
          .handle_epoch = resource.handle_epoch,
          .address = &resource};
}

}  // namespace recount::core
