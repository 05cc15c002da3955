#include "engine/core/replay/recovery.hpp"

#include <algorithm>
#include <list>
#include <tuple>

#include <fmt/core.h>

#include "engine/core/replay/divergence.hpp"
#include "engine/core/replay/earlier_revision.hpp"
#include "engine/core/replay/kind_rebuild.hpp"
#include "engine/core/replay/ruleset_records.hpp"
#include "engine/core/replay/tail_verifier.hpp"
#include "engine/core/replay/totals.hpp"
#include "engine/core/storage/data_reader.hpp"
#include "engine/core/storage/snapshot.hpp"

namespace recount::core {
namespace {

// The snapshot passes its checksum but does not decode, so an earlier one must be used.
class UnusableSnapshot : public DamageError {
 public:
  using DamageError::DamageError;
};

// One attempt at a recovery, from one snapshot or from the first record.
class Recovery {
 public:
  Recovery(Replay& replay, const Rules& rules, const RecoveryOptions& options,
           const std::optional<journal::Snapshot>& snapshot)
      : replay_(&replay),
        journal_(&replay.journal()),
        rules_(&rules),
        is_for_deploy_(options.is_for_deploy),
        until_(options.until),
        snapshot_(snapshot ? &*snapshot : nullptr),
        tail_(replay, stored_.host_rules, machines_) {}

  Recovered run() {
    replay_->restart(*rules_);
    if (until_ == Sequence::none) return {.is_exact = true};
    read_first_rules();
    check_replayable();
    find_changed_machines();
    result_.is_exact =
        result_.plan.changed.empty() && result_.to_rebuild.empty() && replay_exactly();
    if (!result_.is_exact) replay_in_detail();
    if (!stored_.host_rules || has_lost_checksums())
      result_.records_without_checksums = until_ - result_.snapshot;
    return std::move(result_);
  }

 private:
  auto decode_snapshot(auto decode) const {
    try {
      return decode(snapshot_->bytes);
    } catch (const DamageError& error) {
      throw UnusableSnapshot(error.what());
    }
  }

  void read_first_rules() {
    if (snapshot_ == nullptr) {
      stored_ = replay_->next_ruleset().value_or(RulesetRecord());
      return;
    }
    SnapshotHeader header = decode_snapshot(read_header);
    result_.snapshot = snapshot_->sequence;
    result_.last_permanent = header.last_permanent;
    stored_ = {std::move(header.ruleset), std::move(header.host_rules)};
  }

  void check_replayable() const {
    for (const std::string& machine : replay_->catalog().not_replayable(result_.snapshot, until_)) {
      if (rules_->find(machine) != nullptr) throw_forgotten_children(*journal_, machine, until_);
    }
  }

  [[nodiscard]] bool has_lost_checksums() const {
    return std::ranges::any_of(replay_->catalog().erasures(), [this](const Erasure* erasure) {
      return erasure->overlaps(result_.snapshot, until_);
    });
  }

  void find_changed_machines() {
    result_.plan.changed.clear();
    for (const Definition* machine : rules_->machines()) {
      const MachineLayout* layout = find_layout(stored_.host_rules, machine->name);
      if (stored_.ruleset.find(machine->name) != nullptr &&
          (!stored_.ruleset.has(*machine) || (layout != nullptr && !layout->stores_like(*machine))))
        result_.plan.changed.insert(machine);
    }
    if (!is_for_deploy_) return;
    for (const auto& rebuild : rules_->rebuilds()) {
      if (!stored_.host_rules || !stored_.host_rules->rebuilds.contains(rebuild))
        result_.to_rebuild.insert(rules_->find(rebuild.first));
    }
  }

  void restart() { replay_->restart(stored_.ruleset.with_its_profiles(rules_->machines())); }

  void load(const SnapshotOptions& options) {
    restart();
    if (snapshot_ == nullptr) {
      if (replay_->next_ruleset()) replay_->advance_to(Sequence{1});
      return;
    }
    replay_->restore(decode_snapshot([&](std::string_view bytes) {
      StateStore loaded = read_snapshot(bytes, replay_->rules(), options);
      if (loaded.head != snapshot_->sequence)
        journal::ByteReader::fail("it holds the state at a different record");
      return loaded;
    }));
  }

