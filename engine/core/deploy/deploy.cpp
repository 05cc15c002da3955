#include "engine/core/deploy/deploy.hpp"

#include <algorithm>
#include <list>
#include <tuple>

#include <fmt/format.h>

#include "engine/core/deploy/change_counter.hpp"
#include "engine/core/deploy/unique_check.hpp"
#include "engine/core/replay/kind_rebuild.hpp"
#include "engine/core/replay/totals.hpp"
#include "engine/core/storage/data_reader.hpp"
#include "engine/core/storage/index.hpp"

namespace recount::core {
namespace {

// Carries a state that has been recovered at the journal's head into new rules.
class Carrier {
 public:
  Carrier(Replay& replay, const Rules& rules, Time now, Deployed& result)
      : replay_(&replay),
        state_store_(&replay.fold().state_store()),
        rules_(&rules),
        ruleset_(Ruleset::of(rules)),
        now_(now),
        recovered_(&result.recovered),
        report_(&result.report) {}

  DeployRecord run() {
    CarryPlan& plan = recovered_->plan;
    for (const Definition* machine : rules_->machines()) {
      const Ruleset::Machine* earlier = state_store_->ruleset.find(machine->name);
      if (earlier != nullptr && *earlier != *ruleset_.find(machine->name))
        plan.changed.insert(machine);
      if (earlier != nullptr && plan.changed.contains(machine)) describe(*machine, *earlier);
    }
    add_remarks();
    report_->refused_event_count = recovered_->refused_events.size();
    report_->refused_events = recovered_->refused_events;
    try {
      plan_returning_children(*state_store_, plan);
    } catch (const TotalsUnknown& error) {
      throw VersionError(fmt::format("{}: {}", replay_->journal().name(), error.what()));
    }
    ChangeCounter changes(*state_store_);
    Annotations annotations;
    if (has_uptime_timer(*rules_) && now_ > state_store_->time) {
      annotations.down_until = now_;
      replay_->fold().add_downtime(now_);
    }
    restart_unknown_timers();
    rebuild_kinds();
    replay_->fold().carry_forward(plan, {.time = now_, .timing = Timing::measured});
    check_unique_indexes(*replay_, state_store_->unique_indexes, plan.changed);

    const RulesetRecord described{ruleset_, HostRules::of(*rules_, state_store_->host_rules),
                                  unique_indexes_of(*rules_)};
    const std::span<const std::string> timer_failures = replay_->fold().timer_failures();
    DeployRecord record{.payload = described.encode(),
                        .annotations = annotations.encode(),
                        .timer_failures = {timer_failures.begin(), timer_failures.end()},
                        .differences = differences_from_recorded(*replay_)};
    changes.count(record.differences, recovered_->changed_data, *report_);
    record.stamp = stamp_for(!record.differences.empty() || report_->changed_resources > 0);
    accept(record);
    return record;
  }

 private:
  void describe(const Definition& machine, const Ruleset::Machine& earlier) {
    using Method = DeployReport::Method;
    DeployReport::Kind& kind =
        report_->kinds.emplace_back(std::string(machine.name), earlier.revision, machine.revision);
    if (recovered_->checked.contains(&machine)) kind.method = Method::checked;
    if (recovered_->to_rebuild.contains(&machine)) kind.method = Method::rebuilt;
    if (kind.method != Method::carried) kind.rebuilt_from = replay_->journal().base();
    const auto stored = recovered_->data_layouts.find(machine.name);
    if (stored == recovered_->data_layouts.end()) return;
    try {
      kind.dropped_fields = DataReader(machine, stored->second).dropped_fields();
    } catch (const UnreadableKind&) {
      const FieldPairing pairing(stored->second.schema, DataLayout::of(machine).schema);
      if (const auto kept = Conversion::between(pairing.stored, pairing.common))
        kind.dropped_fields = kept->dropped_fields();
    }
  }

  void add_remarks() {
    for (const Definition* parent : rules_->machines()) {
      if (!recovered_->unchecked_totals.contains(parent)) continue;
      report_->remarks.push_back(fmt::format(
          "The totals of {} were not checked, because the journal does not hold the summaries "
          "that its children had.",
          parent->name));
    }
  }

  // Format 1 does not say which timers a machine had. If the table has changed, a timer that was
  // set during the replay and has never fired may be new, and must then not count from the past.
  void restart_unknown_timers() {
    if (recovered_->records_without_checksums == 0) return;
    std::uint64_t restarted = 0;
    for (Resource* resource : state_store_->sorted_by_incarnation()) {
      const Definition& machine = *resource->machine;
      const Ruleset::Machine* earlier = state_store_->ruleset.find(machine.name);
      if (resource->scheduled_deadline > now_ || resource->version <= recovered_->snapshot ||
          machine.is_built_in || earlier == nullptr ||
          earlier->table == ruleset_.find(machine.name)->table)
        continue;
      for (std::size_t index = 0; detail::Timer & timer : resource->instance->timers()) {
        if (replay_->catalog().has_name(Catalog::Category::timer, machine.timers[index++]) ||
            timer.has_fired || timer.deadline.value_or(Time::max()) > now_)
          continue;
        timer = {};
        ++restarted;
      }
    }
    if (restarted == 0) return;
    report_->remarks.push_back(fmt::format(
        "Timers that would be overdue start again at the deploy, because format 1 does not show "
        "whether the old rules had them. Their number is {}.",
        restarted));
  }

