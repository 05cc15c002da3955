#include "engine/core/replay/span_replay.hpp"

#include <utility>

#include "engine/core/replay/recovery.hpp"
#include "engine/core/replay/ruleset_records.hpp"
#include "engine/core/storage/retention.hpp"
#include "engine/core/storage/snapshot.hpp"

namespace recount::core {

SpanReplay::SpanReplay(const journal::Journal& journal, const Rules& available)
    : available_(&available),
      replay_(journal, Rules().limit_threads(available.threads())),
      start_(journal.base()) {
  if (start_ == Sequence::none) {
    next_span();
    return;
  }
  const StateStore base = load_base(journal, Rules());
  rules_ = {base.ruleset, base.host_rules};
  begin_span();
  restart();
}

void SpanReplay::begin_span() {
  const journal::Journal& journal = replay_.journal();
  excluded_.clear();
  end_ = Sequence::last;
  // A rebuild runs the machines on all the earlier records too.
  const Sequence after = is_rebuilt_ ? journal.base() : start_;
  for (const Erasure* erasure : replay_.catalog().erasures()) {
    if (erasure->not_replayable.empty() || erasure->last <= after ||
        !read_ruleset_records(journal, rules_.ruleset, start_, erasure->first).empty())
      continue;
    excluded_.insert(erasure->not_replayable.begin(), erasure->not_replayable.end());
    if (const auto snapshot = journal.snapshot_from(std::max(erasure->last, start_ + 1)))
      end_ = std::min(end_, snapshot->sequence);
  }
}

std::vector<std::string> SpanReplay::unchecked_machines() const {
  std::vector<std::string> unchecked;
  for (const std::string& machine : replay_.catalog().machine_names()) {
    if (rules_.ruleset.find(machine) != nullptr && replay_.rules().find(machine) == nullptr)
      unchecked.push_back(machine);
  }
  return unchecked;
}

void SpanReplay::restart(std::string_view excluded) {
  if (!excluded.empty()) excluded_.emplace(excluded);
  for (;;) {
    replay_.restart(rules_.ruleset.own_rules(*available_, excluded_));
    try {
      return load_start();
    } catch (const UnreadableKind& error) {
      if (!excluded_.insert(error.machine()).second) throw;
    }
  }
}

void SpanReplay::load_start() {
  const journal::Journal& journal = replay_.journal();
  if (!rules_.host_rules || start_ <= std::max(journal.base(), Sequence{1}))
    return replay_.seek(start_);
  const std::optional<journal::Snapshot> carried = journal.snapshot(start_, start_ - 1);
  if (!carried) throw_lost_state(journal, start_);
  try {
    replay_.restore(read_snapshot(carried->bytes, replay_.rules()));
  } catch (const DamageError&) {
    throw_lost_state(journal, start_);
  }
  if (replay_.state_store().head != start_) throw_lost_state(journal, start_);
}

bool SpanReplay::next_span() {
  if (is_at_trusted_snapshot()) {
    start_ = end_;
    is_rebuilt_ = false;
    begin_span();
    restart();
    return true;
  }
  std::optional<RulesetRecord> next = replay_.next_ruleset();
  if (!next) return false;
  start_ = replay_.state_store().head + 1;
  rules_ = std::move(*next);
  is_rebuilt_ = !rules_.host_rules && start_ > Sequence{1};
  begin_span();
  const bool runs_no_machine = replay_.rules().machines().empty() &&
                               rules_.ruleset.own_rules(*available_).machines().empty();
  if (is_rebuilt_ && runs_no_machine) {
    replay_.advance_to(start_);
  } else {
    restart();
  }
  return true;
}

bool SpanReplay::matches_quickly(Sequence until, Replay::Checks checks) {
  if (!unchecked_machines().empty()) return false;
  ChecksumVerifier checksums(replay_.fold().state_store(), replay_.catalog());
  if (replay_.matches_recorded(std::min(until, end_), checksums, checks)) return true;
  restart();
  return false;
}

void SpanReplay::advance_to(Sequence until) {
  while (replay_.state_store().head < until || is_at_trusted_snapshot()) {
    std::string unreadable_by;
    if (!matches_quickly(until, Replay::Checks::left_to_the_caller)) {
      walk_span(until, [&](const Replay::Step& step) {
        if (!step.unreadable_by.empty()) unreadable_by = step.unreadable_by;
      });
    }
    if (!unreadable_by.empty()) {
      restart(unreadable_by);
    } else if ((replay_.state_store().head >= until && !is_at_trusted_snapshot()) || !next_span()) {
      return;
    }
  }
}

}  // namespace recount::core
