#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "journal/journal.hpp"

namespace recount::journal {

// All that is sound in a journal's files, whether or not the journal opens.
struct Salvage {
  // A temporary one, with no base. Any of its records may be missing, and it may have some that had
  // been pruned.
  std::unique_ptr<Journal> journal;
  Sequence base{};
  Sequence acknowledged{};  // by what is left of the head marks
  bool has_latest_cursors = true;
  std::vector<std::string> faults;
};

// It changes nothing in the folder. Throws NotAJournal, JournalInUse, VersionError or IoError.
[[nodiscard]] Salvage salvage(const std::filesystem::path& folder);

}  // namespace recount::journal
