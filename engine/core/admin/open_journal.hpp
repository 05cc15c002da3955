#pragma once

// Functions of <recount/upkeep.hpp>, for a journal that is already open. It may be in a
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
CopiedRecords back_up_new_records(const journal::Journal& source,
                                  const std::filesystem::path& folder,
                                  const std::filesystem::path& into);
// It does not close the journal.
Sequence checkpoint_journal(journal::Journal& journal, const Rules& rules);

// Opening for writing would accept a missing or empty folder as a new journal. This opens such a
// folder for reading instead, which throws NotAJournal.
[[nodiscard]] inline std::unique_ptr<journal::Journal> open_existing_for_writing(
    const std::filesystem::path& folder) {
  using journal::Access;
  auto journal = journal::Journal::open(
      folder, journal::Journal::exists_at(folder) ? Access::write : Access::read);
  journal->check_first_import_finished();
  return journal;
}

}  // namespace recount::core
