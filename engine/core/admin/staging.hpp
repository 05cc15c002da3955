#pragma once

#include <filesystem>
#include <functional>

#include "journal/journal.hpp"

namespace recount::core {

// Makes a new journal out of the one in `original`. It opens only once `write` has returned.
void write_staged_journal(const std::filesystem::path& original, const std::filesystem::path& into,
                          const std::function<void(journal::Journal&)>& write);

}  // namespace recount::core
