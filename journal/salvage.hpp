#pragma once

// Recovers the intact entries from the files of a journal that may be too damaged to open. This is
// the first step of `repair`.

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "journal/journal.hpp"

namespace recount::journal {

// Everything that could be recovered from a journal's files.
struct Salvage {
  // A temporary journal that holds the intact entries. It has no base. Any record may be missing
  // from it, and it may include records that had been pruned.
  std::unique_ptr<Journal> journal;
  Sequence base{};  // the latest base that was found
  std::string base_label;
  Sequence acknowledged{};          // the head, according to the surviving copies of the head mark
  bool is_end_known = true;         // false if the head mark is lost
  bool has_latest_cursors = true;   // false if an acknowledged change to a cursor was lost
  std::vector<std::string> faults;  // a message for each damaged file or entry
};

// Changes nothing in the folder. Throws NotAJournal, JournalInUse, VersionError or IoError.
[[nodiscard]] Salvage salvage(const std::filesystem::path& folder);

}  // namespace recount::journal
