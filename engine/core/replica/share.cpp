// Implements `share` from recount/upkeep.hpp.
#include <algorithm>
#include <map>
#include <utility>

#include <fmt/core.h>

#include <recount/upkeep.hpp>

#include "engine/core/admin/verify.hpp"
#include "engine/core/storage/catalog_reader.hpp"
#include "engine/core/storage/compactor.hpp"
#include "engine/core/storage/reencode.hpp"
#include "engine/core/storage/snapshot.hpp"
#include "journal/rocksdb/directory.hpp"
#include "journal/shared/appender.hpp"
#include "journal/shared/entry.hpp"
#include "journal/shared/follower.hpp"

namespace recount::core {
namespace {

// Writes the contents of a journal into a new log. An object serves one call.
class LogFiller {
 public:
  LogFiller(const journal::Journal& source, journal::Appender& appender)
      : source_(&source),
        appender_(&appender),
        catalog_(read_catalog(source, Rules())),
        builder_(catalog_, strings_),
        head_(source.base()) {}

  // Returns the state of a cache that has all the entries.
  journal::CacheState run() {
    append(journal::TermEntry{appender_->holder()});
    if (head_ != Sequence::none) {
      send_base();
    } else {
      append(journal::CommitEntry{
          {.catalog = source_->catalog(), .clock_note = source_->clock_note()}});
    }
    send_records();
    source_->read_intact_attachment_indexes([this](journal::AttachmentIndex index) {
      append(journal::CommitEntry{{.attachment_indexes = {std::move(index)}}});
      return true;
    });
    append(journal::CursorsEntry{source_->cursors()});
    if (!source_->import_note().empty()) append(journal::ImportNoteEntry{source_->import_note()});
    return state_;
  }

 private:
  void append(const journal::Entry& entry) {
    state_.last = appender_->append(journal::encode_entry(appender_->epoch(), entry), head_);
  }

  journal::SeedId upload(std::string_view bytes, bool is_temporary) {
    const journal::SeedId seed =
        appender_->upload(bytes, head_, is_temporary, journal::Appender::Pace::full_speed);
    state_.add_snapshot(seed);
    return seed;
  }

  void send_base() {
    journal::BaseSeed seed =
        journal::BaseSeed::of(*source_, source_->base_with_label(), state_.last);
    source_->read_kept_attachments(head_, [&](Sequence sequence, std::string_view bytes) {
      seed.kept_attachments.push_back({sequence, std::string(bytes)});
      return true;
    });
    state_.prune = {state_.last.position, upload(seed.encode(), false)};
    appender_->trim(state_.prune.trimmed, state_.prune.seed);
  }

  // The log can be pruned up to a snapshot only if an entry ends there.
  void send_records() {
    std::map<Sequence, bool> is_temporary_at;
    source_->read_snapshots(
        [&](const journal::Snapshot& snapshot) {
          // An earlier temporary snapshot has been kept as the last state under earlier rules.
          if (!is_temporary_at.empty()) is_temporary_at.rbegin()->second = false;
          is_temporary_at[snapshot.sequence] =
              read_header(snapshot.bytes).last_permanent.has_value();
        },
        source_->head());
    FrameCursor cursor(*source_, catalog_, strings_);
    cursor.scan(Sequence::none, [&](const journal::Frame& /*frame*/) {
      reencode_records(cursor, source_->base(), builder_,
                       [&](const Record& record, auto /*transitions*/) {
                         const auto snapshot = is_temporary_at.find(record.sequence);
                         if (snapshot == is_temporary_at.end()) return;
                         send_frame();
                         send_snapshot(snapshot->second);
                       });
      if (builder_.records() >= records_per_packed_frame / 2) send_frame();
      return true;
    });
    send_frame();
  }

