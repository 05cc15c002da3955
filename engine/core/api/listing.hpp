#pragma once

#include <recount/engine.hpp>

#include "engine/core/state/state_store.hpp"

namespace recount::core {

// Shows a host the resources of one world, live or past.
class Listing {
 public:
  Listing(Engine& engine, const StateStore& state_store, const detail::Collect& collect)
      : engine_(&engine), state_store_(&state_store), collect_(&collect) {}

  void show(const Resource& resource) const;
  // In order of name.
  void show_all(const Definition& machine, const Filter& filter) const;

 private:
  Engine* engine_;
  const StateStore* state_store_;
  const detail::Collect* collect_;
};

[[nodiscard]] inline detail::Ref ref_to(Engine& engine, const Resource& resource) {
  return {.engine = &engine,
          .incarnation = resource.incarnation,
          .handle_epoch = resource.handle_epoch};
}

}  // namespace recount::core
