#include "engine/core/replay/replay.hpp"

#include <algorithm>
#include <vector>

#include <fmt/core.h>

#include <recount/error.hpp>

#include "engine/core/state/prefetcher.hpp"
#include "engine/core/state/target_prefetcher.hpp"
#include "engine/core/storage/catalog_reader.hpp"
#include "engine/core/storage/frame_cursor.hpp"
#include "engine/core/storage/index.hpp"
#include "engine/core/storage/retention.hpp"
#include "engine/core/storage/snapshot.hpp"

namespace recount::core {

Replay::Replay(const journal::Journal& journal, Rules rules)
    : journal_(&journal),
      rules_(std::move(rules)),
      partitioning_{.threads = rules_.threads()},
      ruleset_(Ruleset::of(rules_)),
      catalog_(read_catalog(journal, rules_)),
      fold_(rules_, catalog_) {}

void Replay::restart(Rules rules) {
  restore({});
  set_profiles(std::move(rules));
  catalog_.match(rules_);
}

void Replay::set_profiles(Rules rules) {
  rules_ = std::move(rules);
  ruleset_ = Ruleset::of(rules_);
}

void Replay::restore(StateStore state_store) {
  fold_.replace_state_store(std::move(state_store));
  restored_from_ = fold_.state_store().head;
}

void Replay::switch_to(const journal::Journal& journal) {
  refresh_catalog(catalog_, journal, rules_);
  journal_ = &journal;
}

void Replay::fold_until(Sequence until, bool needs_recorded, auto step) {
  if (state_store().head >= until) return;
  FrameCursor cursor(*journal_, catalog_, fold_.state_store().strings);
  TargetPrefetcher targets(state_store());
  CascadePrefetcher cascades;
  const auto fold_frame = [&, step](const journal::Frame& frame) {
    fold_.state_store().sweep_unused_strings();
    TransitionReader& transitions = cursor.transition_reader();
    const std::size_t first = state_store().head + 1 - frame.first;
    const std::size_t end = std::min(until, frame.last()) - frame.first + 1;
    for (std::size_t index = 0; needs_recorded && index < first; ++index)
      transitions.read(cursor.records()[index], recorded_);
    const std::span<const Record> records = cursor.records().subspan(first, end - first);
    const auto target_of = [records](std::size_t index) { return records[index].resource; };
    const std::span<Resource* const> hints = targets.start(records.size(), target_of);
    std::span<const FrameChecksum> later = cursor.checksums();
    while (!later.empty() && later.front().sequence <= state_store().head) later = later.subspan(1);
    for (std::size_t index = 0; const Record& record : records) {
      targets.step(index, target_of);
      if (const std::size_t ahead = index + CascadePrefetcher::distance; ahead < records.size())
        cascades.step(hints[ahead]);
      std::span<const FrameChecksum> checksums;
      if (!later.empty() && later.front().sequence == record.sequence) [[unlikely]]
        checksums = take_checksums_of_first_record(later);
      if (!step(record, hints[index++], transitions, checksums)) return false;
    }
    return state_store().head < until;
  };
  cursor.scan(state_store().head + 1, fold_frame,
              [this](const journal::Frame& /*frame*/) { return state_store().head + 1; });
}

void Replay::seek(Sequence until) {
  // Another thread may prune the records that this replay is about to read. In that case, start
  // again from the new base.
  for (;;) {
    const Sequence base = journal_->base();
    if (until != Sequence::none) journal_->check_not_pruned(until);
    try {
      restore_snapshot(until);
      if (until != Sequence::none && state_store().head < base) restore_base();
      return advance_to(until);
    } catch (const PrunedError&) {
      if (journal_->base() == base) throw;
    }
  }
}

void Replay::restore_base() {
  restore(load_base(*journal_, rules_));
  if (!ruleset_.agrees_with(state_store().ruleset))
    fold_.reevaluate_all(stamp_of(*journal_, restored_from_));
}

void Replay::advance_to(Sequence until) {
  if (state_store().head == Sequence::none && journal_->base() != Sequence::none) restore_base();
  if (until != Sequence::none && until < state_store().head) journal_->check_not_pruned(until);
  const bool needs_recorded = catalog_.has_unknown_machine();
  bool has_same_rules = false;
  bool is_after_ruleset = true;
  const auto step = [&](const Record& record, Resource* cached, TransitionReader& transitions,
                        std::span<const FrameChecksum> /*checksums*/) {
    if (needs_recorded) transitions.read(record, recorded_);
    // A record that was written under the same rules is known to apply, so the fold can
    // skip the cost of preparing to undo it.
    if (has_same_rules) {
      fold_.redo(record, cached);
    } else {
      std::ignore = fold_.try_apply(record);
      fold_.accept(record);
    }
    if (needs_recorded) fold_.apply_recorded(recorded_);
    is_after_ruleset = record.type == RecordType::ruleset;
    return !is_after_ruleset;
  };
  while (std::exchange(is_after_ruleset, false)) {
    has_same_rules = ruleset_.agrees_with(state_store().ruleset);
    std::ignore = replay_by_partition(fold_, {*journal_, rules_, catalog_, until, has_same_rules},
                                      partitioning_);
    fold_until(until, needs_recorded, step);
  }
}

// An event that does not decode is damaged, unless it fits the schema that it was stored with. It
// then holds a number or an enum value that is too large for this build.
Outcome Replay::apply_or_refuse(const Record& record, std::string& unreadable_by) {
  try {
    return fold_.try_apply(record);
  } catch (const MachineError& error) {
    return {.code = Outcome::refused, .why = error.what()};
  } catch (const UnreadableKind& error) {
    unreadable_by = error.machine();
    return {.code = Outcome::refused, .why = error.what()};
  } catch (const DamageError& error) {
    if (record.type != RecordType::event) throw;
    const Catalog::Entry& event = catalog_.at(record.catalog_id, Catalog::Category::event);
    const Resource* target = state_store().find(record.resource);
    const auto unchanged = Conversion::between(event.schema, event.schema);
    if (!unchanged || target == nullptr || target->machine != event.definition) throw;
    std::ignore = (*unchanged)(record.payload);
    unreadable_by = event.machine;
    return {
        .code = Outcome::refused,
        .why = fmt::format("this build cannot read the event {}: {}", event.name, error.what())};
  }
}

void Replay::walk(Sequence until, bool stops_at_ruleset, const Observer& observe) {
  const auto step = [&](const Record& record, Resource* /*cached*/, TransitionReader& transitions,
                        std::span<const FrameChecksum> checksums) {
    if (stops_at_ruleset && record.type == RecordType::ruleset) return false;
    transitions.read(record, recorded_);
    std::string unreadable_by;
    const Outcome outcome = apply_or_refuse(record, unreadable_by);
    fold_.accept(record);
    if (catalog_.has_unknown_machine()) fold_.apply_recorded(recorded_);
    observe({record, outcome, fold_.transitions(), recorded_, checksums, unreadable_by});
    return true;
  };
  fold_until(until, true, step);
}

void Replay::walk(Sequence until, const Observer& observe) { walk(until, false, observe); }

void Replay::walk_span(Sequence until, const Observer& observe) { walk(until, true, observe); }

bool Replay::matches_recorded(Sequence until, ChecksumVerifier& checksums, Checks checks) try {
  const auto check = [&](auto recorded, auto machines, auto replayed) {
    checksums.expect(recorded);
    return checksums.is_expected(machines, replayed);
  };
  bool matches = replay_by_partition(fold_,
                                     {.journal = *journal_,
                                      .rules = rules_,
                                      .catalog = catalog_,
                                      .until = until,
                                      .check_checksums = check,
                                      .computes_checksums = checks == Checks::at_every_checksum},
                                     partitioning_);
  const auto step = [&](const Record& record, Resource* cached, TransitionReader& transitions,
                        std::span<const FrameChecksum> recorded) {
    if (record.type == RecordType::ruleset) return false;
    matches = fold_.redo(record, cached) && transitions.match(record, fold_.transitions());
    if (recorded.empty() || !matches) return matches;
    checksums.expect(recorded);
    matches = checks == Checks::left_to_the_caller || checksums.matches();
    return matches;
  };
  if (matches) fold_until(until, true, step);
  return matches;
} catch (const MachineError&) {
  return false;
} catch (const UnreadableKind&) {
  return false;
} catch (const DamageError&) {
  return false;
}

std::optional<RulesetRecord> Replay::next_ruleset() const {
  const Sequence next = state_store().head + 1;
  std::optional<RulesetRecord> found;
  FrameCursor cursor(*journal_);
  cursor.scan(next, [&](const journal::Frame& frame) {
    const Record& record = cursor.records()[next - frame.first];
    if (record.type == RecordType::ruleset) found = RulesetRecord::decode(record.payload);
    return false;
  });
  return found;
}

// Try only the newest intact snapshot. If it was written under other rules, the older snapshots
// probably were too.
void Replay::restore_snapshot(Sequence latest) {
  const std::optional<journal::Snapshot> snapshot =
      journal_->snapshot(latest, std::max(state_store().head, journal_->base()));
  if (!snapshot) return;
  std::optional<StateStore> loaded = try_load_snapshot(snapshot->bytes, rules_);
  if (!loaded || loaded->head != snapshot->sequence) return;
  restore(std::move(*loaded));
}

}  // namespace recount::core