  void send_frame() {
    if (builder_.records() == 0) return;
    journal::CommitEntry entry{builder_.take()};
    const Sequence first = std::exchange(head_, head_ + entry.commit.records) + 1;
    source_->read_attachments(first, [&](Sequence sequence, std::string_view bytes) {
      if (sequence <= head_) entry.commit.attachments.push_back({sequence, std::string(bytes)});
      return sequence <= head_;
    });
    append(std::move(entry));
  }

  // A follower cannot skip the snapshot of a commit, and a permanent snapshot may be a deploy's.
  void send_snapshot(bool is_temporary) {
    const journal::SeedId seed =
        upload(source_->snapshot(head_, head_ - 1).value().bytes, is_temporary);
    is_temporary ? append(journal::SnapshotEntry{seed})
                 : append(journal::CommitEntry{.snapshot = seed});
  }

  const journal::Journal* source_;
  journal::Appender* appender_;
  Catalog catalog_;
  StringPool strings_;
  FrameBuilder builder_;
  Sequence head_;  // the last record that has been sent
  journal::CacheState state_;
};

[[noreturn]] void throw_name_taken(const SharedJournal& journal) {
  throw WrongJournal(
      journal.description() +
      ": the database already has another journal of that name; choose another name");
}

// The folder becomes a cache before the log is finished, so that the two are never both writable.
void move_in(journal::Journal& source, const std::filesystem::path& folder,
             const SharedJournal& journal, journal::SharedLog& log) {
  // Nobody else can claim an unfinished log, so the lease only limits how long a call is retried.
  const journal::Claim claim{.holder = journal::random_token(),
                             .leader = "recount share",
                             .lease = std::chrono::minutes(1)};
  const std::string identity = journal::random_token();
  if (!log.create_unfinished(identity, claim)) throw_name_taken(journal);
  journal::LeaseClock& clock = journal::LeaseClock::system();
  journal::Lease lease(clock, claim.lease, clock.now(), journal.description());
  journal::Appender appender(log, log, lease, claim.holder, Epoch{1}, {});
  const auto throw_unfinished = [&](std::string_view cause) {
    throw Unavailable(fmt::format("{}: sharing {} did not finish, because {}; repeat it",
                                  journal.description(), source.name(), cause));
  };
  try {
    source.store_commit({}, LogFiller(source, appender).run().encode());
  } catch (const Deposed&) {
    throw_unfinished(lease.cause());
  }
  source.close();
  journal::Directory::mark_as_cache(folder, identity);
  if (!appender.release()) throw_unfinished("the database did not confirm the last step");
}

}  // namespace
}  // namespace recount::core

namespace recount {

Verification share(const std::filesystem::path& folder, const SharedJournal& journal,
                   const ShareOptions& options) {
  using journal::Journal;
  // Opening for writing would accept a missing or empty folder as a new journal.
  const auto source = Journal::open(
      folder, Journal::exists_at(folder) ? journal::Access::cache : journal::Access::read);
  source->check_first_import_finished();
  const std::unique_ptr<journal::SharedLog> log = journal.connect(journal);
  log->settings.trusts_server = options.trust_server;
  log->check_server();
  bool is_done = false;
  for (const journal::JournalRow& row : log->list()) {
    if (row.name == journal.name && row.format == journal::unfinished_log_format) continue;
    is_done =
        row.name == journal.name && row.identity == journal::Directory::cached_identity(folder);
    if (!is_done) core::throw_name_taken(journal);
    // The log may since have lost what the folder has.
    try {
      journal::Follower(journal, row.identity, *source).check(*log);
    } catch (const journal::BehindTrim&) {  // NOLINT(bugprone-empty-catch): the log is further
    }
  }
  Verification verification = core::verify_journal(*source, options.rules);
  const auto damage =
      std::ranges::find(verification.faults, false, &Verification::Fault::is_in_rules);
  if (damage != verification.faults.end())
    throw DamageError(damage->message + "; repair the journal before sharing it");
  if (!is_done) core::move_in(*source, folder, journal, *log);
  return verification;
}

}  // namespace recount
