#pragma once

// Catches a description from --kinds that is well formed, but was meant for another kind.

#include "engine/cli/commands/commands.hpp"
#include "journal/journal.hpp"

namespace recount::cli {

// Warns of each such kind that the journal has only in another API group or letter case.
void warn_of_misnamed_kinds(const Request& request, const journal::Journal& journal);

}  // namespace recount::cli
