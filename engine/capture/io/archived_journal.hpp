#pragma once

#include <memory>
#include <string>

#include <recount/error.hpp>

#include "journal/journal.hpp"

namespace recount::capture {

// An import met a journal within an archive, which it cannot merge.
class ArchivedJournal : public UsageError {
 public:
  ArchivedJournal(const std::string& its_archive, std::string its_folder)
      : UsageError(its_archive + ": it holds a journal; unpack it and name the folder"),
        archive(its_archive),
        folder(std::move(its_folder)) {}

  std::string archive;
  std::string folder;  // the start of the paths of its files
};

// Opens a temporary copy of it, for reading. Throws IoError, UsageError, and what an open does.
[[nodiscard]] std::unique_ptr<journal::Journal> open_archived_journal(const std::string& archive,
                                                                      const std::string& folder);

}  // namespace recount::capture
