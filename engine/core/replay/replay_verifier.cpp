#include "engine/core/replay/replay_verifier.hpp"

#include <algorithm>
#include <iterator>

#include <fmt/core.h>

#include "engine/core/replay/span_replay.hpp"
#include "engine/core/replay/step_comparer.hpp"
#include "engine/core/storage/snapshot.hpp"

namespace recount::core {
namespace {

using Differences = std::vector<ReplayDifference>;

void append(Differences& all, Differences more) {
  std::ranges::move(more, std::back_inserter(all));
}

// Checks one span after another, and fills in a report.
class ReplayVerifier {
 public:
  ReplayVerifier(const journal::Journal& journal, const Rules& rules, Sequence until)
      : rules_(&rules),
        ruleset_(Ruleset::of(rules)),
        until_(until),
        spans_(journal, rules),
        report_{.base = journal.base()} {}

  ReplayReport run() {
    const Replay& replay = spans_.replay();
    if (until_ == Sequence::none) spans_.replay().restart(Rules());
    while (replay.state_store().head != Sequence::none) {
      check_span();
      const bool is_done = replay.state_store().head >= until_ && !spans_.is_at_trusted_snapshot();
      if (is_done || !spans_.next_span()) break;
    }
    report_.lacks_every_machine = lacks_every_machine(replay.catalog().machine_names());
    report_.records = replay.state_store().head;
    report_.resources = replay.state_store().size();
    report_.digest = digest(replay.state_store());
    return std::move(report_);
  }

 private:
  // Every command has the built-in machines, so they do not count beside a host's own.
  [[nodiscard]] bool lacks_every_machine(const MachineNames& used) const {
    bool lacks_one = false;
    for (const std::string& name : used) {
      const Definition* machine = rules_->find(name);
      if (machine != nullptr && !machine->is_built_in) return false;
      lacks_one = lacks_one || machine == nullptr;
    }
    return lacks_one;
  }

  void check_span() {
    const StateStore& state_store = spans_.replay().state_store();
    check_ruleset(state_store.ruleset);
    if (spans_.is_rebuilt()) check_rebuilt_statuses();
    if (!spans_.matches_quickly(until_, Replay::Checks::at_every_checksum)) list_differences();
    const Sequence first = std::max(spans_.start(), report_.base + 1);
    if (first > state_store.head) return;
    if (!ruleset_.agrees_with(state_store.ruleset))
      report_.last_under_other_rules = state_store.head;
    std::vector<std::string> machines = spans_.unchecked_machines();
    if (machines.empty()) return;
    const Rules own = state_store.ruleset.own_rules(*rules_);
    const bool is_for_erasure =
        spans_.has_forgotten_children() &&
        std::ranges::all_of(machines, [&](const std::string& name) { return own.find(name); });
    report_.unchecked.push_back({first, state_store.head, std::move(machines), is_for_erasure});
  }

  void check_ruleset(const Ruleset& stored) {
    for (const std::string& machine : ruleset_.changed_without_new_revision(stored)) {
      report_.differences.push_back({.sequence = spans_.start(),
                                     .name = {.kind = "machine", .name = machine},
                                     .field = "table",
                                     .recorded = "as it was written",
                                     .replayed = "changed, at the same revision",
                                     .nondeterminism = true});
    }
    for (const Ruleset::Machine& machine : stored.machines) {
      if (rules_->find(machine.name) == nullptr &&
          std::ranges::count(report_.unverified, machine.name) == 0)
        report_.unverified.push_back(machine.name);
    }
  }

