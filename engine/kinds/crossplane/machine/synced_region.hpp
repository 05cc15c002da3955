#pragma once

// The region for the Synced condition, which all three machines include in their tables. The region
// does not depend on the Ready region.

#include <recount/machine.hpp>

#include "engine/kinds/crossplane/machine/conditions.hpp"

namespace recount::crossplane {

using Unreconciled = State<"Unreconciled">;
using InSync = State<"InSync">;
using Failing = State<"Failing">;
using Paused = State<"Paused">;

// Returns the generation that a pass reconciled: the one in the event if the event has one, and
// otherwise the resource's current generation.
Generation generation_of(const auto& pass, const Context& context) {
  if constexpr (requires { pass.generation; }) {
    if (pass.generation) return *pass.generation;
  }
  return context.generation();
}

// `sync_result_of(data, pass, context)` must return the SyncResult of a `Reconciled` event.
template <class Kind, auto sync_result_of>
struct SyncedRegion {
  using Data = typename Kind::Data;
  using Pass = typename Kind::Reconciled;
  using SyncType = SyncResult::Type;
  using Any = AnyOf<Unreconciled, InSync, Failing, Paused>;

  template <SyncType type>
  static bool ends_in(const Data& data, const Pass& pass, const Context& context) {
    return sync_result_of(data, pass, context).type == type;
  }

  static void record(Data& data, const Pass& pass, const Context& context) {
    set_synced(data.common, sync_result_of(data, pass, context), generation_of(pass, context));
  }

  template <SyncType type>
  static bool reports(const Data& data) {
    return current_sync_type(data.common.conditions) == type;
  }

  // clang-format off
  using Rows = Table<
      Row<Any, Pass, InSync,  record, ends_in<SyncType::success>>,
      Row<Any, Pass, Failing, record, ends_in<SyncType::error>>,
      Row<Any, Pass, Paused,  record, ends_in<SyncType::paused>>,
      Row<Any, Pass, Stay>,

      // In a capture there are no passes, so the state follows the reported condition.
      Row<AnyOf<Unreconciled, Failing, Paused>, Then, InSync,       none, reports<SyncType::success>>,
      Row<AnyOf<Unreconciled, InSync, Paused>,  Then, Failing,      none, reports<SyncType::error>>,
      Row<AnyOf<Unreconciled, InSync, Failing>, Then, Paused,       none, reports<SyncType::paused>>,
      Row<AnyOf<InSync, Failing, Paused>,       Then, Unreconciled, none, reports<SyncType::unset>>>;
  // clang-format on
};

template <class Kind>
void specify(typename Kind::Data& data, const typename Kind::Specified& spec) {
  data.spec = spec;
}

}  // namespace recount::crossplane
