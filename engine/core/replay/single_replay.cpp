#include "engine/core/replay/single_replay.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <vector>

#include "engine/core/partition/partition_map.hpp"
#include "engine/core/storage/frame_cursor.hpp"
#include "engine/core/storage/index.hpp"
#include "engine/core/storage/snapshot.hpp"
#include "engine/core/storage/snapshot_filter.hpp"

namespace recount::core {
namespace {

// Finds the resources that have had a name, and all that have been their descendants.
class SubtreeSearch {
 public:
  SubtreeSearch(const Name& name, bool has_children) : name_(&name), has_children_(has_children) {}

  void add_snapshot(std::string_view snapshot) {
    for_each_stored_resource(snapshot, [this](const StoredIdentity& stored) {
      if (stored.has_name(*name_)) found_.insert(stored.incarnation);
      if (has_children_) add(stored.incarnation, stored.whole_name(), stored.links);
    });
  }

  void add_records(const journal::Journal& journal, SequenceRange range) {
    if (range.first > range.last) return;
    FrameCursor cursor(journal);
    cursor.scan(range.first, [&](const journal::Frame& frame) {
      for (const Record& record : cursor.records()) {
        if (record.type != RecordType::event) add_record(record);
      }
      return frame.last() < range.last;
    });
  }

  // The result is sorted.
  [[nodiscard]] std::vector<Incarnation> finish() {
    std::ranges::sort(names_, {}, &Join::resource);
    std::ranges::sort(links_, {}, &Join::key);
    for (std::vector<Incarnation> ahead(found_.begin(), found_.end()); !ahead.empty();) {
      std::vector<Join> keys;
      add_joins(ahead.back(), std::array{Link{.parent = ahead.back()}}, keys);
      std::ranges::copy(std::ranges::equal_range(names_, ahead.back(), {}, &Join::resource),
                        std::back_inserter(keys));
      ahead.pop_back();
      for (const Join& key : keys) {
        for (const Join& link : std::ranges::equal_range(links_, key.key, {}, &Join::key)) {
          if (found_.insert(link.resource).second) ahead.push_back(link.resource);
        }
      }
    }
    return {found_.begin(), found_.end()};
  }

 private:
  void add(Incarnation resource, const Name& name, std::span<const Link> links) {
    add_joins(resource, name, names_);
    add_joins(resource, links, links_);
  }

  void add_record(const Record& record) {
    decoder_.reader = journal::ByteReader(record.payload);
    if (record.type == RecordType::create) {
      decoder_(creation_);
      if (creation_.name == *name_) found_.insert(record.sequence);
      if (has_children_) add(record.sequence, creation_.name, creation_.links);
    } else if (record.type == RecordType::link && has_children_) {
      decoder_(creation_.links);
      add_joins(record.resource, creation_.links, links_);
    }
  }

  const Name* name_;
  bool has_children_;
  std::set<Incarnation> found_;
  std::vector<Join> names_;
  std::vector<Join> links_;
  Decoder decoder_;
  Creation creation_;  // reused, so that its strings are allocated once
};

// Replays some resources from one snapshot, or from the first record.
class SubtreeReplay {
 public:
  // `resources` must be sorted.
  SubtreeReplay(const journal::Journal& journal, const std::optional<journal::Snapshot>& snapshot,
                std::vector<Incarnation> resources)
      : journal_(&journal), resources_(std::move(resources)) {
    if (snapshot) start_ = only_resources(snapshot->bytes);
  }

  [[nodiscard]] std::string only_resources(std::string_view snapshot) const {
    return filter_snapshot(
        snapshot, {.keeps_resource = [this](Incarnation resource) { return has(resource); },
                   .keeps_key = [](const IdempotencyRecord& /*key*/) { return false; }});
  }

  // Without machines, it follows the recorded transitions. Returns null if a record does not apply,
  // or if a resource has lost children to an erasure.
  [[nodiscard]] std::unique_ptr<Replay> run(const Rules& rules, Sequence until) const {
    auto replay = std::make_unique<Replay>(*journal_, rules);
    if (start_) replay->restore(read_snapshot(*start_, rules));
    const Sequence start = replay->state_store().head;
    for (const Erasure* erasure : replay->catalog().erasures()) {
      if (erasure->overlaps(start, until) &&
          std::ranges::any_of(erasure->ancestors, [this](Incarnation one) { return has(one); }))
        return nullptr;
    }
    std::vector<Incarnation> indexed = resources_;
    indexed.insert(indexed.begin(), any_resource);
    for (const SequenceRange range : ranges_for_resources(*journal_, indexed, {start + 1, until})) {
      if (!fold(*replay, range)) return nullptr;
    }
    if (replay->state_store().head < until)
      replay->fold().skip({.sequence = until, .stamp = stamp_of(*journal_, until)});
    return replay;
  }

 private:
  [[nodiscard]] bool has(Incarnation resource) const {
    return std::ranges::binary_search(resources_, resource);
  }

