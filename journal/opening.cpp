// The Journal functions that open a folder and check that nothing acknowledged is missing, or that
// look at a folder without opening it.
#include "journal/journal.hpp"

#include <thread>
#include <utility>

#include <fmt/core.h>

#include <recount/error.hpp>

#include "journal/rocksdb/directory.hpp"
#include "journal/rocksdb/head_mark.hpp"

namespace recount::journal {

std::unique_ptr<Journal> Journal::open(const std::filesystem::path& folder, Access access) {
  return open_with_retries(folder, access, true);
}

std::unique_ptr<Journal> Journal::open_to_verify(const std::filesystem::path& folder) {
  return open_with_retries(folder, Access::read, false);
}

std::unique_ptr<Journal> Journal::open_with_retries(const std::filesystem::path& folder,
                                                    Access access, bool needs_known_end) {
  // A reader can race with a writer, which may delete a file after the reader has listed it but
  // before the reader has opened it. So a reader retries while the journal has a writer.
  constexpr int max_attempts = 50;
  for (int attempt = 1;; ++attempt) {
    const bool had_writer = access == Access::read && has_writer(folder);
    std::unique_ptr<Journal> journal;
    try {
      auto store = std::make_unique<Directory>(folder, access);
      const HeadMark::Reading acknowledged = store->acknowledged();
      journal = std::make_unique<Journal>(std::move(store), folder.string());
      journal->check_complete(acknowledged.position);
      journal->is_end_known_ =
          !acknowledged.is_lost ||
          Directory::is_end_known(folder, {journal->head(), journal->stored_cursors().first});
      if (needs_known_end) journal->check_end_known();
    } catch (const Error&) {
      const bool may_be_a_race = had_writer || (access == Access::read && has_writer(folder));
      if (attempt == max_attempts || !may_be_a_race) throw;
      std::this_thread::sleep_for(std::chrono::milliseconds(attempt));
      continue;
    }
    if (access == Access::read) journal->check_first_import_finished();
    return journal;
  }
}

// Throws DamageError if the journal holds less than the head mark says was acknowledged, or if the
// first frame after the base or the first unpacked frame cannot be read.
void Journal::check_complete(DurablePosition acknowledged) const {
  if (head() < acknowledged.head) {
    throw DamageError(fmt::format("{}: damaged: it ends at record {}, but {} were acknowledged",
                                  name_, number(head()), number(acknowledged.head)));
  }
  if (stored_cursors().first < acknowledged.cursor_changes)
    throw DamageError(name_ + ": damaged: an acknowledged change to a cursor is missing");
  for (const Sequence first : {base() + 1, packed() + 1})
    read(first, [](const Frame& /*frame*/) { return false; });
}

void Journal::check_end_known() const {
  if (is_end_known_) return;
  throw DamageError(fmt::format(
      "{}: damaged: HEAD is missing or corrupt, so its end is unknown, and there may have been "
      "records after record {}; run repair to copy what is there into a new journal",
      name_, number(head())));
}

bool Journal::has_writer(const std::filesystem::path& folder) {
  return Directory::has_writer(folder);
}

bool Journal::exists_at(const std::filesystem::path& folder) {
  return Directory::has_format(folder);
}

bool Journal::is_being_created(const std::filesystem::path& folder) {
  return Directory::is_being_created(folder);
}

std::optional<Sequence> Journal::read_acknowledged_head(const std::filesystem::path& folder) {
  const HeadMark::Reading mark = HeadMark::read(folder);
  return mark.is_lost ? std::nullopt : std::optional(mark.position.head);
}

std::uint64_t Journal::size_on_disk(const std::filesystem::path& folder) {
  std::uint64_t bytes = 0;
  std::error_code error;  // a writer may delete a file during the listing
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder, error)) {
    const std::uint64_t size = entry.file_size(error);
    if (!error) bytes += size;
  }
  return bytes;
}

}  // namespace recount::journal
