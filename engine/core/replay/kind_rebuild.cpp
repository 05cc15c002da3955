#include "engine/core/replay/kind_rebuild.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include <fmt/format.h>

#include "engine/core/replay/divergence.hpp"
#include "engine/core/storage/data_reader.hpp"

namespace recount::core {
namespace {

void copy_data(const Resource& from, Resource& to) {
  Decoder decoder;
  to.instance->load_data(to.machine->data_version, encoded_data(from), decoder);
}

std::string describe_timer(const detail::Timer& timer) {
  if (!timer.deadline) return "not set";
  return (timer.has_fired ? "fired at " : "due at ") + format_time(*timer.deadline);
}

[[noreturn]] void throw_other_data(const std::vector<Field>& stored, const Resource& rebuilt,
                                   Sequence at) {
  const std::vector<Field> computed =
      decode_fields(encoded_data(rebuilt), DataLayout::of(*rebuilt.machine).schema);
  throw Divergence(rebuilt.name, at, "the data", describe_data(stored, computed),
                   describe_data(computed, stored));
}

// Returns the states that the resource is loaded with. A new region starts in its initial state.
detail::StateSet check_states(const StoredInstance& stored, const Resource& rebuilt,
                              StateMatcher& matcher, Sequence at) {
  detail::StateSet states = 0;
  for (std::size_t region = 0; region < stored.states.size(); ++region) {
    if (!matcher.matches(stored.states[region], region, rebuilt.instance->states)) {
      throw Divergence(rebuilt.name, at, "the state",
                       fmt::format("{}", fmt::join(stored.states, ", ")),
                       state_names(*rebuilt.machine, rebuilt.instance->states));
    }
    if (const auto position = matcher.position_of(stored.states[region]))
      states |= detail::StateSet{1} << *position;
  }
  return with_initial_states(states, *rebuilt.machine);
}

}  // namespace

KindRebuild::KindRebuild(const journal::Journal& journal, const Rules& rules,
                         const Definition& machine)
    : machine_(&machine),
      replay_(journal, Ruleset::of(rules)
                           .with_its_profiles(std::array{&machine})
                           .limit_threads(rules.threads())) {
  for (const std::string& parent :
       replay_.catalog().not_replayable(journal.base(), Sequence::last)) {
    if (replay_.rules().find(parent) != nullptr)
      throw VersionError(fmt::format("children of {} have been forgotten", parent));
  }
  replay_.seek(Sequence::none);
}

void KindRebuild::advance_to(Sequence until) {
  replay_.walk(until, [this](const Replay::Step& step) { note(step); });
}

void KindRebuild::note(const Replay::Step& step) {
  constexpr std::size_t max_listed = 100;
  const StateStore& state_store = replay_.state_store();
  const Record& record = step.record;
  if (record.type == RecordType::ruleset) recorded_states_.clear();
  for (const Transition& transition : step.recorded) {
    if (transition.field.aspect != Aspect::state || transition.to == absent) continue;
    const Resource* resource = state_store.find(transition.subject.resource);
    if (resource != nullptr && resource->machine == machine_)
      recorded_states_.emplace(state_store.strings[to_string_id(transition.to)]);
  }
  if (step.outcome.accepted()) return;
  const Resource* target = state_store.find(record.resource);
  if (record.type != RecordType::event || target == nullptr ||
      step.unreadable_by == machine_->name) {
    throw VersionError(
        fmt::format("record {} cannot be replayed: {}", number(record.sequence), step.outcome.why));
  }
  if (target->machine != machine_ || ++refused_count_ > max_listed) return;
  refused_.push_back(
      {.sequence = record.sequence,
       .name = target->name,
       .event = replay_.catalog().at(record.catalog_id, Catalog::Category::event).name,
       .why = step.outcome.why});
}

const Resource& KindRebuild::rebuilt(const Resource& resource) const {
  const Resource* found = replay_.state_store().find(resource.incarnation);
  if (found == nullptr || found->machine != resource.machine)
    journal::ByteReader::fail("it has a resource that no record created");
  return *found;
}

Substitute KindRebuild::checked_substitute(const DataLayout& stored_layout,
                                           StateMatcher& matcher) const {
  if (!refused_.empty()) {
    const auto& [sequence, name, event, why] = refused_.front();
    throw Divergence(name, sequence, "the outcome of the event " + event, "applied",
                     "refused: " + why);
  }
  for (const std::string& state : recorded_states_) matcher.note_earlier_state(state);
  return [this, &matcher, &stored_layout, old_fields = OldFields(stored_layout, *machine_)](
             const StoredInstance& stored, Resource& resource) {
    const Sequence at = replay_.state_store().head;
    const Resource& other = rebuilt(resource);
    detail::Instance& instance = *resource.instance;
    instance.states = check_states(stored, other, matcher, at);
    if (instance.generation != other.instance->generation) {
      throw Divergence(resource.name, at, "the generation", std::to_string(instance.generation),
                       std::to_string(other.instance->generation));
    }
    for (const std::size_t timer : stored.timers) {
      if (instance.timers()[timer] == other.instance->timers()[timer]) continue;
      throw Divergence(resource.name, at, fmt::format("the timer {}", machine_->timers[timer]),
                       describe_timer(instance.timers()[timer]),
                       describe_timer(other.instance->timers()[timer]));
    }
    if (!old_fields.are_equal(stored.data, encoded_data(other)))
      throw_other_data(decode_fields(stored.data, stored_layout.schema), other, at);
    copy_data(other, resource);
  };
}

Substitute KindRebuild::unchecked_substitute() const {
  return [this](const StoredInstance& /*stored*/, Resource& resource) {
    resource.instance->states = rebuilt(resource).instance->states;
    copy_data(rebuilt(resource), resource);
  };
}

// The summary is left as it is, because it is what the resource's parents have been sent.
void KindRebuild::copy_into(Fold& fold) const {
  StateStore& state_store = fold.state_store();
  const StringPool& strings = replay_.state_store().strings;
  state_store.pool(machine_->name, machine_).for_each([&](Resource& resource) {
    const Resource& other = rebuilt(resource);
    detail::Instance& instance = *resource.instance;
    const PackedStatus status =
        replay_.state_store().packed_status_of(other).copy_to_pool(strings, state_store.strings);
    copy_data(other, resource);
    instance.states = other.instance->states;
    instance.generation = other.instance->generation;
    instance.spec_unobserved = other.instance->spec_unobserved;
    instance.engine_notes = state_store.strings.intern(strings[other.instance->engine_notes]);
    instance.header = status.header;
    instance.entries.assign(status.entries);
    std::ranges::copy(other.instance->timers(), instance.timers().begin());
    state_store.reschedule(resource);
  });
}

void KindRebuild::correct_totals(Fold& fold) const {
  const std::vector<const Definition*> listed = child_machines(*machine_);
  if (listed.empty()) return;
  for (Resource* parent : fold.state_store().sorted_by_incarnation()) {
    if (parent->machine != machine_) continue;
    for (const Incarnation incarnation : parent->children() | std::views::keys) {
      const Resource& child = *fold.state_store().find(incarnation);
      if (std::ranges::count(listed, child.machine) == 0) continue;
      const detail::Instance& counted = *rebuilt(child).instance;
      if (!counted.has_same_summary(*child.instance))
        fold.correct_parent(*parent, child, counted.summary());
    }
  }
}

}  // namespace recount::core
