#pragma once

// Writes a new journal for a backup or a repair, in such a way that an unfinished copy can never be
// opened as a journal.

#include <filesystem>
#include <functional>

#include "journal/journal.hpp"

namespace recount::core {

// Opens a staged journal in `into`, calls `write` to fill and close it, and then publishes it.
// Until then, the new journal cannot be opened. `original` is the folder that is being copied.
// Throws UsageError if `into` is an empty path, is inside `original` or is already a journal.
void write_staged_journal(const std::filesystem::path& original, const std::filesystem::path& into,
                          const std::function<void(journal::Journal&)>& write);

}  // namespace recount::core
