#pragma once

// Finds the resources that match a Filter, or the children of a resource, and copies them out as a
// host's views.

#include <optional>

#include <recount/engine.hpp>

#include "engine/core/state/state_store.hpp"

namespace recount::core {

// Passes resources to a ViewCollector. The state store is either the engine's current state, in
// which case the caller must hold the engine's lock, or the state of a Past. The lister owns
// nothing.
//
// The functions that take a ReadLock are for the current state. They collect the resources as they
// were when the call began, though not always in order, and may collect more than the limit.
class ResourceLister {
 public:
  // `earlier_states` is given for a Past; see detail::KnownNames.
  ResourceLister(Engine& engine, const StateStore& state_store,
                 const detail::ViewCollector& collect,
                 std::shared_ptr<const detail::KnownNames::States> earlier_states = {})
      : engine_(&engine),
        state_store_(&state_store),
        collect_(&collect),
        earlier_states_(std::move(earlier_states)) {}

  void collect_one(const Resource& resource) const;
  // It looks at all the machine's resources, and sorts those that match.
  void collect_matching(const Definition& machine, const Filter& filter) const;
  // These two return the last record of the state that they have shown.
  Sequence collect_matching(const Definition& machine, const Filter& filter, ReadLock& lock) const;
  Sequence collect_children(const Resource& parent, const Definition& machine,
                            ReadLock& lock) const;

 private:
  Engine* engine_;
  const StateStore* state_store_;
  const detail::ViewCollector* collect_;
  std::shared_ptr<const detail::KnownNames::States> earlier_states_;
};

// Throws UsageError if the sequence is beyond the head.
void check_not_beyond_head(Sequence sequence, Sequence head);

// The one name that the filter allows, if it gives a whole name.
[[nodiscard]] std::optional<Name> only_name_of(const Filter& filter);

// The status for a host, which checks the names that it is asked for.
[[nodiscard]] inline Status checked_status(const StateStore& state_store,
                                           const Resource& resource) {
  Status status = state_store.status_of(resource);
  status.known_names.machine = resource.machine;
  return status;
}

[[nodiscard]] inline detail::Ref ref_to(Engine& engine, const Resource& resource) {
  return {.engine = &engine,
          .incarnation = resource.incarnation,
          .handle_epoch = resource.handle_epoch,
          .address = &resource};
}

}  // namespace recount::core
