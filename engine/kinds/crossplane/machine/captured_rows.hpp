#pragma once

// The eventless rows that the composite and claim machines use for resources from a capture.

#include <recount/table.hpp>

#include "engine/kinds/crossplane/machine/conditions.hpp"

namespace recount::crossplane {

// A capture has no `Reconciled` events, so these rows make the state follow the derived Ready
// condition. `Unready` is the machine's state for a resource that is not ready yet.
template <class Data, class New, class Unready, class Available, class Deleting, class Released>
struct CapturedRows {
  static bool is_released(const Data& data) { return was_released(data.common); }
  static bool is_deleting(const Data& data) { return data.common.seen && data.common.deleting; }
  static bool is_available(const Data& data) { return data.common.seen && data.common.seems_ready; }
  static bool is_unready(const Data& data) {
    return data.common.seen && !data.common.seems_ready &&
           data.common.conditions.find("Ready") != nullptr;
  }

  // clang-format off
  using Rows = Table<
      Row<AnyOf<New, Unready, Available, Deleting>, Then, Released,  none, is_released>,
      Row<AnyOf<New, Unready, Available>,           Then, Deleting,  none, is_deleting>,
      Row<AnyOf<New, Unready>,                      Then, Available, none, is_available>,
      Row<AnyOf<New, Available>,                    Then, Unready,   none, is_unready>>;
  // clang-format on
};

}  // namespace recount::crossplane
