#include "engine/core/state/fold.hpp"

#include <algorithm>
#include <exception>
#include <new>

#include <fmt/format.h>

#include <recount/error.hpp>

#include "engine/core/state/engine_notes.hpp"

namespace recount::core {
namespace {

using UndoMode = Transaction::UndoMode;

// Rethrows the current exception as a MachineError that names the resource. Damage, an unreadable
// event and a failed allocation are not the machine's fault, so they pass through. If a timer
// threw, the message is stored in a note, so its wording must not change.
[[noreturn]] void rethrow_as_machine_error(const std::string& resource_name) {
  try {
    throw;
  } catch (const DamageError&) {
    throw;
  } catch (const UnreadableKind&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    std::throw_with_nested(MachineError(resource_name + ": " + error.what()));
  } catch (...) {
    std::throw_with_nested(MachineError(resource_name + ": it threw what is no std::exception"));
  }
}

[[noreturn]] void throw_wrong_event(const Resource& resource, const Catalog::Entry& event) {
  if (event.machine == resource.machine->name && !event.why_unreadable.empty())
    throw UnreadableKind(event.machine, event.why_unreadable);
  journal::ByteReader::fail("its event belongs to another machine");
}

// Updates the generation after a driven resource has taken an event.
inline void update_generation(detail::Instance& instance, const Definition& machine,
                              const detail::EventType& type) {
  if (!type.changes_spec && !instance.spec_unobserved) [[likely]]
    return;
  instance.generation += type.changes_spec ? 1 : 0;
  instance.spec_unobserved = (instance.spec_unobserved || type.changes_spec) &&
                             !type.observes_spec && !machine.follows_spec;
}

// Notes are stored, so these texts must not change.
std::string_view cause_of_staleness(Coverage::Change change) {
  switch (change) {
    case Coverage::Change::unseen: return "the capture shows that it was changed, but not how";
    case Coverage::Change::unlisted:
      return "another dump lacks it, but does not prove that it is gone";
    default: return "a later dump of its kind lacks it, so it is probably gone";
  }
}

}  // namespace

Outcome Fold::try_apply(const Record& record, UndoMode undo_mode, Resource* hint) {
  transitions_.clear();
  changed_.clear();
  timer_failures_.clear();
  transaction_.destroy_removed();
  if (!record.annotations.empty()) {
    if (const auto until = Annotations::decode_down_until(record.annotations)) add_downtime(*until);
  }
  if (state_store_.has_timer_due(record.stamp.time)) {
    begin_timers_of(record);
    fire_due_timers(record.stamp);
  }
  first_record_transition_ = transitions_.size();
  transaction_.begin(record.stamp, undo_mode);
  try {
    Outcome outcome = apply(record, hint);
    if (outcome == Outcome::applied) {
      finish_transaction();
    } else {
      transaction_.undo();
    }
    return outcome;
  } catch (...) {
    transitions_.resize(first_record_transition_);
    undo_and_rethrow();
  }
}

void Fold::accept(const Record& record) {
  if (Resource* target = target_) {
    transaction_.on_roll_back([target, old = target->version] { target->version = old; });
    target->version = record.sequence;
  }
  advance_head(record);
}

inline void Fold::advance_head(const Record& record) {
  state_store_.head = record.sequence;
  if (record.stamp.timing == Timing::unknown) return;
  if (std::exchange(state_store_.time, record.stamp.time) != record.stamp.time) expire_keys();
  if (state_store_.has_timer_due(state_store_.time)) [[unlikely]] {
    begin_timers_of(record);
    fire_timers_at(record.stamp, first_record_transition_);
  }
}

inline bool Fold::step(Resource& resource, const Catalog::Entry& event, std::string_view payload,
                       const Context& context) {
  if (event.definition != resource.machine) throw_wrong_event(resource, event);
  return resource.instance->send({event.event, event.version, payload}, decoder_, context);
}

[[gnu::noinline]] bool Fold::redo_in_transaction(const Record& record, Resource* hint) {
  const bool applied = try_apply(record, UndoMode::no_undo, hint) == Outcome::applied;
  accept(record);
  return applied;
}

// Most records are events for a resource with no parents, at a time when no timer is due. Such a
// record has no cascade, so this does the work of `try_apply` and `accept` without a transaction.
// The two paths must give the same results.
bool Fold::redo(const Record& record, Resource* hint) {
  if (record.type != RecordType::event || hint == nullptr || !hint->is_present ||
      hint->incarnation != record.resource || hint->instance == nullptr ||
      !hint->parents().empty() || state_store_.has_timer_due(record.stamp.time)) [[unlikely]] {
    return redo_in_transaction(record, hint);
  }
  Resource& resource = *hint;
  detail::Instance& instance = *resource.instance;
  const detail::StateSet before = instance.states;
  const Catalog::Entry& event = catalog_->at(record.catalog_id, Catalog::Category::event);
  const Context context(resource, record.stamp, state_store_.down_until, *rules_, nullptr);
  const bool is_driven = resource.origin == Origin::driven;
  transitions_.clear();
  first_record_transition_ = 0;
  state_store_.note_changed(resource);
  bool applied = false;
  try {
    applied = step(resource, event, record.payload, context) || !is_driven;
    if (applied) [[likely]] {
      end_event_notes(instance, state_store_.strings);
      instance.run_to_completion(context, nullptr);
      if (is_driven) update_generation(instance, *resource.machine, *event.type);
      transaction_.status_updater().update_status(resource, before, direct_cause, record.stamp);
      state_store_.reschedule(resource);
    }
  } catch (...) {
    rethrow_as_machine_error(to_string(resource.name));
  }
  resource.version = record.sequence;
  advance_head(record);
  return applied;
}

void Fold::skip(const Record& record) {
  if (state_store_.has_timer_due(record.stamp.time)) {
    redo_in_transaction({.sequence = record.sequence, .stamp = record.stamp}, nullptr);
    return;
  }
  transitions_.clear();
  advance_head(record);
}

void Fold::advance(Time time) {
  transitions_.clear();
  fails_timers_ = true;
  fire_due_timers({.time = time, .timing = Timing::measured});
}

Transaction::Savepoint Fold::save() {
  const Transaction::Savepoint savepoint = transaction_.save();
  transaction_.on_roll_back([this, head = state_store_.head, time = state_store_.time] {
    state_store_.head = head;
    state_store_.time = time;
  });
  return savepoint;
}

const Resource* Fold::find(Incarnation incarnation) const {
  const Resource* removed = transaction_.removed();
  return removed != nullptr && removed->incarnation == incarnation ? removed
                                                                   : state_store_.find(incarnation);
}

void Fold::replace_state_store(StateStore state_store) {
  transaction_.destroy_removed();
  state_store_ = std::move(state_store);
}

void Fold::apply_recorded(std::span<const Transition> recorded) {
  const auto packed_status_of = [this](const Transition& transition) {
    const Resource* resource = find(transition.subject.resource);
    return resource != nullptr && transition.subject.view == View::derived
               ? resource->relations().recorded.get()
               : nullptr;
  };
  for (const Transition& transition : recorded) {
    if (const PackedStatus* packed = packed_status_of(transition))
      transitions_.emplace_back(transition).from = packed->get(transition.field);
  }
  for (const Transition& transition : recorded) {
    if (PackedStatus* packed = packed_status_of(transition))
      packed->set(transition.field, transition.to);
  }
}

Outcome Fold::apply(const Record& record, Resource* hint) {
  const bool is_target =
      hint != nullptr && hint->is_present && hint->incarnation == record.resource;
  Resource* resource = target_ = is_target ? hint : state_store_.find(record.resource);
  if (resource != nullptr) state_store_.before_change(*resource);
  switch (record.type) {
    case RecordType::create: return apply_create(record);
    case RecordType::tick:
    case RecordType::tombstone: return {};
    case RecordType::forget:
      state_store_.idempotency_keys.forget(
          decoder_.decode_all<std::vector<Incarnation>>(record.payload), record.sequence);
      return {};
    case RecordType::ruleset: apply_ruleset(record); return {};
    case RecordType::key: apply_key(record); return {};
    case RecordType::coverage: apply_coverage(resource, record); return {};
    default: break;
  }
  if (resource == nullptr) return {.code = Outcome::gone};
  if (record.type == RecordType::event) return apply_event(*resource, record);
  if (record.type == RecordType::link) return apply_link(*resource, record);
  if (record.type == RecordType::terminate) return apply_terminate(*resource);
  if (record.type == RecordType::note) apply_note(*resource, record);
  if (record.type == RecordType::reported) apply_reported(*resource, record);
  if (record.type == RecordType::remove) transaction_.remove(*resource);
  return {};
}

Outcome Fold::apply_create(const Record& record) {
  auto creation = decoder_.decode_all<Creation>(record.payload);
  const Catalog::Entry& machine = catalog_->at(record.catalog_id, Catalog::Category::machine);
  Resource& created = state_store_.pool(machine.name, machine.definition).allocate();
  created.origin = creation.origin;
  created.name = std::move(creation.name);
  created.incarnation = created.version = record.sequence;
  created.created = record.stamp.time;
  if (!creation.uid.empty()) created.mutable_relations().uid = std::move(creation.uid);
  if (!transaction_.insert(created)) return {.code = Outcome::conflict};
  if (created.machine != nullptr) {
    created.instance->generation = creation.origin == Origin::driven ? 1 : 0;
    transaction_.touch(created).start(transaction_.context(created));
    if (creation.first)
      step(created, catalog_->at(creation.first->catalog_id, Catalog::Category::event),
           creation.first->payload, transaction_.context(created));
  }
  transaction_.attach_waiting_children(created);
  transaction_.relink(created, std::move(creation.links));
  return {};
}

Outcome Fold::apply_event(Resource& resource, const Record& record) {
  if (resource.machine == nullptr) return {};
  const Catalog::Entry& event = catalog_->at(record.catalog_id, Catalog::Category::event);
  detail::Instance& instance = transaction_.touch(resource);
  const bool taken = step(resource, event, record.payload, transaction_.context(resource));
  // Only a driven resource can refuse an event. An observed event has already happened.
  if (!taken && resource.origin == Origin::driven) return refusal(resource, event);
  end_event_notes(instance, state_store_.strings);
  if (resource.origin != Origin::driven) return {};

  transaction_.cascade();
  const detail::EventType& type = resource.machine->events[event.event];
  // The first `observes_spec` event after a spec change is applied even if it changes no data,
  // because it brings the conditions up to the new generation.
  const bool observes_new_spec = type.observes_spec && instance.spec_unobserved;
  if (transaction_.undo_mode() == UndoMode::undoable && !observes_new_spec &&
      transaction_.changed_nothing())
    return {.code = Outcome::unchanged};
  update_generation(instance, *resource.machine, type);
  return {};
}

// The explanation is stored with an idempotency key, so its wording must not change.
Outcome Fold::refusal(const Resource& resource, const Catalog::Entry& event) const {
  const auto& guards = transaction_.refusing_guards();
  const std::string states =
      fmt::format("{}", fmt::join(state_store_.status_of(resource).states, ", "));
  return {.code = Outcome::refused,
          .why = guards.empty() ? fmt::format("no row for {} in {}", event.name, states)
                                : fmt::format("{} in {} was refused by {}", event.name, states,
                                              fmt::join(guards, ", "))};
}

Outcome Fold::apply_link(Resource& resource, const Record& record) {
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
  transaction_.relink(resource, std::move(links));
  return {};
}

void Fold::apply_reported(Resource& resource, const Record& record) {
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

void Fold::apply_coverage(Resource* resource, const Record& record) {
  const auto [change, group, kind] = decoder_.decode_all<Coverage>(record.payload);
  const auto gap = state_store_.gaps.find({group, kind});
  const bool in_gap = gap != state_store_.gaps.end() && !gap->second.until;
  if (change == Coverage::Change::gap && !in_gap) {
    state_store_.gaps[{group, kind}] = {.since = record.stamp};
  } else if (change == Coverage::Change::listed && in_gap) {
    gap->second.until = record.stamp;
  } else if (resource != nullptr && resource->instance != nullptr) {
    const std::string note = fmt::format("{}: {}", stale_note_prefix, cause_of_staleness(change));
    add_engine_note(transaction_.touch(*resource), state_store_.strings, {.text = note});
  }
}

// A note leaves the resource's version as it is, so that it makes nobody's send conflict.
void Fold::apply_note(Resource& resource, const Record& record) {
  target_ = nullptr;
  if (resource.machine == nullptr) return;
  detail::Instance& instance = transaction_.touch(resource);
  erase_engine_notes(instance, state_store_.strings, [](const EngineNote& note) {
    return note.type == NoteType::reconciler_failure;
  });
  if (record.payload.empty()) return;
  add_engine_note(
      instance, state_store_.strings,
      {NoteType::reconciler_failure, std::string(reconciler_note_prefix).append(record.payload)});
}

Outcome Fold::apply_terminate(Resource& resource) {
  if (resource.machine == nullptr) return {};
  if (is_terminating(resource, state_store_.strings)) return {.code = Outcome::unchanged};
  add_engine_note(transaction_.touch(resource), state_store_.strings,
                  {NoteType::terminating, "terminating"});
  return {};
}

void Fold::apply_ruleset(const Record& record) {
  RulesetRecord decoded = RulesetRecord::decode(record.payload);
  state_store_.ruleset = std::move(decoded.ruleset);
  state_store_.host_rules = std::move(decoded.host_rules);
  state_store_.unique_indexes = std::move(decoded.unique_indexes);
}

void Fold::apply_key(const Record& record) {
  const auto* replaced = state_store_.idempotency_keys.add(
      decoder_.decode_all<IdempotencyRecord>(record.payload), record.stamp.time);
  transaction_.on_roll_back([this, replaced] { state_store_.idempotency_keys.undo_add(replaced); });
}

void Fold::finish_transaction() {
  transaction_.cascade();
  transaction_.update_statuses();
  transaction_.commit(transaction_.undo_mode() == UndoMode::undoable ? &changed_ : nullptr);
}

void Fold::undo_and_rethrow() {
  const std::string resource_name =
      transaction_.running() != nullptr ? to_string(transaction_.running()->name) : "a machine";
  transaction_.undo();
  rethrow_as_machine_error(resource_name);
}

}  // namespace recount::core
