#include "engine/core/replica/standby.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "engine/core/deploy/deploy.hpp"
#include "engine/core/deploy/unique_check.hpp"
#include "engine/core/storage/catalog_reader.hpp"
#include "engine/core/storage/compactor.hpp"
#include "engine/core/storage/journal_origin.hpp"
#include "engine/core/storage/retention.hpp"
#include "engine/core/storage/snapshot.hpp"

namespace recount::core {
namespace {

// Returns the message with which `work` refuses the journal, or an empty string.
std::string refusal_by(const auto& work) try {
  work();
  return {};
} catch (const VersionError& error) {
  return error.what();
} catch (const MachineError& error) {
  return error.what();
}

// The time does not matter, because the result is not stored.
Deployed try_deploy(Replay& replay, const Rules& rules) {
  return deploy(replay, rules, [](Time head) { return head; });
}

// Each deploy stores a snapshot, so the newest snapshot has the journal's latest rules.
Ruleset latest_ruleset(const journal::Journal& journal) {
  if (const auto snapshot = journal.snapshot(journal.head()))
    return read_header(snapshot->bytes).ruleset;
  return Replay(journal, Rules()).next_ruleset().value_or(RulesetRecord()).ruleset;
}

bool is_capture(const journal::Journal& journal) {
  return origin_of(journal, read_catalog(journal, Rules())) == JournalOrigin::capture;
}

}  // namespace

Standby::Standby(const SharedJournal& journal, std::string identity,
                 std::shared_ptr<journal::Journal> cache, Rules rules)
    : cache_(std::move(cache)),
      rules_(std::move(rules)),
      follower_(journal, std::move(identity), *cache_) {}

bool Standby::follow(journal::SharedLog& log, std::string_view own_claim) {
  const bool has_caught_up = follower_.follow(log, journal::Follower::Reach::replicated, own_claim);
  advance_state();
  // After a claim, the compaction is left to the engine.
  while (own_claim.empty() && needs_compaction(*cache_, cache_->head())) {
    cache_->sync(cache_->head());
    compact_next(*cache_, cache_->head());
  }
  return has_caught_up;
}

// If the result differs, the leader's build has changed a machine without a new revision, or a
// machine is not pure. `load_state` then decides as an engine would.
void Standby::advance_state() {
  if (loaded_at_ != follower_.rule_changes()) return drop_state();
  if (!replay_ || !checksums_ || replay_->state_store().head == cache_->head()) return;
  replay_->switch_to(*cache_);
  const bool is_same =
      replay_->matches_recorded(cache_->head(), *checksums_, Replay::Checks::left_to_the_caller) &&
      replay_->state_store().head == cache_->head() && checksums_->matches();
  if (!is_same) drop_state();
}

void Standby::drop_state() {
  checksums_.reset();
  replay_.reset();
  loaded_at_.reset();
}

void Standby::prepare(journal::SharedLog& log) {
  prune_like_log(log);
  if (!refusal_.empty() && refusal().empty()) drop_state();
  if (!loaded_at_) load_state();
  if (!is_warm() && checked_snapshot_ != follower_.state().last_snapshot) check_rules();
}

void Standby::load_state() {
  loaded_at_ = follower_.rule_changes();
  refusal_.clear();
  checked_snapshot_.reset();
  awaited_snapshot_.reset();
  const Ruleset latest = latest_ruleset(*cache_);
  has_older_rules_ = std::ranges::any_of(rules_.machines(), [&](const Definition* machine) {
    const Ruleset::Machine* stored = latest.find(machine->name);
    return stored != nullptr && stored->revision > machine->revision;
  });
  // An engine opens a capture in another way.
  if (is_capture(*cache_)) return;
  if (cache_->head() == Sequence::none || latest == Ruleset::of(rules_)) {
    auto replay = std::make_unique<Replay>(*cache_, rules_);
    std::ignore = refusal_by([&] {
      if (const Deployed deployed = try_deploy(*replay, rules_);
          !deployed.record && !deployed.needs_snapshot)
        replay_ = std::move(replay);
    });
  }
  if (replay_) checksums_.emplace(replay_->fold().state_store(), replay_->catalog());
}

std::string Standby::refusal_at_head() const {
  return refusal_by([this] {
    Replay replay(*cache_, rules_);
    std::ignore = try_deploy(replay, rules_);
  });
}

// A leader that hands over stores a snapshot, so the rules need not accept the records after the
// newest one. But an old snapshot may lack a state that the rules cannot read. So unless they
// accept the whole journal, the verdict waits for a snapshot that has all of its present records.
void Standby::check_rules() {
  checked_snapshot_ = follower_.state().last_snapshot;
  if (is_capture(*cache_)) return;
  if (!awaited_snapshot_) {
    awaited_snapshot_ = refusal_at_head().empty() ? Sequence::none : cache_->head();
    if (awaited_snapshot_ == Sequence::none) return;
  }
  refused_at_ = basis(false);
  refusal_ = refusal_by([this] {
    Replay replay(*cache_, rules_);
    replay.catalog().check_same_fields();
    const Recovered recovered =
        recover(replay, rules_,
                {.until = std::max(refused_at_.snapshot, Sequence{1}), .is_for_deploy = true});
    check_has_every_machine(replay);
    check_unique_indexes(replay, replay.state_store().unique_indexes, recovered.plan.changed);
  });
}

void Standby::check_latest_records() {
  if (is_warm() || !refusal().empty() || follower_.state().last_snapshot == cache_->head() ||
      is_capture(*cache_))
    return;
  note_refusal(refusal_at_head());
}

void Standby::note_refusal(std::string message) {
  refusal_ = std::move(message);
  refused_at_ = basis(true);
}

Standby::Basis Standby::basis(bool includes_head) const {
  return {follower_.rule_changes(), follower_.state().last_snapshot,
          includes_head ? cache_->head() : Sequence::none};
}

std::string Standby::refusal() const {
  return refused_at_ == basis(refused_at_.head != Sequence::none) ? refusal_ : "";
}

std::string Standby::problem() const {
  if (std::string refused = refusal(); !refused.empty()) return refused;
  if (awaited_snapshot_ <= follower_.state().last_snapshot) return {};
  return cache_->name() +
         ": this build's rules differ from the leader's, so it is waiting for the leader's next "
         "snapshot to check them against";
}

void Standby::prune_like_log(journal::SharedLog& log) {
  const Sequence base = follower_.state().prune.seed.record;
  if (base > cache_->base() && base <= cache_->prune_limit() && follower_.fetch_base_snapshot(log))
    prune_to(*cache_, base);
  finish_pruning(*cache_);
}

WarmState Standby::take_state() {
  checksums_.reset();
  if (replay_) replay_->switch_to(*cache_);
  const journal::CacheState state = follower_.state();
  return {std::move(replay_), state.last_snapshot, state.last_permanent};
}

}  // namespace recount::core