  // The usual case, in which nothing has changed. The checksums are compared only at the end.
  bool replay_exactly() try {
    load({});
    if (replay_->state_store().head == until_) return true;
    ChecksumVerifier checksums(replay_->fold().state_store(), replay_->catalog());
    return replay_->matches_recorded(until_, checksums, Replay::Checks::left_to_the_caller) &&
           replay_->state_store().head == until_ && !compare_at_next_checksums(*replay_, checksums);
  } catch (const UnreadableKind&) {
    return false;
  }

  void replay_in_detail() {
    const Sequence last_rebuild = read_later_rules();
    find_changed_machines();
    check_revisions();
    classify_machines();
    Replay recorded(*journal_, Rules());
    if (last_rebuild != Sequence::none) {
      recorded.seek(last_rebuild);
      repeat_rebuild(last_rebuild, recorded.state_store());
    } else {
      load_or_rebuild_kinds();
    }
    if (replay_->state_store().head < until_ || !is_for_deploy_) recorded.seek(until_);
    tail_.replay_until(until_, recorded.state_store());
    StateStore& state_store = replay_->fold().state_store();
    for (const Definition* machine : result_.plan.changed) {
      upgrade_again(*machine);
      note_unverified_data(*machine);
      state_store.set_earlier_revision(*machine, nullptr);
    }
    for (const DeployReport::RefusedEvent& event : tail_.refused()) {
      // A rebuild lists its own.
      const Resource* resource = state_store.find(event.name);
      if (resource != nullptr && !result_.to_rebuild.contains(resource->machine))
        result_.refused_events.push_back(event);
    }
    if (!is_for_deploy_) show_recorded_states(recorded.state_store());
  }

  // Moves `stored_` on to the rules at the last record. Returns the last record at which a writer
  // rebuilt the state without storing it, or `none`.
  Sequence read_later_rules() {
    Sequence last_rebuild{};
    const Sequence first = std::max(result_.snapshot, Sequence{1});
    for (auto& later : read_ruleset_records(*journal_, stored_.ruleset, first, until_)) {
      if (later.record.host_rules) throw_lost_state(*journal_, later.sequence);
      if (later.is_rebuild) last_rebuild = later.sequence;
      stored_ = std::move(later.record);
    }
    return last_rebuild;
  }

  void check_revisions() const {
    const auto forgotten = Ruleset::of(*rules_).changed_without_new_revision(stored_.ruleset);
    if (forgotten.empty() || !is_for_deploy_) return;
    throw VersionError(
        fmt::format("{}: the table or the data of {} has changed, so raise its revision",
                    journal_->name(), forgotten.front()));
  }

  // A changed machine also changes what its ancestors are sent.
  void classify_machines() {
    std::set<const Definition*>& changed = result_.plan.changed;
    for (const Definition* machine : rules_->machines()) {
      bool has_revised_built_in = false;
      const Rules with_descendants = Rules().add(*machine);
      for (const Definition* below : with_descendants.machines()) {
        if (!changed.contains(below)) continue;
        machines_.changed.insert(machine);
        has_revised_built_in = has_revised_built_in || below->is_built_in;
      }
      if (!is_for_deploy_) continue;
      if (result_.to_rebuild.contains(machine) || (has_revised_built_in && machine->is_built_in))
        machines_.may_refuse.insert(machine);
      if (machines_.may_refuse.contains(machine) ||
          (has_revised_built_in && !changed.contains(machine)))
        machines_.trusted.insert(machine);
    }
    changed.insert(machines_.trusted.begin(), machines_.trusted.end());
  }

  void imitate_earlier_revisions() {
    for (const Definition* machine : result_.plan.changed) {
      const Ruleset::Machine* earlier = stored_.ruleset.find(machine->name);
      if (earlier == nullptr) continue;
      const auto data = result_.data_layouts.find(machine->name);
      EarlierRevision revision = describe_earlier_revision(
          *machine, *earlier, find_layout(stored_.host_rules, machine->name),
          data != result_.data_layouts.end() ? &data->second : nullptr);
      // A rebuilt parent has been told of all its children, or is going to be.
      if (result_.checked.contains(machine) || result_.to_rebuild.contains(machine))
        revision.new_children.clear();
      for (const Definition* child : revision.new_children)
        result_.plan.new_children.emplace(machine, child);
      replay_->fold().state_store().set_earlier_revision(
          *machine, std::make_unique<const EarlierRevision>(std::move(revision)));
    }
  }

