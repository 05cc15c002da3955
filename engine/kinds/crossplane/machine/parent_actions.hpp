#pragma once

// The actions and guards that the composite and claim machines share.

#include <recount/machine.hpp>

#include "engine/kinds/crossplane/machine/child_readiness.hpp"
#include "engine/kinds/crossplane/machine/conditions.hpp"

namespace recount::crossplane {

template <class Data>
bool is_deleting(const Data& data) {
  return data.common.deleting;
}

template <class Kind>
bool failed(const typename Kind::Data& /*data*/, const typename Kind::Reconciled& pass) {
  return pass.failure.has_value();
}

// The actions for the events after which a captured resource derives its Ready condition again.
// `derive_ready(common, context)` must set the Ready condition from the children. It is called only
// for a resource that comes from a capture and is not being deleted.
template <class Kind, auto derive_ready>
struct ParentActions {
  using Data = typename Kind::Data;

  static void observe(Data& data, const typename Kind::Observed& event, const Context& context) {
    apply_observed_parent(data.common, event.appearance, event.references);
    update_ready(data.common, context);
  }

  template <class ChildKind>
  static void track_child(Data& data, const Child<ChildKind>& child, const Context& context) {
    track_child_presence(data.common, child.name, child.after != nullptr);
    update_ready(data.common, context);
  }

  static void request_deletion(Data& data, const Context& context) {
    data.common.deleting = true;
    update_ready(data.common, context);
  }

 private:
  // Does nothing for a driven resource, whose conditions change only with `Reconciled`.
  static void update_ready(Common& common, const Context& context) {
    if (!common.seen) return;
    if (common.deleting) return set_ready(common, Truth::no, "Deleting", 0);
    derive_ready(common, context);
  }
};

}  // namespace recount::crossplane
