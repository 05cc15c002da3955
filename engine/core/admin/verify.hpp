#pragma once

// Verification of an open journal, which `verify`, `backup` and `repair` share.

#include <recount/upkeep.hpp>

#include "journal/journal.hpp"

namespace recount::core {

// Runs the checks of `recount::verify` on a journal that is already open. Damage is returned as
// faults, and is not thrown. It does not check the head mark, so `is_end_unknown` is left false.
[[nodiscard]] recount::Verification verify_journal(const journal::Journal& journal,
                                                   const Rules& rules);

}  // namespace recount::core
