#pragma once

// Opens a journal that has been packed into a tar or zip archive.

#include <memory>
#include <string>

#include <recount/error.hpp>

#include "journal/journal.hpp"

namespace recount::capture {

// Thrown when an import finds a journal inside an archive, because it cannot merge such a journal.
// The caller can pass `archive` and `folder` to `open_archived_journal` instead.
class ArchivedJournal : public UsageError {
 public:
  ArchivedJournal(const std::string& archive_path, std::string journal_folder)
      : UsageError(archive_path + ": it holds a journal; unpack it and name the folder"),
        archive(archive_path),
        folder(std::move(journal_folder)) {}

  std::string archive;
  std::string folder;  // the path prefix of the journal's files inside the archive
};

// Unpacks the journal into a temporary folder, and opens that copy for reading. Throws IoError,
// UsageError, and any error that `Journal::open` throws.
[[nodiscard]] std::unique_ptr<journal::Journal> open_archived_journal(const std::string& archive,
                                                                      const std::string& folder);

}  // namespace recount::capture
