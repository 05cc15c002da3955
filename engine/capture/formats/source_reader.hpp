#pragma once

#include <cstdint>

#include "engine/capture/import.hpp"
#include "engine/capture/order/spool.hpp"

namespace recount::capture {

// Adds what an earlier import kept, and returns how many observations that was.
std::uint64_t read_observations(const journal::Journal& journal, bool is_target, Spool& spool);

// Adds all that the sources hold, in folders and archives too. Throws IoError, and UsageError or
// NotAJournal for a source that holds no capture or is past a limit.
void read_sources(const ImportOptions& options, const AdapterRegistry& adapters, Spool& spool,
                  ImportStats& tally);

}  // namespace recount::capture