  // The writer recorded the statuses that its own rebuild gave.
  void check_rebuilt_statuses() {
    StateStore& rebuilt = spans_.replay().fold().state_store();
    if (spans_.replay().rules().machines().empty()) return;
    Replay recorded(spans_.replay().journal(), Rules());
    recorded.seek(spans_.start());
    const StateStore& original = recorded.state_store();
    for (const Resource* resource : rebuilt.sorted_by_incarnation()) {
      const Resource* other = original.find(resource->incarnation);
      std::vector<Transition> differences;
      diff(other != nullptr
               ? original.packed_status_of(*other).copy_to_pool(original.strings, rebuilt.strings)
               : PackedStatus(),
           rebuilt.packed_status_of(*resource), {}, differences);
      for (const auto& [subject, field, from, to] : differences) {
        report_.differences.push_back({.sequence = spans_.start(),
                                       .name = resource->name,
                                       .uid = resource->uid(),
                                       .field = field_name(field, rebuilt.strings),
                                       .recorded = display_value(field, from, rebuilt.strings),
                                       .replayed = display_value(field, to, rebuilt.strings),
                                       .nondeterminism = true});
      }
    }
  }

  // A machine that cannot read one of the span's events is left out, and the span starts again.
  void list_differences() {
    for (Replay& replay = spans_.replay();;) {
      Differences found;
      std::string unreadable_by;
      StepComparer comparer(replay, true);
      ChecksumVerifier checksums(replay.fold().state_store(), replay.catalog());
      spans_.walk_span(until_, [&](const Replay::Step& step) {
        if (!step.unreadable_by.empty()) unreadable_by = step.unreadable_by;
        append(found, comparer.compare(step));
        if (step.checksums.empty()) return;
        checksums.expect(step.checksums);
        for (const ChecksumVerifier::Mismatch& mismatch : checksums.compare()) {
          checksums.ignore(*mismatch.machine);
          // A difference in a status already shows more than a checksum can.
          if (found.empty()) found.push_back(data_difference(step.record.sequence, mismatch));
        }
      });
      if (unreadable_by.empty()) return append(report_.differences, std::move(found));
      spans_.restart(unreadable_by);
    }
  }

  static ReplayDifference data_difference(Sequence sequence,
                                          const ChecksumVerifier::Mismatch& mismatch) {
    return {.sequence = sequence,
            .name = mismatch.suspects.size() == 1
                        ? mismatch.suspects.front()->name
                        : Name{.kind = "machine", .name = std::string(mismatch.machine->name)},
            .field = "data",
            .recorded = fmt::format("checksum {:08x}", mismatch.recorded),
            .replayed = fmt::format("checksum {:08x}", mismatch.replayed),
            .nondeterminism = true};
  }

  const Rules* rules_;
  Ruleset ruleset_;
  Sequence until_;
  SpanReplay spans_;
  ReplayReport report_;
};

}  // namespace

bool ReplayReport::is_deterministic() const {
  return !lacks_every_machine &&
         std::ranges::none_of(differences, &ReplayDifference::nondeterminism);
}

ReplayReport verify_replay(const journal::Journal& journal, const Rules& rules, Sequence until) {
  journal.check_not_pruned(until);
  return ReplayVerifier(journal, rules, until).run();
}

void compare_with_rules(const journal::Journal& journal, const Rules& rules, ReplayReport& report) {
  if (report.last_under_other_rules == Sequence::none) return;
  Replay replay(journal, rules);
  const MachineNames parents = replay.catalog().not_replayable(journal.base(), Sequence::last);
  if (!parents.empty()) replay.restart(Ruleset::of(rules).own_rules(rules, parents));
  try {
    replay.seek(Sequence::none);
  } catch (const UnreadableKind&) {
    return;  // These rules cannot start from the base, so there is nothing to compare.
  }
  const Ruleset ruleset = Ruleset::of(rules);
  bool has_same_rules = ruleset.agrees_with(replay.state_store().ruleset);
  StepComparer comparer(replay, false);
  replay.walk(report.last_under_other_rules, [&](const Replay::Step& step) {
    if (step.record.type == RecordType::ruleset)
      has_same_rules = ruleset.agrees_with(replay.state_store().ruleset);
    Differences found = comparer.compare(step);
    if (!has_same_rules) append(report.differences, std::move(found));
  });
  std::ranges::stable_sort(report.differences, {}, &ReplayDifference::sequence);
  if (report.last_under_other_rules == report.records) report.digest = digest(replay.state_store());
}

}  // namespace recount::core
