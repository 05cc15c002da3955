#include "engine/core/replica/term_impl.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "engine/core/write/engine_impl.hpp"

namespace recount::core {
namespace {

bool runs_in_real_time(const journal::Lease& lease) {
  return &lease.clock() == &journal::LeaseClock::system();
}

}  // namespace

TermImpl::TermImpl(const SharedJournal& journal, journal::SharedLog& log,
                   std::unique_ptr<journal::SharedLog> bulk_log, const journal::Claim& claim,
                   const Start& start, journal::LeaseClock& clock, Hooks hooks)
    : name_(claim.leader),
      hooks_(std::move(hooks)),
      bulk_log_(std::move(bulk_log)),
      lease_(clock, claim.lease, start.sent_at, journal.description()),
      appender_(log, *bulk_log_, lease_, claim.holder, start.epoch, start.last_entry),
      lease_thread_(repeat(&TermImpl::keep_lease)) {}

std::jthread TermImpl::repeat(void (TermImpl::*work)()) {
  if (!runs_in_real_time(lease_)) return {};
  const Duration interval = std::min<Duration>(lease_.length() / 20, std::chrono::milliseconds(50));
  return std::jthread([this, work, interval](const std::stop_token& stop) {
    try {
      for (; !stop.stop_requested() && !lease_.has_ended(); lease_.clock().sleep(interval, stop))
        (this->*work)();
    } catch (const std::bad_alloc&) {
      lease_.end("out of memory");
    }
  });
}

bool TermImpl::catch_up(Standby& standby) {
  const std::string& holder = appender_.holder();
  for (bool has_all = false; !has_all;) {
    has_all = appender_.with_bulk_log(
        [&](journal::SharedLog& log) { return standby.follow(log, holder); });
    if (standby.row().holder != holder) return false;
  }
  // Otherwise the engine would offer records at which no cursor can be set.
  appender_.with_bulk_log([&](journal::SharedLog& log) { standby.prune_like_log(log); });
  return true;
}

void TermImpl::start(Standby& standby, const Engine::Options& options) {
  cache_ = standby.cache();
  leader_.emplace(*cache_, appender_, lease_);
  engine_.emplace(
      std::make_unique<EngineImpl>(cache_, options, SystemClocks(), standby.take_state()));
  upkeep_thread_ = repeat(&TermImpl::do_upkeep);
  if (!runs_in_real_time(lease_)) return;
  end_thread_ = std::jthread([this](const std::stop_token& stop) {
    lease_.wait_for_end(stop);
    EngineImpl::of(engine()).on_term_ended();
  });
}

TermImpl::~TermImpl() {
  const std::string problem =
      lease_.has_ended() && !appender_.is_released() ? lease_.describe_end() : "";
  upkeep_thread_.request_stop();
  try {
    if (engine_) engine_->close();
  } catch (...) {  // NOLINT(bugprone-empty-catch): what was acknowledged is in the log
  }
  try {
    appender_.release();
  } catch (...) {  // NOLINT(bugprone-empty-catch): a standby then waits for a lease
  }
  end_thread_ = {};
  upkeep_thread_ = {};
  lease_thread_ = {};
  hooks_.on_closed(problem);
}

void TermImpl::wait(const std::stop_token& stop) {
  std::stop_source either;
  const auto request_stop = [&either] { either.request_stop(); };
  const std::stop_callback on_stop(stop, request_stop);
  const std::stop_callback on_handover(should_hand_over_.get_token(), request_stop);
  lease_.wait_for_end(either.get_token());
}

void TermImpl::do_upkeep() try {
  const Duration now = lease_.clock().now();
  if (now - synced_at_ >= cache_sync_interval) {
    cache_->sync(cache_->head());
    synced_at_ = now;
  }
  leader_.value().delete_unused();
  if (announced_at_ && now - *announced_at_ < lease_.length() / 10) return;
  announced_at_ = now;
  serve_other_replicas();
} catch (const Deposed&) {  // NOLINT(bugprone-empty-catch): the term has ended, or is handing over
} catch (const std::exception& error) {
  leader_.value().end_term(error.what());
}

// A standby under other rules starts from a snapshot of these rules. The more recent that is, the
// fewer records it must be able to replay if this leader crashes.
void TermImpl::serve_other_replicas() {
  const std::vector<journal::Member> others =
      appender_.with_bulk_log([this](journal::SharedLog& log) {
        return log.announce({.name = name_, .is_warm = true}, membership_for(lease_.length()));
      });
  if (hooks_.should_hand_over(others)) request_handover();
  const Duration now = lease_.clock().now();
  if (std::ranges::none_of(others, &journal::Member::wants_snapshot) ||
      (snapshot_shared_at_ && now - *snapshot_shared_at_ < lease_.length()))
    return;
  snapshot_shared_at_ = now;
  EngineImpl::of(engine()).group_commit().commit_with_snapshot(SnapshotPolicy::when_idle);
  leader_.value().share_newest_snapshot(journal::Appender::Pace::half_speed);
}

}  // namespace recount::core
