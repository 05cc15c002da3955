#pragma once

#include <recount/journal/journal.hpp>
#include <recount/upkeep.hpp>

namespace recount::core {

// What `recount::verify` does once the journal is open.
[[nodiscard]] recount::Verification scrub(const journal::Journal& journal, const Rules& rules);

}  // namespace recount::core
