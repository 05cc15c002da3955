#pragma once

// Copies a shared journal into a temporary journal, for a question or a backup. It never writes to
// the database, and does not check the server's settings.

#include <memory>

#include <recount/upkeep.hpp>

#include "journal/journal.hpp"
#include "journal/shared/follower.hpp"

namespace recount::core {

// One thread at a time may use a SharedReader. It throws the errors of journal::Follower.
class SharedReader {
 public:
  // Reads the whole log, including a last entry that is not confirmed yet. After a leader's crash,
  // that entry may have been acknowledged.
  explicit SharedReader(SharedJournal journal);

  // Reads the entries that have been replicated since. It can be repeated after Unavailable.
  void catch_up() { read(journal::Follower::Reach::replicated); }
  [[nodiscard]] Sequence head() const { return copy_->head(); }
  // Opens what has been read so far. The result may outlive the reader, but must not be used during
  // a `catch_up`.
  [[nodiscard]] std::unique_ptr<journal::Journal> open() const;
  [[nodiscard]] JournalInfo info() const;

 private:
  void read(journal::Follower::Reach reach);

  SharedJournal journal_;
  std::unique_ptr<journal::SharedLog> log_;
  std::shared_ptr<journal::Store> store_;
  std::unique_ptr<journal::Journal> copy_;
  std::unique_ptr<journal::Follower> follower_;
};

}  // namespace recount::core