  // Does what release 1.0 did at a change of rules, and checks the result against the status that
  // it recorded. An event that those rules refused had no effect then either.
  void repeat_rebuild(Sequence ruleset_record, const StateStore& recorded) {
    restart();
    try {
      replay_->seek(Sequence::none);
    } catch (const UnreadableKind& error) {
      throw VersionError(error.what());
    }
    imitate_earlier_revisions();
    replay_->walk(ruleset_record, [](const Replay::Step& /*step*/) {});
    tail_.check_statuses(recorded);
  }

  // Loads the snapshot. A kind that cannot be loaded from it is rebuilt from its events instead,
  // and the loading starts again.
  void load_or_rebuild_kinds() {
    if (snapshot_ != nullptr) result_.data_layouts = decode_snapshot(read_data_layouts);
    if (stored_.host_rules) {
      for (const auto& [name, layout] : stored_.host_rules->machines)
        result_.data_layouts[name] = layout.data;
    }
    SnapshotOptions options{.changed_by_upgrade = is_for_deploy_ ? &result_.changed_data : nullptr};
    std::list<KindRebuild> rebuilds;
    for (bool is_loaded = false; !is_loaded;) {
      try {
        load(options);
        if (is_for_deploy_ && snapshot_ != nullptr)
          plan_totals(replay_->state_store(), *rules_, machines_.trusted, result_);
        is_loaded = true;
      } catch (const UnreadableKind& error) {
        const Definition& machine = *rules_->find(error.machine());
        options.substitutes[&machine] = rebuild_kind(machine, error.what(), rebuilds);
      } catch (const TotalsUnknown& error) {
        throw VersionError(fmt::format("{}: {}", journal_->name(), error.what()));
      }
    }
    for (const KindRebuild& rebuild : rebuilds) rebuild.correct_totals(replay_->fold());
    imitate_earlier_revisions();
  }

  // `reason` says why the kind cannot be loaded, as in "has the state ...".
  Substitute rebuild_kind(const Definition& machine, const std::string& reason,
                          std::list<KindRebuild>& rebuilds) {
    const auto refuse = [this, reason](const VersionError& error) {
      const bool is_base = result_.snapshot == journal_->base();
      return VersionError(fmt::format(
          "{}: its {} at record {} {}; a rebuild from the events is no substitute, because {}",
          journal_->name(), is_base ? "base" : "snapshot", number(result_.snapshot), reason,
          is_base ? "they have been pruned" : without_journal_name(error.what())));
    };
    try {
      if (result_.snapshot == journal_->base() && stored_.host_rules) throw VersionError("");
      KindRebuild& rebuild = rebuilds.emplace_back(*journal_, replay_->rules(), machine);
      rebuild.advance_to(result_.snapshot);
      result_.checked.insert(&machine);
      result_.plan.changed.insert(&machine);
      if (machines_.trusted.contains(&machine)) return rebuild.unchecked_substitute();
      return [refuse,
              substitute = rebuild.checked_substitute(
                  result_.data_layouts.at(std::string(machine.name)), tail_.matcher_of(machine))](
                 const StoredInstance& stored, Resource& resource) {
        try {
          substitute(stored, resource);
        } catch (const Divergence& error) {
          throw refuse(error);
        }
      };
    } catch (const VersionError& error) {
      throw refuse(error);
    }
  }

  [[nodiscard]] std::string without_journal_name(const std::string& message) const {
    const std::string prefix = journal_->name() + ": ";
    return message.starts_with(prefix) ? message.substr(prefix.size()) : message;
  }

  // The replay has run new code on the data's new fields, and a resource that it created has missed
  // its `upgrade`. So upgrade the verified old fields, as if the snapshot had been at the last
  // record.
  void upgrade_again(const Definition& machine) {
    const auto stored = result_.data_layouts.find(machine.name);
    if (stored == result_.data_layouts.end() || stored->second.version >= machine.data_version ||
        stored->second.version < machine.oldest_data_version ||
        !tail_.checksummed().contains(&machine) || machines_.trusted.contains(&machine) ||
        result_.checked.contains(&machine))
      return;
    const ResourcePool& pool = replay_->fold().state_store().pool(machine.name, &machine);
    const std::optional<Conversion>& to_old_data = pool.earlier_revision->to_old_data;
    try {
      const DataReader reader(machine, stored->second);
      Decoder decoder;
      pool.for_each([&](Resource& resource) {
        const std::string old =
            to_old_data ? (*to_old_data)(encoded_data(resource)) : encoded_data(resource);
        run_machine_code(resource, [&] { reader.load(resource, old, decoder); });
        if (reader.has_changed_old_field(resource, old))
          result_.changed_data.insert(resource.incarnation);
      });
    } catch (const UnreadableKind&) {  // NOLINT(bugprone-empty-catch): the replay's data stands
    }
  }