  // The fold also fires a timer whose tick is in no range, when it reaches a later time.
  bool fold(Replay& replay, SequenceRange range) const {
    const bool follows_recorded = replay.rules().machines().empty();
    Fold& fold = replay.fold();
    FrameCursor cursor(*journal_, replay.catalog(), fold.state_store().strings);
    std::vector<Transition> recorded;
    bool has_applied_all = true;
    cursor.scan(range.first, [&](const journal::Frame& frame) {
      for (const Record& record : cursor.records()) {
        if (record.sequence > range.last) break;
        if (follows_recorded) cursor.transition_reader().read(record, recorded);
        if (record.sequence < range.first ||
            (record.type != RecordType::tick && !has(record.target())))
          continue;
        has_applied_all = fold.try_apply(record) == Outcome::applied && has_applied_all;
        fold.accept(record);
        fold.apply_recorded(recorded);
      }
      return frame.last() < range.last;
    });
    return has_applied_all;
  }

  const journal::Journal* journal_;
  std::vector<Incarnation> resources_;
  std::optional<std::string> start_;
};

// Returns nothing unless the machine and those of its descendants wrote the records after the
// snapshot.
std::optional<Rules> rules_that_wrote(const journal::Journal& journal,
                                      const std::optional<journal::Snapshot>& snapshot,
                                      const Definition& machine) {
  RulesetRecord stored;
  if (snapshot) {
    SnapshotHeader header = read_header(snapshot->bytes);
    stored = {std::move(header.ruleset), std::move(header.host_rules)};
  } else {
    stored = Replay(journal, Rules()).next_ruleset().value_or(RulesetRecord());
  }
  const Rules rules = stored.ruleset.with_its_profiles(std::array{&machine});
  const bool is_same = std::ranges::all_of(rules.machines(), [&](const Definition* each) {
    const MachineLayout* layout = find_layout(stored.host_rules, each->name);
    return stored.ruleset.has(*each) && layout != nullptr && layout->stores_like(*each);
  });
  return is_same ? std::optional(rules) : std::nullopt;
}

bool has_same_status(const StateStore& one, const StateStore& other, const Name& name) {
  const auto status_in = [&](const StateStore& state) {
    const Resource* resource = state.find(name);
    Status status = resource != nullptr ? state.status_of(*resource) : Status();
    std::ranges::sort(status.counts, {}, &Count::name);
    return status;
  };
  return status_in(one) == status_in(other);
}

std::vector<Incarnation> find_subtree(const journal::Journal& journal, const SingleResource& wanted,
                                      const std::optional<journal::Snapshot>& snapshot,
                                      Sequence until) {
  const bool has_children = !child_machines(wanted.machine).empty();
  if (wanted.incarnation && !has_children) return {*wanted.incarnation};
  SubtreeSearch search(wanted.name, has_children);
  if (snapshot) search.add_snapshot(snapshot->bytes);
  search.add_records(journal, {(snapshot ? snapshot->sequence : Sequence::none) + 1, until});
  return search.finish();
}

}  // namespace

std::unique_ptr<Replay> replay_single(const journal::Journal& journal,
                                      const SingleResource& wanted) try {
  const Sequence base = journal.base();
  std::optional<journal::Snapshot> snapshot = journal.snapshot(wanted.at, base);
  if (!snapshot && base != Sequence::none) snapshot = journal.base_snapshot();
  const Sequence start = snapshot ? snapshot->sequence : Sequence::none;
  const std::optional<Rules> rules = rules_that_wrote(journal, snapshot, wanted.machine);
  if (!rules || start > wanted.at) return nullptr;

  std::optional<journal::Snapshot> next;
  if (start < wanted.verified_from && start < wanted.at) {
    next = journal.snapshot_from(wanted.at);
    if (!next || !rules_that_wrote(journal, next, wanted.machine)) return nullptr;
  }
  const SubtreeReplay subtree(
      journal, snapshot,
      find_subtree(journal, wanted, snapshot, next ? next->sequence : wanted.at));
  std::unique_ptr<Replay> replay = subtree.run(*rules, wanted.at);
  if (!replay || !next) return replay;

  const std::unique_ptr<Replay> recorded = subtree.run(Rules(), wanted.at);
  const std::unique_ptr<Replay> later = subtree.run(*rules, next->sequence);
  const bool is_confirmed =
      recorded && later &&
      has_same_status(recorded->state_store(), replay->state_store(), wanted.name) &&
      digest(later->state_store()) ==
          digest(read_snapshot(subtree.only_resources(next->bytes), *rules));
  return is_confirmed ? std::move(replay) : nullptr;
} catch (const MachineError&) {
  return nullptr;
} catch (const VersionError&) {
  return nullptr;
} catch (const DamageError&) {
  return nullptr;
} catch (const PrunedError&) {
  return nullptr;
}

}  // namespace recount::core
