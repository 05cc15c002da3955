#include "engine/core/state/fold.hpp"

#include <algorithm>
#include <exception>
#include <new>

#include <fmt/format.h>

#include <recount/error.hpp>

namespace recount::core {
namespace {

using Care = Wave::Care;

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
  instance.lags =
      (instance.lags || type.changes_spec) && !type.observes_spec && !machine.follows_spec;
}

}  // namespace

Outcome Fold::attempt(const Record& record, Care care) {
  transitions_.clear();
  changed_.clear();
  wave_.forget_removed();
  if (world_.has_due(record.stamp.time)) fire_due(record.stamp);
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
  world_.head = record.sequence;
  if (record.stamp.timing == Timing::unknown) return;
  if (std::exchange(world_.time, record.stamp.time) != record.stamp.time) expire_keys();
  if (world_.has_due(world_.time)) fire_all_at(record.stamp, own_transitions_);
}

inline bool Fold::step(Resource& resource, const Catalog::Entry& event, std::string_view payload,
                       const Context& context) {
  if (event.definition != resource.machine)
    journal::ByteReader::fail("its event is another machine's");
  return resource.instance->send({event.event, event.version, payload}, decoder_, context);
}

bool Fold::redo_in_wave(const Record& record) {
  const bool applied = attempt(record, Care::trusting) == Outcome::applied;
  accept(record);
  return applied;
}

