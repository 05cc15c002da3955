#include "engine/core/replay/history_reader.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

#include <recount/detail/codec.hpp>

#include "engine/core/replay/recovery.hpp"
#include "engine/core/replay/replay.hpp"
#include "engine/core/storage/catalog_reader.hpp"
#include "engine/core/storage/frame_cursor.hpp"
#include "engine/core/storage/index.hpp"
#include "engine/core/storage/journal_origin.hpp"
#include "engine/core/storage/retention.hpp"

namespace recount::core {

const Name& ResourceState::name() const { return resource_->name; }
const std::string& ResourceState::uid() const { return resource_->uid(); }
Incarnation ResourceState::incarnation() const { return resource_->incarnation; }
Origin ResourceState::origin() const { return resource_->origin; }
Sequence ResourceState::version() const { return resource_->version; }
const std::string& ResourceState::machine_name() const {
  return store_->pool_of(*resource_).name();
}
const Definition* ResourceState::machine() const { return resource_->machine; }
const void* ResourceState::data() const { return resource_->instance->data(); }
Status ResourceState::derived() const { return store_->status_of(*resource_); }
const Status* ResourceState::reported() const { return resource_->reported(); }

bool ResourceState::has_stale_note() const {
  const auto is_stale_note = [this](const StatusEntry& entry) {
    return entry.category == StatusEntry::Category::note &&
           store_->strings[entry.name].starts_with(stale_note_prefix);
  };
  return std::ranges::any_of(store_->packed_status_of(*resource_).entries, is_stale_note);
}

std::optional<ResourceState> ResourceState::first_parent() const {
  if (resource_->parents().empty()) return std::nullopt;
  return ResourceState(*store_, *resource_->parents().front());
}

std::vector<ResourceState> ResourceState::parents() const {
  std::vector<ResourceState> parents;
  parents.reserve(resource_->parents().size());
  for (const Resource* parent : resource_->parents()) parents.push_back({*store_, *parent});
  return parents;
}

std::vector<ResourceState> ResourceState::children() const {
  std::vector<ResourceState> children;
  children.reserve(resource_->child_count());
  for (const Incarnation child : resource_->children() | std::views::keys)
    children.push_back({*store_, *store_->find(child)});
  return children;
}

Stamp HistoryReader::stamp_of(const journal::Journal& journal, Sequence sequence) {
  return core::stamp_of(journal, sequence);
}

Sequence HistoryReader::last_record_at_or_before(const journal::Journal& journal, Time time) {
  return core::last_record_at_or_before(journal, time);
}

void HistoryReader::for_each_record(const journal::Journal& journal,
                                    const std::function<void(const Record&)>& visit) {
  core::for_each_record(journal, visit);
}

void HistoryReader::for_each_record_of(const journal::Journal& journal, Incarnation resource,
                                       Sequence until, const RecordVisitor& visit) {
  const Catalog catalog = read_catalog(journal, Rules());
  StringPool strings;
  FrameCursor cursor(journal, catalog, strings);
  std::vector<Transition> transitions;
  const SequenceRange lifetime{std::max(resource, journal.base() + 1), until};
  for (const SequenceRange range : ranges_for_resources(journal, {&resource, 1}, lifetime)) {
    cursor.scan(range.first, [&](const journal::Frame& frame) {
      while (!cursor.at_end()) {
        const Record& record = cursor.next(transitions);
        std::erase_if(transitions,
                      [&](const Transition& each) { return each.subject.resource != resource; });
        if (range.first <= record.sequence && record.sequence <= range.last &&
            (record.target() == resource || !transitions.empty()))
          visit(record, transitions, strings);
      }
      return frame.last() < range.last;
    });
  }
}

bool HistoryReader::is_capture(const journal::Journal& journal) {
  Catalog catalog;
  catalog.load(journal.catalog(), Rules(), journal.name());
  return origin_of(journal, catalog) == JournalOrigin::capture;
}

std::set<Name> HistoryReader::names_at_base(const journal::Journal& journal) {
  std::set<Name> names;
  if (journal.base() == Sequence::none) return names;
  const StateStore base = load_base(journal, Rules());
  for (const Resource* resource : base.sorted_by_incarnation()) names.insert(resource->name);
  return names;
}

ReplayReport HistoryReader::verify(const journal::Journal& journal, const Rules& rules,
                                   Sequence until) {
  ReplayReport report = verify_replay(journal, rules, until);
  compare_with_rules(journal, rules, report);
  return report;
}

Status HistoryReader::initial_status(const Definition& machine) {
  const journal::Journal empty(journal::make_temp_store(), "a temporary journal");
  Replay replay(empty, Rules().add(machine));
  const Creation creation{.name = make_name(machine.name, "", "trial")};
  const std::string payload = encode(creation);
  const Record record{.sequence = Sequence{1},
                      .stamp = {Time(), Timing::measured},
                      .type = RecordType::create,
                      .catalog_id = replay.catalog().machine(machine),
                      .payload = payload};
  std::ignore = replay.fold().try_apply(record);
  replay.fold().accept(record);
  return replay.state_store().status_of(*replay.state_store().find(creation.name));
}

HistoryReader::HistoryReader(const journal::Journal& journal, const Rules& rules)
    : replay_(std::make_unique<Replay>(journal, rules)) {
  const Catalog& catalog = replay_->catalog();
  if (origin_of(journal, catalog) == JournalOrigin::capture) {
    catalog.check_all_readable();
  } else {
    host_rules_ = rules;
    replay_->restart(Rules());
  }
}

HistoryReader::~HistoryReader() = default;

const journal::Journal& HistoryReader::journal() const { return replay_->journal(); }

void HistoryReader::switch_to(const journal::Journal& journal) {
  replay_->switch_to(journal);
  if (!host_rules_) replay_->catalog().check_all_readable();
}

void HistoryReader::seek(Sequence sequence) {
  if (!host_rules_) return replay_->seek(sequence);
  stop_machines();
  replay_->seek(sequence);
  start_machines();
}

void HistoryReader::stop_machines() {
  if (!host_rules_ || replay_->rules().machines().empty()) return;
  const Sequence at = position();
  replay_->restart(Rules());
  replay_->seek(at);
}

void HistoryReader::start_machines() {
  if (!host_rules_ || !replay_->rules().machines().empty()) return;
  const Rules own = replay_->state_store().ruleset.own_rules(*host_rules_);
  if (std::ranges::none_of(replay_->catalog().machine_names(),
                           [&](const std::string& name) { return own.find(name) != nullptr; }))
    return;
  auto recovered = std::make_unique<Replay>(journal(), own);
  try {
    recover(*recovered, own, {.until = position()});
  } catch (const VersionError&) {
    return;  // The code has changed, so only the recorded transitions show what was true.
  }
  replay_ = std::move(recovered);
}

void HistoryReader::seek_or_start(Sequence sequence) {
  seek(sequence > journal().base() ? sequence : Sequence::none);
}

void HistoryReader::read_until(Sequence until, const std::function<void(const Record&)>& visit) {
  if (until > position()) stop_machines();
  replay_->walk(until, [&](const Replay::Step& step) { visit(step.record); });
}

// A host wrote a tick for every timer that fired before its last record.
void HistoryReader::fire_timers(Time time) {
  const bool is_recorded = host_rules_ && position() < journal().head();
  if (!is_recorded) start_machines();
  replay_->fold().advance(is_recorded ? Time::min() : time);
}

std::span<const Transition> HistoryReader::transitions() const {
  return replay_->fold().transitions();
}

void HistoryReader::for_each_touched_resource(const std::function<void(Incarnation)>& visit) const {
  for (const auto& changed : replay_->fold().changed()) visit(changed.resource->incarnation);
}

const StringPool& HistoryReader::strings() const { return replay_->state_store().strings; }

StringId HistoryReader::intern(std::string_view text) {
  return replay_->fold().state_store().strings.intern(text);
}

Sequence HistoryReader::position() const { return replay_->state_store().head; }

std::optional<ResourceState> HistoryReader::find(const Name& name) const {
  return state_of(replay_->state_store().find(name));
}

std::optional<ResourceState> HistoryReader::find(Incarnation incarnation) const {
  return state_of(replay_->state_store().find(incarnation));
}

std::optional<ResourceState> HistoryReader::find_including_removed(Incarnation incarnation) const {
  return state_of(replay_->fold().find(incarnation));
}

std::vector<ResourceState> HistoryReader::resources_by_name() const {
  return states_of(replay_->state_store().sorted_by_name());
}

std::vector<ResourceState> HistoryReader::resources_by_incarnation() const {
  return states_of(replay_->state_store().sorted_by_incarnation());
}

std::vector<Transition> HistoryReader::state_as_transitions(Stamp stamp) {
  StateStore& store = replay_->fold().state_store();
  std::vector<Transition> transitions;
  for (const Resource* resource : store.sorted_by_incarnation()) {
    Subject subject{.resource = resource->incarnation, .stamp = stamp};
    diff({}, store.packed_status_of(*resource), subject, transitions);
    if (resource->reported() == nullptr) continue;
    subject.view = View::reported;
    diff({}, PackedStatus::from_reported(*resource->reported(), store.strings), subject,
         transitions);
  }
  return transitions;
}

std::optional<Time> HistoryReader::next_deadline() const {
  const auto next = replay_->state_store().next_deadline();
  return next ? std::optional(next->time) : std::nullopt;
}

std::vector<std::pair<Name, CoverageGap>> HistoryReader::latest_gaps() const {
  std::vector<std::pair<Name, CoverageGap>> gaps;
  for (const auto& [key, gap] : replay_->state_store().gaps) {
    gaps.emplace_back(Name{.group = key.first, .kind = key.second},
                      CoverageGap{gap.since, gap.until});
  }
  return gaps;
}

std::optional<CoverageGap> HistoryReader::latest_gap(const std::string& group,
                                                     const std::string& kind) const {
  const auto& gaps = replay_->state_store().gaps;
  if (gaps.empty()) return std::nullopt;  // the usual case, which then copies no key
  const auto found = gaps.find({group, kind});
  if (found == gaps.end()) return std::nullopt;
  return CoverageGap{found->second.since, found->second.until};
}

const Catalog::Entry& HistoryReader::event_type(CatalogId id) const {
  return replay_->catalog().at(id, Catalog::Category::event);
}

std::vector<Field> HistoryReader::idempotency_fields(const Record& record) {
  const auto entry = decode<IdempotencyRecord>(record.payload);
  return {{"key", entry.key}, {"outcome", std::string(name_of(entry.outcome))}};
}

std::optional<ResourceState> HistoryReader::state_of(const Resource* resource) const {
  if (resource == nullptr) return std::nullopt;
  return ResourceState(replay_->state_store(), *resource);
}

std::vector<ResourceState> HistoryReader::states_of(const std::vector<Resource*>& resources) const {
  std::vector<ResourceState> states;
  states.reserve(resources.size());
  for (const Resource* resource : resources) states.push_back({replay_->state_store(), *resource});
  return states;
}

}  // namespace recount::core
