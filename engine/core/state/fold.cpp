#include "engine/core/state/fold.hpp"

#include <algorithm>
#include <exception>
#include <new>

#include <fmt/format.h>

#include <recount/error.hpp>

namespace recount::core {
namespace {

using UndoMode = Transaction::UndoMode;

// Only what a machine threw becomes a MachineError.
[[noreturn]] void rethrow_blaming(const std::string& culprit) {
  try {
    throw;
  } catch (const DamageError&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    std::throw_with_nested(MachineError(culprit + ": " + error.what()));
  } catch (...) {
    std::throw_with_nested(MachineError(culprit + ": it threw what is no std::exception"));
  }
}

// For an event that a driven resource has taken.
void count_generation(detail::Instance& instance, const Definition& machine,
                      const detail::EventType& type) {
  instance.generation += type.changes_spec ? 1 : 0;
  instance.spec_unobserved = (instance.spec_unobserved || type.changes_spec) &&
                             !type.observes_spec && !machine.follows_spec;
}

}  // namespace

Outcome Fold::try_apply(const Record& record, UndoMode care) {
  transitions_.clear();
  changed_.clear();
  wave_.forget_removed();
  if (state_store_.has_timer_due(record.stamp.time)) fire_due(record.stamp);
  own_transitions_ = transitions_.size();
  wave_.begin(record.stamp, care);
  try {
    Outcome outcome = act(record);
    if (outcome == Outcome::applied) {
      finish_wave();
    } else {
      wave_.undo();
    }
    return outcome;
  } catch (...) {
    transitions_.resize(own_transitions_);
    undo_and_rethrow();
  }
}

void Fold::accept(const Record& record) {
  if (Resource* addressed = addressed_) {
    wave_.on_roll_back([addressed, old = addressed->version] { addressed->version = old; });
    addressed->version = record.sequence;
  }
  move_head(record);
}

inline void Fold::move_head(const Record& record) {
  state_store_.head = record.sequence;
  if (record.stamp.timing == Timing::unknown) return;
  if (std::exchange(state_store_.time, record.stamp.time) != record.stamp.time) expire_keys();
  if (state_store_.has_timer_due(state_store_.time)) fire_all_at(record.stamp, own_transitions_);
}

inline bool Fold::step(Resource& resource, const Catalog::Entry& event, std::string_view payload,
                       const Context& context) {
  if (event.definition != resource.machine)
    journal::ByteReader::fail("its event is another machine's");
  return resource.instance->send({event.event, event.version, payload}, decoder_, context);
}

bool Fold::redo_in_wave(const Record& record) {
  const bool applied = try_apply(record, UndoMode::trusting) == Outcome::applied;
  accept(record);
  return applied;
}

// The steps of `attempt` and `accept`, without a wave where there is no cascade to keep track of.
bool Fold::redo(const Record& record, Resource* likely) {
  if (record.type != RecordType::event || likely == nullptr || !likely->is_present ||
      likely->incarnation != record.resource || likely->instance == nullptr ||
      !likely->parents().empty() || state_store_.has_timer_due(record.stamp.time)) {
    return redo_in_wave(record);
  }
  Resource& resource = *likely;
  detail::Instance& instance = *resource.instance;
  const detail::StateSet before = instance.states;
  const Catalog::Entry& event = catalog_->at(record.catalog_id, Catalog::Category::event);
  const Context context(resource, record.stamp, *rules_, nullptr);
  const bool is_driven = resource.origin == Origin::driven;
  transitions_.clear();
  own_transitions_ = 0;
  bool applied = false;
  try {
    applied = step(resource, event, record.payload, context) || !is_driven;
    if (applied) {
      instance.engine_notes = StringId::empty;
      instance.settle(context, nullptr);
      if (is_driven)
        count_generation(instance, *resource.machine, resource.machine->events[event.event]);
      wave_.reporter().restate(resource, before, own_record, record.stamp);
      state_store_.requeue(resource);
    }
  } catch (...) {
    rethrow_blaming(to_string(resource.name));
  }
  resource.version = record.sequence;
  move_head(record);
  return applied;
}

void Fold::advance(Time time) {
  transitions_.clear();
  fire_due({.time = time, .timing = Timing::measured});
}

Transaction::Savepoint Fold::save() {
  const Transaction::Savepoint savepoint = wave_.save();
  wave_.on_roll_back([this, head = state_store_.head, time = state_store_.time] {
    state_store_.head = head;
    state_store_.time = time;
  });
  return savepoint;
}

const Resource* Fold::find(Incarnation incarnation) const {
  const Resource* removed = wave_.removed();
  return removed != nullptr && removed->incarnation == incarnation ? removed
                                                                   : state_store_.find(incarnation);
}

void Fold::replace_state_store(StateStore state_store) {
  wave_.forget_removed();
  state_store_ = std::move(state_store);
}

void Fold::reevaluate_all(Stamp stamp) {
  for (Resource* resource : state_store_.sorted_by_incarnation()) {
    if (resource->machine == nullptr) continue;
    transitions_.clear();
    wave_.begin(stamp, UndoMode::trusting);
    try {
      wave_.touch(*resource).adopt_countdowns(wave_.context(*resource));
      finish_wave();
    } catch (...) {
      undo_and_rethrow();
    }
  }
}

void Fold::apply_recorded(std::span<const Transition> recorded) {
  const auto packed_status_of = [this](const Transition& transition) {
    const Resource* resource = find(transition.subject.resource);
    return resource != nullptr && transition.subject.view == View::derived
               ? resource->relations().recorded.get()
               : nullptr;
  };
  for (const Transition& transition : recorded) {
    if (const PackedStatus* sheet = packed_status_of(transition))
      transitions_.emplace_back(transition).from = sheet->get(transition.field);
  }
  for (const Transition& transition : recorded) {
    if (PackedStatus* sheet = packed_status_of(transition))
      sheet->set(transition.field, transition.to);
  }
}

Outcome Fold::act(const Record& record) {
  Resource* resource = addressed_ =
      record.resource != Incarnation::none ? state_store_.find(record.resource) : nullptr;
  switch (record.type) {
    case RecordType::create: return create(record);
    case RecordType::tick: return {};
    case RecordType::ruleset:
      state_store_.ruleset = decoder_.decode_all<Ruleset>(record.payload);
      return {};
    case RecordType::key: remember_key(record); return {};
    case RecordType::coverage: cover(resource, record); return {};
    default: break;
  }
  if (resource == nullptr) return {.code = Outcome::gone};
  if (record.type == RecordType::event) return send(*resource, record);
  if (record.type == RecordType::link) return link(*resource, record);
  if (record.type == RecordType::reported) report(*resource, record);
  if (record.type == RecordType::remove) wave_.remove(*resource);
  return {};
}

Outcome Fold::create(const Record& record) {
  auto creation = decoder_.decode_all<Creation>(record.payload);
  const Catalog::Entry& machine = catalog_->at(record.catalog_id, Catalog::Category::machine);
  Resource& created = state_store_.pool(machine.name, machine.definition).allocate();
  created.origin = creation.origin;
  created.name = std::move(creation.name);
  created.incarnation = created.version = record.sequence;
  created.created = record.stamp.time;
  if (!creation.uid.empty()) created.mutable_relations().uid = std::move(creation.uid);
  if (!wave_.insert(created)) return {.code = Outcome::conflict};
  if (created.machine != nullptr) {
    created.instance->generation = creation.origin == Origin::driven ? 1 : 0;
    wave_.touch(created).start(wave_.context(created));
    if (creation.first)
      step(created, catalog_->at(creation.first->catalog_id, Catalog::Category::event),
           creation.first->payload, wave_.context(created));
  }
  wave_.adopt_awaiting(created);
  wave_.relink(created, std::move(creation.links));
  return {};
}

Outcome Fold::send(Resource& resource, const Record& record) {
  if (resource.machine == nullptr) return {};
  const Catalog::Entry& event = catalog_->at(record.catalog_id, Catalog::Category::event);
  detail::Instance& instance = wave_.touch(resource);
  const bool taken = step(resource, event, record.payload, wave_.context(resource));
  // What was observed has happened regardless.
  if (!taken && resource.origin == Origin::driven) return refusal(resource, event);
  instance.engine_notes = StringId::empty;
  if (resource.origin != Origin::driven) return {};

  wave_.cascade();
  const detail::EventType& type = resource.machine->events[event.event];
  // The same fact is news once after a change of spec: it says that the new spec has been seen.
  const bool catches_up = type.observes_spec && instance.spec_unobserved;
  if (wave_.care() == UndoMode::undoable && !catches_up && wave_.changed_nothing())
    return {.code = Outcome::unchanged};
  count_generation(instance, *resource.machine, type);
  return {};
}

Outcome Fold::refusal(const Resource& resource, const Catalog::Entry& event) const {
  const auto& guards = wave_.refusing_guards();
  const std::string states =
      fmt::format("{}", fmt::join(state_store_.status_of(resource).states, ", "));
  return {.code = Outcome::refused,
          .why = guards.empty() ? fmt::format("no row for {} in {}", event.name, states)
                                : fmt::format("{} in {} was refused by {}", event.name, states,
                                              fmt::join(guards, ", "))};
}

Outcome Fold::link(Resource& resource, const Record& record) {
  auto links = decoder_.decode_all<std::vector<Link>>(record.payload);
  if (links == resource.links()) return {.code = Outcome::unchanged};
  for (const Link& link : links) {
    const Resource* parent = state_store_.resolve(link);
    if (resource.origin == Origin::driven && parent != nullptr &&
        StateStore::would_close_cycle(resource, *parent)) {
      return {.code = Outcome::refused,
              .why = "a link to " + to_string(parent->name) + " would close a cycle"};
    }
  }
  wave_.relink(resource, std::move(links));
  return {};
}

void Fold::report(Resource& resource, const Record& record) {
  auto reported = decoder_.decode_all<std::optional<Status>>(record.payload);
  const auto packed_status_of = [this](const Status* status) {
    return status != nullptr ? PackedStatus::from_reported(*status, state_store_.strings)
                             : PackedStatus();
  };
  diff(packed_status_of(resource.reported()), packed_status_of(reported ? &*reported : nullptr),
       {.resource = resource.incarnation, .stamp = record.stamp, .view = View::reported},
       transitions_);
  resource.mutable_relations().reported =
      reported ? std::make_unique<Status>(std::move(*reported)) : nullptr;
}

void Fold::cover(Resource* resource, const Record& record) {
  const auto [change, group, kind] = decoder_.decode_all<Coverage>(record.payload);
  const auto gap = state_store_.gaps.find({group, kind});
  const bool in_gap = gap != state_store_.gaps.end() && !gap->second.until;
  if (change == Coverage::Change::gap && !in_gap) {
    state_store_.gaps[{group, kind}] = {.since = record.stamp};
  } else if (change == Coverage::Change::listed && in_gap) {
    gap->second.until = record.stamp;
  } else if (resource != nullptr && resource->instance != nullptr) {
    wave_.reporter().add_caveat(
        wave_.touch(*resource),
        fmt::format("{}: {}", stale_note_prefix,
                    change == Coverage::Change::unseen
                        ? "the capture shows that it was changed, but not how"
                        : "a later dump of its kind lacks it, so it is probably gone"));
  }
}

void Fold::remember_key(const Record& record) {
  state_store_.idempotency_keys.add(decoder_.decode_all<IdempotencyRecord>(record.payload),
                                    record.stamp.time);
  wave_.on_roll_back([this] { state_store_.idempotency_keys.drop_newest(); });
}

void Fold::finish_wave() {
  wave_.cascade();
  wave_.conclude();
  wave_.keep(wave_.care() == UndoMode::undoable ? &changed_ : nullptr);
}

void Fold::undo_and_rethrow() {
  const std::string culprit =
      wave_.running() != nullptr ? to_string(wave_.running()->name) : "a machine";
  wave_.undo();
  rethrow_blaming(culprit);
}

}  // namespace recount::core
