#include "engine/core/replay/tail_verifier.hpp"

#include <deque>
#include <tuple>

#include <fmt/format.h>

#include "engine/core/replay/divergence.hpp"
#include "engine/core/storage/data_reader.hpp"
#include "engine/core/storage/frame_cursor.hpp"

namespace recount::core {
namespace {

std::string value_text(StatusField field, std::int64_t value, const StringPool& strings) {
  const Value shown = display_value(field, value, strings);
  if (const auto* number = std::get_if<std::int64_t>(&shown)) return std::to_string(*number);
  const auto* text = std::get_if<std::string>(&shown);
  return text != nullptr ? fmt::format("{:?}", *text) : "absent";
}

std::string describe_instance(const Resource& resource) {
  std::string text =
      "the data " + describe_data(decode_fields(encoded_data(resource),
                                                DataLayout::of(*resource.machine).schema));
  for (std::size_t index = 0; const detail::Timer& timer : resource.instance->timers()) {
    const std::string_view name = resource.machine->timers[index++];
    if (timer.deadline) text += fmt::format(" and {} at {}", name, format_time(*timer.deadline));
  }
  return text;
}

// The records from a replay's position up to the next one that has checksums.
struct Lookahead {
  std::vector<Record> records;
  std::deque<std::string> payloads;
  std::vector<FrameChecksum> checksums;  // empty if the position needs no lookahead
};

// If no checksum follows soon, then no driven resource has changed since the last checksums.
Lookahead read_lookahead(const journal::Journal& journal, Sequence position) {
  Lookahead ahead;
  if (position >= journal.head()) return ahead;
  FrameCursor cursor(journal);
  cursor.scan(std::max(position, journal.base() + 1), [&](const journal::Frame& /*frame*/) {
    if (!cursor.checksums_at(position).empty()) return false;
    for (Record record : cursor.records()) {
      if (record.sequence <= position) continue;
      if (record.type == RecordType::ruleset ||
          record.sequence > position + records_between_checksums)
        return false;
      record.payload = ahead.payloads.emplace_back(record.payload);
      record.annotations = ahead.payloads.emplace_back(record.annotations);
      // These types change no data or timer, and cannot be taken back.
      if (record.type != RecordType::reported && record.type != RecordType::coverage &&
          record.type != RecordType::forget)
        ahead.records.push_back(record);
      const std::span<const FrameChecksum> found = cursor.checksums_at(record.sequence);
      ahead.checksums.assign(found.begin(), found.end());
      if (!found.empty()) return false;
    }
    return true;
  });
  if (ahead.checksums.empty()) ahead.records.clear();
  return ahead;
}

}  // namespace

std::optional<ChecksumVerifier::Mismatch> compare_at_next_checksums(
    Replay& replay, ChecksumVerifier& checksums, const std::set<const Definition*>& changed) {
  const Lookahead ahead = read_lookahead(replay.journal(), replay.state_store().head);
  replay.switch_to(replay.journal());  // a live writer may have added to the catalog meanwhile
  Fold& fold = replay.fold();
  const Sequence position = replay.state_store().head;
  std::set<const Resource*> unproven;
  for (const Resource* resource : replay.state_store().unhashed()) {
    if (resource->is_present && changed.contains(resource->machine)) unproven.insert(resource);
  }
  const auto check_not_overwritten = [&](const Resource* resource) {
    if (!unproven.contains(resource)) return;
    throw UnreadableRecord(
        fmt::format("the data of {} at record {} cannot be verified, because other rules wrote it, "
                    "and the same "
                    "commit changed it again",
                    to_string(resource->name), number(position)));
  };
  const Transaction::Savepoint savepoint = fold.save();
  for (const Record& record : ahead.records) {
    if (record.type != RecordType::link)
      check_not_overwritten(replay.state_store().find(record.resource));
    try {
      std::ignore = fold.try_apply(record);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the checksums then decide
    }
    fold.accept(record);
    for (const auto& touched : fold.changed()) check_not_overwritten(touched.resource);
  }
  checksums.expect(ahead.checksums);
  std::vector<ChecksumVerifier::Mismatch> mismatches = checksums.compare();
  fold.roll_back(savepoint);
  if (mismatches.empty()) return std::nullopt;
  mismatches.front().suspects.clear();
  return mismatches.front();
}

StateMatcher& TailVerifier::matcher_of(const Definition& machine) {
  return matchers_.try_emplace(&machine, machine, find_layout(*stored_, machine.name))
      .first->second;
}

void TailVerifier::replay_until(Sequence until, const StateStore& recorded) {
  if (replay_->state_store().head >= until) return;
  ChecksumVerifier checksums(replay_->fold().state_store(), replay_->catalog());
  replay_->walk(until, [&](const Replay::Step& step) {
    check(step);
    if (step.checksums.empty()) return;
    checksums.expect(step.checksums);
    for (const FrameChecksum& checksum : step.checksums)
      checksummed_.insert(
          replay_->catalog().at(checksum.machine, Catalog::Category::machine).definition);
    for (const ChecksumVerifier::Mismatch& mismatch : checksums.compare()) {
      if (!machines_->trusted.contains(mismatch.machine)) throw_mismatch(mismatch);
      differing_.insert(mismatch.machine);
    }
  });
  for (const Definition* machine : machines_->trusted) checksums.ignore(*machine);
  check_statuses(recorded);
  if (const auto mismatch = compare_at_next_checksums(*replay_, checksums, machines_->changed))
    throw_mismatch(*mismatch);
}

// An event that now changes nothing has still been taken. The checksums, or the status, show
// whether it should have changed something.
void TailVerifier::check(const Replay::Step& step) {
  const StateStore& state_store = replay_->state_store();
  const Record& record = step.record;
  if (!step.outcome.accepted()) note_refusal(step);
  if (record.type == RecordType::ruleset) return;
  for (const auto& [subject, field, from, to] : step.recorded) {
    if (field.aspect != Aspect::state || to == absent) continue;
    if (const Resource* resource = state_store.find(subject.resource); is_checked(resource))
      check_state(*resource, state_store.strings[to_string_id(to)], field.region);
  }
}

void TailVerifier::note_refusal(const Replay::Step& step) {
  const Record& record = step.record;
  const Resource* target = replay_->state_store().find(record.resource);
  const std::string outcome = fmt::format("{}: {}", name_of(step.outcome.code), step.outcome.why);
  if (record.type != RecordType::event || target == nullptr) {
    throw Divergence(target != nullptr ? to_string(target->name) : "a new resource",
                     record.sequence, fmt::format("the outcome of the {}", name_of(record.type)),
                     "applied", outcome);
  }
  const std::string& event =
      replay_->catalog().at(record.catalog_id, Catalog::Category::event).name;
  if (machines_->may_refuse.contains(target->machine)) {
    refused_.push_back({record.sequence, target->name, event, step.outcome.why});
  } else if (step.unreadable_by.empty()) {
    throw Divergence(target->name, record.sequence, "the outcome of the event " + event, "applied",
                     outcome);
  } else {
    throw UnreadableRecord(fmt::format("record {}, of {}, cannot be replayed: {}",
                                       number(record.sequence), to_string(target->name),
                                       step.outcome.why));
  }
}

void TailVerifier::check_state(const Resource& resource, std::string_view recorded,
                               std::size_t region) {
  const detail::StateSet states = resource.instance->states;
  if (matcher_of(*resource.machine).matches(recorded, region, states)) return;
  throw Divergence(resource.name, replay_->state_store().head, "the state", recorded,
                   state_names(*resource.machine, states));
}

void TailVerifier::check_statuses(const StateStore& recorded) {
  StateStore& state_store = replay_->fold().state_store();
  for (const Resource* original : recorded.sorted_by_incarnation()) {
    Resource* resource = state_store.find(original->incarnation);
    if (resource == nullptr)
      throw Divergence(original->name, state_store.head, "the resource", "present", "none");
    if (!is_checked(resource)) continue;
    check_status(*resource, recorded.packed_status_of(*original).copy_to_pool(recorded.strings,
                                                                              state_store.strings));
  }
}

void TailVerifier::check_status(Resource& resource, const PackedStatus& recorded) {
  const StateStore& state_store = replay_->state_store();
  detail::StateSet states = 0;
  for (std::size_t region = 0; region < recorded.states.size(); ++region) {
    const std::string_view name = state_store.strings[recorded.states[region]];
    check_state(resource, name, region);
    if (const auto position = matcher_of(*resource.machine).position_of(name))
      states |= detail::StateSet{1} << *position;
  }
  resource.instance->states = with_initial_states(states, *resource.machine);
  PackedStatus replayed = state_store.packed_status_of(resource);
  replayed.states = recorded.states;
  std::vector<Transition> differences;
  diff(recorded, replayed, {}, differences);
  if (differences.empty()) return;
  for (const auto& [subject, field, from, to] : differences) {
    const bool is_addition = from == absent || (field.aspect == Aspect::health &&
                                                from == static_cast<std::int64_t>(Health::unknown));
    if (stored_->has_value() || is_addition) continue;
    throw Divergence(resource.name, state_store.head,
                     "the status field " + field_name(field, state_store.strings),
                     value_text(field, from, state_store.strings),
                     value_text(field, to, state_store.strings));
  }
  resource.instance->header = recorded.header;
  resource.instance->entries.assign(recorded.entries);
}

void TailVerifier::throw_mismatch(const ChecksumVerifier::Mismatch& mismatch) const {
  std::string resource = fmt::format("a resource of {}", mismatch.machine->name);
  std::string replayed = fmt::format("{:08x}", mismatch.replayed);
  if (mismatch.suspects.size() > 1) {
    resource =
        fmt::format("{}, or of one of {} others that the same commit changed,",
                    to_string(mismatch.suspects.front()->name), mismatch.suspects.size() - 1);
  } else if (!mismatch.suspects.empty()) {
    resource = to_string(mismatch.suspects.front()->name);
    replayed += ", for " + describe_instance(*mismatch.suspects.front());
  }
  throw Divergence(resource, replay_->state_store().head, "the checksum of the data and timers",
                   fmt::format("{:08x}", mismatch.recorded), replayed);
}

}  // namespace recount::core
