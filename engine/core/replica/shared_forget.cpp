// Also implements `forget` from recount/upkeep.hpp, for a shared journal.
#include "engine/core/replica/shared_forget.hpp"

#include <thread>

#include <fmt/core.h>

#include "engine/core/storage/compactor.hpp"
#include "engine/core/storage/retention.hpp"
#include "journal/shared/follower.hpp"
#include "journal/shared/leader.hpp"

namespace recount::core {
namespace {

// A holder that has not handed over may still be leading, until its lease has passed unrenewed.
void claim_unless_led(const SharedJournal& journal, journal::SharedLog& log,
                      const journal::JournalRow& row, const journal::Claim& claim) {
  if (!row.live_leader() && !row.holder.empty()) journal::LeaseClock::system().sleep(row.lease, {});
  if (!row.live_leader() && log.claim(row, claim)) return;
  throw JournalInUse(fmt::format(
      "{}: a replica leads it; call Engine::forget in the leader, or stop all the replicas first",
      journal.description()));
}

}  // namespace

Forgetting forget_in_shared_journal(const SharedJournal& journal, const ForgetOptions& options,
                                    const ShareOptions& access,
                                    const AttachmentSubjects& subjects) {
  const std::unique_ptr<journal::SharedLog> log = journal.connect(journal);
  const std::unique_ptr<journal::SharedLog> bulk_log = journal.connect(journal);
  log->settings.trusts_server = bulk_log->settings.trusts_server = access.trust_server;
  log->check_server();
  const journal::JournalRow row = journal::usable_row(journal, log->list());
  const journal::Claim claim{.holder = journal::random_token(),
                             .leader = "recount forget",
                             .lease = std::chrono::seconds(10)};
  claim_unless_led(journal, *log, row, claim);

  // The appender renews the lease before its first entry, and so finds out if it has been lost.
  journal::LeaseClock& clock = journal::LeaseClock::system();
  journal::Lease lease(clock, claim.lease, clock.now(), journal.description());
  const std::vector<journal::StoredEntry> last = log->read(row.last, 1).value().entries;
  journal::Appender appender(*log, *bulk_log, lease, claim.holder, row.epoch + 1, last.at(0).id);
  const auto release = [](journal::Appender* claimed) { claimed->release(); };
  const std::unique_ptr<journal::Appender, decltype(release)> claimed(&appender, release);
  const std::jthread renewer([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); clock.sleep(claim.lease / 20, stop)) appender.keep_lease();
  });

  journal::Journal copy(journal::make_temp_store(), journal.description());
  journal::Follower follower(journal, row.identity, copy);
  for (bool has_all = false; !has_all;) {
    has_all = appender.with_bulk_log([&](journal::SharedLog& reader) {
      return follower.follow(reader, journal::Follower::Reach::last);
    });
    while (needs_compaction(copy, copy.head())) compact_next(copy, copy.head());
  }
  // A leader may have been stopped between a prune's entry and its trim.
  if (const Sequence base = follower.state().prune.seed.record;
      base > copy.base() && appender.with_bulk_log([&](journal::SharedLog& reader) {
        return follower.fetch_base_snapshot(reader);
      }))
    prune_to(copy, base);
  const journal::Leader leader(copy, appender, lease);
  return forget_in_journal(copy, options, access.rules, subjects);
}

}  // namespace recount::core

recount::Forgetting recount::forget(const SharedJournal& journal, const ForgetOptions& options,
                                    const ShareOptions& access) {
  return core::forget_in_shared_journal(journal, options, access, {});
}
