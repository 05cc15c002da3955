#pragma once

// Prunes a journal that has attachments.

#include <filesystem>

#include <recount/upkeep.hpp>

#include "journal/journal.hpp"

namespace recount::core {

// Like `recount::prune`, but keeps the attachments that `select` chooses.
Pruning prune_journal(const std::filesystem::path& folder, const PruneOptions& options,
                      const journal::AttachmentSelector& select);

}  // namespace recount::core