  // What a trusted machine's resources held after their latest records is not known, unless the
  // checksums have matched.
  void note_unverified_data(const Definition& machine) {
    if (stored_.host_rules ? !tail_.differing().contains(&machine)
                           : !result_.to_rebuild.contains(&machine))
      return;
    replay_->fold()
        .state_store()
        .pool(machine.name, &machine)
        .for_each([&](const Resource& resource) {
          if (resource.version > result_.snapshot)
            result_.changed_data.insert(resource.incarnation);
        });
  }

  // A state that has since been renamed, or a region that has since been added, must not appear in
  // a copy of the past.
  void show_recorded_states(const StateStore& recorded) {
    StateStore& state_store = replay_->fold().state_store();
    for (const Definition* machine : result_.plan.changed) {
      state_store.pool(machine->name, machine).for_each([&](Resource& resource) {
        const Resource* original = recorded.find(resource.incarnation);
        if (original == nullptr) return;
        resource.mutable_relations().recorded =
            std::make_unique<PackedStatus>(recorded.packed_status_of(*original).copy_to_pool(
                recorded.strings, state_store.strings));
      });
    }
  }

  Replay* replay_;
  const journal::Journal* journal_;
  const Rules* rules_;
  bool is_for_deploy_;
  Sequence until_;
  const journal::Snapshot* snapshot_;  // null if the recovery starts at the first record
  RulesetRecord stored_;               // the rules that wrote the records
  TailVerifier::Machines machines_;
  TailVerifier tail_;
  Recovered result_;
};

Recovered recover_from_newest_snapshot(Replay& replay, const Rules& rules,
                                       const RecoveryOptions& options) {
  const journal::Journal& journal = replay.journal();
  for (Sequence latest = std::min(options.until, options.latest_snapshot);;) {
    const Sequence base = journal.base();
    journal.check_not_pruned(options.until);
    std::optional<journal::Snapshot> snapshot = journal.snapshot(latest, base);
    if (!snapshot && base != Sequence::none) snapshot = journal.base_snapshot();
    if (snapshot && snapshot->sequence > options.until) continue;  // it has just been pruned
    try {
      return Recovery(replay, rules, options, snapshot).run();
    } catch (const UnusableSnapshot& error) {
      latest = snapshot.value_or(journal::Snapshot()).sequence - 1;
      if (latest >= base) continue;
      throw DamageError(fmt::format("{}: damaged: the base at record {}: {}", journal.name(),
                                    number(base), error.what()));
    } catch (const PrunedError&) {
      // Another thread has pruned the records that the replay was about to read.
      if (journal.base() == base) throw;
    }
  }
}

std::string how_to_checkpoint(const journal::Journal& journal) {
  return journal.cache_state() ? "; start the build that last led, and stop it cleanly"
                               : "; run `checkpoint` with the build that last wrote the journal, "
                                 "and then open it again";
}

}  // namespace

Recovered recover(Replay& replay, const Rules& rules, const RecoveryOptions& options) try {
  RecoveryOptions limited = options;
  limited.until = std::min(options.until, replay.journal().head());
  return recover_from_newest_snapshot(replay, rules, limited);
} catch (const Divergence& error) {
  throw VersionError(fmt::format(
      "{}: this build does not arrive at the recorded state: {}{}", replay.journal().name(),
      error.what(),
      options.is_for_deploy
          ? how_to_checkpoint(replay.journal()) +
                ", or use Rules::rebuild to apply this build's rules to the whole history"
          : "; only the build that wrote the record can compute its data"));
} catch (const UnreadableRecord& error) {
  throw VersionError(fmt::format("{}: {}{}", replay.journal().name(), error.what(),
                                 options.is_for_deploy ? how_to_checkpoint(replay.journal()) : ""));
}

void throw_forgotten_children(const journal::Journal& journal, std::string_view machine,
                              Sequence record) {
  throw VersionError(fmt::format(
      "{}: the data of {} at record {} cannot be computed, because it depended on children that "
      "have been forgotten",
      journal.name(), machine, number(record)));
}

void throw_lost_state(const journal::Journal& journal, Sequence ruleset_record) {
  throw DamageError(fmt::format(
      "{}: damaged: the state that was carried into new rules at record {} is missing or corrupt",
      journal.name(), number(ruleset_record)));
}

}  // namespace recount::core
