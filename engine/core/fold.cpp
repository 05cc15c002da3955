#include "engine/core/fold.hpp"

#include <algorithm>
#include <exception>
#include <new>
#include <set>

#include <fmt/format.h>

#include <recount/error.hpp>

namespace recount::core {
namespace {

std::string current_exception_text() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "it threw what is no std::exception";
  }
}

// The one that is due first; among equals, the first by name.
std::size_t earliest_timer(Resource& resource) {
  const auto timers = resource.instance->timers();
  const auto timer_names = resource.machine->timers;
  std::size_t earliest = timers.size();
  for (std::size_t timer = 0; timer < timers.size(); ++timer) {
    if (timers[timer].spent || timers[timer].deadline != resource.queued) continue;
    if (earliest == timers.size() || timer_names[timer] < timer_names[earliest]) earliest = timer;
  }
  return earliest;
}

}  // namespace

Outcome Fold::attempt(const Record& record) {
  transitions_.clear();
  changed_.clear();
  wave_.forget_removed();
  fire_due(record.stamp);
  own_transitions_ = transitions_.size();
  wave_.begin(record.stamp);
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
  world_.head = record.sequence;
  if (Resource* addressed = world_.find(record.resource)) {
    wave_.on_roll_back([addressed, old = addressed->version] { addressed->version = old; });
    addressed->version = record.sequence;
  }
  if (record.stamp.timing == Timing::unknown) return;
  world_.time = record.stamp.time;
  world_.receipts.expire(world_.time);
  fire_all_at(record.stamp, own_transitions_);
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

void Fold::follow(std::span<const Transition> recorded) {
  const std::size_t first = transitions_.size();
  for (const Transition& transition : recorded) {
    const Resource* resource = find(transition.subject.resource);
    if (resource != nullptr && resource->recorded && transition.subject.view == View::derived) {
      transitions_.emplace_back(transition).from =
          value_of(*resource->recorded, transition.aspect, transition.name);
    }
  }
  for (const Transition& transition : std::span(transitions_).subspan(first)) {
    patch(*find(transition.subject.resource)->recorded, transition);
  }
}

Outcome Fold::act(const Record& record) {
  Resource* resource = world_.find(record.resource);
  switch (record.type) {
    case RecordType::create: return create(record);
    case RecordType::tick: return {};
    case RecordType::ruleset: world_.ruleset = decoder_.whole<Ruleset>(record.payload); return {};
    case RecordType::key: remember_key(record); return {};
    case RecordType::coverage: cover(resource, record); return {};
    default: break;
  }
  if (resource == nullptr) return {.kind = Outcome::gone};
  if (record.type == RecordType::event) return send(*resource, record);
  if (record.type == RecordType::link) return link(*resource, record);
  if (record.type == RecordType::reported) report(*resource, record);
  if (record.type == RecordType::remove) wave_.remove(*resource);
  return {};
}

Outcome Fold::create(const Record& record) {
  auto creation = decoder_.whole<Creation>(record.payload);
  if (world_.find(creation.name) != nullptr) return {.kind = Outcome::conflict};
  const Catalog::Entry& machine = catalog_->at(record.declared, Catalog::Sort::machine);
  auto resource = std::make_unique<Resource>();
  resource->machine = machine.definition;
  resource->machine_name = machine.name;
  resource->origin = creation.origin;
  resource->name = std::move(creation.name);
  resource->uid = std::move(creation.uid);
  resource->incarnation = resource->version = record.sequence;
  resource->created = record.stamp;
  if (resource->machine == nullptr) {
    resource->recorded = std::make_unique<Status>();
  } else {
    resource->instance = resource->machine->make();
    detail::Instance& instance = *resource->instance;
    if (creation.origin == Origin::driven) instance.generation = instance.observed_generation = 1;
  }
  Resource& created = wave_.insert(std::move(resource));
  if (created.machine != nullptr) {
    wave_.touch(created).start(wave_.context(created));
    if (creation.first) step(created, creation.first->declared, creation.first->payload);
  }
  wave_.adopt_awaiting(created);
  wave_.relink(created, std::move(creation.links));
  return {};
}

bool Fold::step(Resource& resource, CatalogId declared, std::string_view payload) {
  const Catalog::Entry& event = catalog_->at(declared, Catalog::Sort::event);
  if (event.definition != resource.machine) throw DamageError("its event is another machine's");
  return resource.instance->send(event.event, event.version, payload, decoder_,
                                 wave_.context(resource));
}

Outcome Fold::send(Resource& resource, const Record& record) {
  if (resource.machine == nullptr) return {};
  detail::Instance& instance = wave_.touch(resource);
  instance.caveats.clear();
  const bool taken = step(resource, record.declared, record.payload);
  if (resource.origin != Origin::driven) return {};  // what was observed has happened regardless

  const Catalog::Entry& event = catalog_->at(record.declared, Catalog::Sort::event);
  if (!taken) {
    const auto& guards = wave_.refusing_guards();
    const std::string states =
        fmt::format("{}", fmt::join(status_of(resource, *rules_).states, ", "));
    return {.kind = Outcome::refused,
            .why = guards.empty() ? fmt::format("no row for {} in {}", event.name, states)
                                  : fmt::format("{} in {} was refused by {}", event.name, states,
                                                fmt::join(guards, ", "))};
  }
  wave_.cascade();
  const detail::EventType& type = resource.machine->events[event.event];
  // The same fact is news once after a change of spec: it says that the new spec has been seen.
  const bool catches_up = type.observes_spec && instance.observed_generation != instance.generation;
  if (!catches_up && wave_.changed_nothing()) return {.kind = Outcome::unchanged};
  if (type.changes_spec) ++instance.generation;
  if (type.observes_spec || resource.machine->follows_spec) {
    instance.observed_generation = instance.generation;
  }
  return {};
}

Outcome Fold::link(Resource& resource, const Record& record) {
  auto links = decoder_.whole<std::vector<Link>>(record.payload);
  if (links == resource.links) return {.kind = Outcome::unchanged};
  for (const Link& link : links) {
    const Resource* parent = world_.resolve(link);
    if (resource.origin == Origin::driven && parent != nullptr &&
        World::would_close_cycle(resource, *parent)) {
      return {.kind = Outcome::refused,
              .why = "a link to " + to_string(parent->name) + " would close a cycle"};
    }
  }
  wave_.relink(resource, std::move(links));
  return {};
}

void Fold::report(Resource& resource, const Record& record) {
  const auto reported = decoder_.whole<std::optional<Status>>(record.payload);
  const Status nothing;
  diff(resource.reported ? *resource.reported : nothing, reported ? *reported : nothing,
       {.resource = resource.incarnation, .view = View::reported, .stamp = record.stamp},
       transitions_);
  resource.reported = reported ? std::make_unique<Status>(*reported) : nullptr;
}

void Fold::cover(Resource* resource, const Record& record) {
  const auto [change, group, kind] = decoder_.whole<Coverage>(record.payload);
  const auto gap = world_.gaps.find({group, kind});
  const bool in_gap = gap != world_.gaps.end() && !gap->second.until;
  if (change == Coverage::Change::gap && !in_gap) {
    world_.gaps[{group, kind}] = {.since = record.stamp};
  } else if (change == Coverage::Change::listed && in_gap) {
    gap->second.until = record.stamp;
  } else if (resource != nullptr && resource->instance) {
    wave_.touch(*resource).add_caveat(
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
  wave_.conclude(tracking_ ? &transitions_ : nullptr);
  wave_.keep(tracking_ ? &changed_ : nullptr);
}

// Only what a machine threw becomes a MachineError.
void Fold::undo_and_rethrow() {
  const std::string culprit = wave_.culprit();
  wave_.undo();
  try {
    throw;
  } catch (const DamageError&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (...) {
    std::throw_with_nested(MachineError(culprit + ": " + current_exception_text()));
  }
}

void Fold::fire_due(Stamp limit) {
  if (limit.timing == Timing::unknown) return;
  for (auto next = world_.next_deadline(); next && next->time <= limit.time;
       next = world_.next_deadline()) {
    fire_all_at({.time = std::max(next->time, world_.time), .timing = limit.timing},
                transitions_.size());
  }
}

void Fold::fire_all_at(Stamp now, std::size_t first_transition) {
  auto next = world_.next_deadline();
  if (!next || next->time > now.time) return;
  std::set<std::pair<Incarnation, std::size_t>> fired;
  for (; next && next->time <= now.time; next = world_.next_deadline()) {
    Resource& resource = *world_.find(next->resource);
    const std::size_t timer = earliest_timer(resource);
    if (fired.emplace(resource.incarnation, timer).second) {
      fire(resource, timer, now);
    } else {
      drop(resource, timer, now, "it was set again for a time that had come");
    }
  }
  keep_net(transitions_, first_transition);
}

void Fold::fire(Resource& resource, std::size_t timer, Stamp now) {
  const std::size_t kept = transitions_.size();
  wave_.begin(now);
  try {
    try {
      detail::Instance& instance =
          wave_.touch(resource, {.timer = resource.machine->timers[timer]});
      instance.timers()[timer].spent = true;
      instance.fire(timer, wave_.context(resource));
      finish_wave();
    } catch (...) {
      undo_and_rethrow();
    }
  } catch (const MachineError& error) {
    transitions_.resize(kept);
    drop(resource, timer, now, error.what());
  }
}

// No machine runs here, so that no timer can block the others.
void Fold::drop(Resource& resource, std::size_t timer, Stamp now, std::string_view cause) {
  const std::string_view name = resource.machine->timers[timer];
  const Status before = status_of(resource, *rules_);
  wave_.begin(now);
  detail::Instance& instance = wave_.touch(resource, {.timer = name});
  instance.timers()[timer].spent = true;
  instance.add_caveat(fmt::format("fault: the timer {} was dropped: {}", name, cause));
  wave_.keep(tracking_ ? &changed_ : nullptr);
  diff(before, status_of(resource, *rules_),
       {.resource = resource.incarnation, .cause = {.timer = name}, .stamp = now}, transitions_);
}

}  // namespace recount::core