// The steps of `attempt` and `accept`, without a wave where there is no cascade to keep track of.
bool Fold::redo(const Record& record, Resource* likely) {
  if (record.type != RecordType::event || likely == nullptr || !likely->is_present ||
      likely->incarnation != record.resource || likely->instance == nullptr ||
      !likely->parents().empty() || world_.has_due(record.stamp.time)) {
    return redo_in_wave(record);
  }
  Resource& resource = *likely;
  detail::Instance& instance = *resource.instance;
  const detail::StateSet before = instance.states;
  const Catalog::Entry& event = catalog_->at(record.declared, Catalog::Sort::event);
  const Context context(resource, record.stamp, *rules_, nullptr);
  const bool is_driven = resource.origin == Origin::driven;
  transitions_.clear();
  own_transitions_ = 0;
  bool applied = false;
  try {
    applied = step(resource, event, record.payload, context) || !is_driven;
    if (applied) {
      instance.caveats = TextId::empty;
      instance.settle(context, nullptr);
      if (is_driven)
        count_generation(instance, *resource.machine, resource.machine->events[event.event]);
      wave_.reporter().restate(resource, before, own_record, record.stamp);
      world_.requeue(resource);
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

Wave::Savepoint Fold::save() {
  const Wave::Savepoint savepoint = wave_.save();
  wave_.on_roll_back([this, head = world_.head, time = world_.time] {
    world_.head = head;
    world_.time = time;
  });
  return savepoint;
}

const Resource* Fold::find(Incarnation incarnation) const {
  const Resource* removed = wave_.removed();
  return removed != nullptr && removed->incarnation == incarnation ? removed
                                                                   : world_.find(incarnation);
}

void Fold::replace_world(World world) {
  wave_.forget_removed();
  world_ = std::move(world);
}

void Fold::reconsider(Stamp stamp) {
  for (Resource* resource : world_.by_age()) {
    if (resource->machine == nullptr) continue;
    transitions_.clear();
    wave_.begin(stamp, Care::trusting);
    try {
      wave_.touch(*resource).adopt_countdowns(wave_.context(*resource));
      finish_wave();
    } catch (...) {
      undo_and_rethrow();
    }
  }
}

void Fold::follow(std::span<const Transition> recorded) {
  const auto sheet_of = [this](const Transition& transition) {
    const Resource* resource = find(transition.subject.resource);
    return resource != nullptr && transition.subject.view == View::derived
               ? resource->extras().recorded.get()
               : nullptr;
  };
  for (const Transition& transition : recorded) {
    if (const Sheet* sheet = sheet_of(transition))
      transitions_.emplace_back(transition).from = sheet->get(transition.field);
  }
  for (const Transition& transition : recorded) {
    if (Sheet* sheet = sheet_of(transition)) sheet->set(transition.field, transition.to);
  }
}

Outcome Fold::act(const Record& record) {
  Resource* resource = addressed_ =
      record.resource != Incarnation::none ? world_.find(record.resource) : nullptr;
  switch (record.type) {
    case RecordType::create: return create(record);
    case RecordType::tick: return {};
    case RecordType::ruleset: world_.ruleset = decoder_.whole<Ruleset>(record.payload); return {};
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
  auto creation = decoder_.whole<Creation>(record.payload);
  const Catalog::Entry& machine = catalog_->at(record.declared, Catalog::Sort::machine);
  Resource& created = world_.population(machine.name, machine.definition).take_slot();
  created.origin = creation.origin;
  created.name = std::move(creation.name);
  created.incarnation = created.version = record.sequence;
  created.created = record.stamp.time;
  if (!creation.uid.empty()) created.change_extras().uid = std::move(creation.uid);
  if (!wave_.insert(created)) return {.code = Outcome::conflict};
  if (created.machine != nullptr) {
    created.instance->generation = creation.origin == Origin::driven ? 1 : 0;
    wave_.touch(created).start(wave_.context(created));
    if (creation.first)
      step(created, catalog_->at(creation.first->declared, Catalog::Sort::event),
           creation.first->payload, wave_.context(created));
  }
  wave_.adopt_awaiting(created);
  wave_.relink(created, std::move(creation.links));
  return {};
}

Outcome Fold::send(Resource& resource, const Record& record) {
  if (resource.machine == nullptr) return {};
  const Catalog::Entry& event = catalog_->at(record.declared, Catalog::Sort::event);
  detail::Instance& instance = wave_.touch(resource);
  const bool taken = step(resource, event, record.payload, wave_.context(resource));
  // What was observed has happened regardless.
  if (!taken && resource.origin == Origin::driven) return refusal(resource, event);
  instance.caveats = TextId::empty;
  if (resource.origin != Origin::driven) return {};

  wave_.cascade();
  const detail::EventType& type = resource.machine->events[event.event];
  // The same fact is news once after a change of spec: it says that the new spec has been seen.
  const bool catches_up = type.observes_spec && instance.lags;
  if (wave_.care() == Care::undoable && !catches_up && wave_.changed_nothing())
    return {.code = Outcome::unchanged};
  count_generation(instance, *resource.machine, type);
  return {};
}

Outcome Fold::refusal(const Resource& resource, const Catalog::Entry& event) const {
  const auto& guards = wave_.refusing_guards();
  const std::string states = fmt::format("{}", fmt::join(world_.status_of(resource).states, ", "));
  return {.code = Outcome::refused,
          .why = guards.empty() ? fmt::format("no row for {} in {}", event.name, states)
                                : fmt::format("{} in {} was refused by {}", event.name, states,
                                              fmt::join(guards, ", "))};
}

Outcome Fold::link(Resource& resource, const Record& record) {
  auto links = decoder_.whole<std::vector<Link>>(record.payload);
  if (links == resource.links()) return {.code = Outcome::unchanged};
  for (const Link& link : links) {
    const Resource* parent = world_.resolve(link);
    if (resource.origin == Origin::driven && parent != nullptr &&
        World::would_close_cycle(resource, *parent)) {
      return {.code = Outcome::refused,
              .why = "a link to " + to_string(parent->name) + " would close a cycle"};
    }
  }
  wave_.relink(resource, std::move(links));
  return {};
}

void Fold::report(Resource& resource, const Record& record) {
  auto reported = decoder_.whole<std::optional<Status>>(record.payload);
  const auto sheet_of = [this](const Status* status) {
    return status != nullptr ? Sheet::of_report(*status, world_.texts) : Sheet();
  };
  diff(sheet_of(resource.reported()), sheet_of(reported ? &*reported : nullptr),
       {.resource = resource.incarnation, .stamp = record.stamp, .view = View::reported},
       transitions_);
  resource.change_extras().reported =
      reported ? std::make_unique<Status>(std::move(*reported)) : nullptr;
}

void Fold::cover(Resource* resource, const Record& record) {
  const auto [change, group, kind] = decoder_.whole<Coverage>(record.payload);
  const auto gap = world_.gaps.find({group, kind});
  const bool in_gap = gap != world_.gaps.end() && !gap->second.until;
  if (change == Coverage::Change::gap && !in_gap) {
    world_.gaps[{group, kind}] = {.since = record.stamp};
  } else if (change == Coverage::Change::listed && in_gap) {
    gap->second.until = record.stamp;
  } else if (resource != nullptr && resource->instance != nullptr) {
    wave_.reporter().add_caveat(
        wave_.touch(*resource),
        fmt::format("{}: {}", out_of_date,
                    change == Coverage::Change::unseen
                        ? "the capture shows that it was changed, but not how"
                        : "a later dump of its kind lacks it, so it is probably gone"));
  }
}

void Fold::remember_key(const Record& record) {
  world_.receipts.add(decoder_.whole<Receipt>(record.payload), record.stamp.time);
  wave_.on_roll_back([this] { world_.receipts.drop_newest(); });
}

void Fold::finish_wave() {
  wave_.cascade();
  wave_.conclude();
  wave_.keep(wave_.care() == Care::undoable ? &changed_ : nullptr);
}

void Fold::undo_and_rethrow() {
  const std::string culprit =
      wave_.running() != nullptr ? to_string(wave_.running()->name) : "a machine";
  wave_.undo();
  rethrow_blaming(culprit);
}

}  // namespace recount::core
