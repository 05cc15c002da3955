#pragma once

#include <recount/upkeep.hpp>

#include "journal/journal.hpp"

namespace recount::core {

// What `recount::verify` does once the journal is open.
[[nodiscard]] recount::Verification verify_journal(const journal::Journal& journal,
                                                   const Rules& rules);

}  // namespace recount::core
