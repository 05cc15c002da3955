#pragma once

// Three functions of <recount/upkeep.hpp>, for a journal that is already open. It may be in a
// folder, or be a copy of a shared journal.

#include <filesystem>

#include <recount/upkeep.hpp>

#include "journal/journal.hpp"

namespace recount::core {

// Leaves `has_writer`, `bytes`, `epoch` and `leader` unset.
[[nodiscard]] JournalInfo describe_journal(const journal::Journal& journal);
// `folder` is where `source` is, and is empty if it has no folder.
recount::Verification back_up_journal(const journal::Journal& source,
                                      const std::filesystem::path& folder,
                                      const std::filesystem::path& into, const Rules& rules);
[[nodiscard]] DeployReport preview_journal(const journal::Journal& journal, const Rules& rules,
                                           const PreviewOptions& options);

}  // namespace recount::core