  // Each rebuilt parent is corrected against the summaries that its children have last sent. The
  // children's own changes follow as ordinary updates.
  void rebuild_kinds() {
    for (const Definition* machine : rules_->machines()) {
      if (!recovered_->to_rebuild.contains(machine)) continue;
      try {
        KindRebuild rebuild(replay_->journal(), *rules_, *machine);
        rebuild.advance_to(state_store_->head);
        rebuild.fire_timers(now_);  // so that their effects are previewed and recorded too
        rebuild.copy_into(replay_->fold());
        rebuild.correct_totals(replay_->fold());
        if (const Sequence base = replay_->journal().base(); base != Sequence::none) {
          report_->remarks.push_back(fmt::format(
              "The rebuild of {} starts at the base, so it does not correct what the records up to "
              "record {} did.",
              machine->name, number(base)));
        }
        report_->refused_event_count += rebuild.refused_count();
        std::ranges::copy(rebuild.refused(), std::back_inserter(report_->refused_events));
      } catch (const UnreadableKind& error) {
        throw VersionError(fmt::format("{}; so {} cannot be rebuilt", error.what(), machine->name));
      } catch (const VersionError& error) {
        throw VersionError(fmt::format("{}: {} cannot be rebuilt, because {}",
                                       replay_->journal().name(), machine->name, error.what()));
      }
    }
  }

  // A change is dated at the deploy, so that no question about an earlier time shows it. But time
  // never goes back, and a timer that came due during the downtime must still fire at its deadline.
  [[nodiscard]] Stamp stamp_for(bool has_changes) const {
    if (!has_changes) return stamp_of(replay_->journal(), state_store_->head);
    Time time = now_;
    if (const auto next = state_store_->next_deadline(); next && next->time <= now_)
      time = next->time > state_store_->time ? next->time - Duration(1) : state_store_->time;
    return {.time = time, .timing = Timing::measured};
  }

  void accept(DeployRecord& deploy) {
    Fold& fold = replay_->fold();
    const Record record{.sequence = state_store_->head + 1,
                        .stamp = deploy.stamp,
                        .type = RecordType::ruleset,
                        .payload = deploy.payload,
                        .annotations = deploy.annotations};
    std::ignore = fold.try_apply(record);
    fold.accept(record);
    std::ranges::copy(fold.transitions(), std::back_inserter(deploy.differences));
  }

  Replay* replay_;
  StateStore* state_store_;
  const Rules* rules_;
  Ruleset ruleset_;
  Time now_;
  Recovered* recovered_;
  DeployReport* report_;
};

// A changed `summary` needs a record even at the same revision, since the parents' totals change.
bool needs_record(const StateStore& state_store, const Rules& rules, const Recovered& recovered) {
  bool is_needed = state_store.ruleset != Ruleset::of(rules) || !recovered.plan.changed.empty() ||
                   state_store.unique_indexes != unique_indexes_of(rules);
  for (const auto& pool : state_store.pools()) {
    pool->for_each(
        [&](const Resource& resource) { is_needed = is_needed || has_stale_summary(resource); });
  }
  return is_needed;
}

}  // namespace

void check_has_every_machine(const Replay& replay) {
  if (!replay.catalog().has_unknown_machine()) return;
  const StateStore& state_store = replay.state_store();
  for (const Resource* resource : state_store.sorted_by_incarnation()) {
    if (resource->machine != nullptr) continue;
    throw VersionError(fmt::format(
        "{}: writing needs the machine {}, for {}, and the rules lack it", replay.journal().name(),
        state_store.pool_of(*resource).name(), to_string(resource->name)));
  }
}

std::vector<Transition> differences_from_recorded(Replay& replay) {
  StateStore& state_store = replay.fold().state_store();
  Replay recorded(replay.journal(), Rules());
  recorded.seek();
  const StateStore& original = recorded.state_store();
  std::vector<Transition> differences;
  for (const Resource* resource : state_store.sorted_by_incarnation()) {
    const PackedStatus old_status =
        original.packed_status_of(*original.find(resource->incarnation));
    diff(old_status.copy_to_pool(original.strings, state_store.strings),
         state_store.packed_status_of(*resource), {.resource = resource->incarnation}, differences);
  }
  return differences;
}

Deployed deploy(Replay& replay, const Rules& rules, const std::function<Time(Time)>& clock) {
  replay.restart(rules);
  replay.catalog().check_same_fields();
  Deployed result{.recovered = recover(replay, rules, {.is_for_deploy = true})};
  check_has_every_machine(replay);
  replay.set_profiles(rules);
  StateStore& state_store = replay.fold().state_store();
  if (state_store.head == Sequence::none) return result;
  if (const std::uint64_t records = result.recovered.records_without_checksums; records > 0) {
    result.report.remarks.push_back(fmt::format(
        "The records after record {} are of format 1, so they were checked only by their "
        "transitions. A difference in data or in a deadline that no status shows would go "
        "unnoticed.",
        number(state_store.head - records)));
  }
  if (needs_record(state_store, rules, result.recovered)) {
    const Time now = std::max(clock(state_store.time), state_store.time);
    result.record = Carrier(replay, rules, now, result).run();
  } else {
    result.needs_snapshot = !state_store.host_rules || !result.recovered.is_exact;
    state_store.host_rules = HostRules::of(rules, state_store.host_rules);
  }
  return result;
}

}  // namespace recount::core
