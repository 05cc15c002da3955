#include "engine/core/state/transaction.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include <boost/container/small_vector.hpp>

#include "engine/core/state/engine_notes.hpp"

namespace recount::core {
namespace {

using ResourceList = boost::container::small_vector<Resource*, 4>;

const void* summary_of(const Resource& resource) {
  return resource.instance != nullptr ? resource.instance->summary() : nullptr;
}

}  // namespace

// Sends a change of one child's summary to each of its parents.
class Transaction::ParentNotifier final : public detail::ParentSink {
 public:
  ParentNotifier(Transaction& transaction, const Resource& child)
      : transaction_(&transaction), child_(&child) {}

  void notify(const void* before, const void* after) const override {
    for (Resource* parent : child_->parents())
      transaction_->notify_parent(*parent, *child_,
                                  {.name = child_->name, .before = before, .after = after});
  }

 private:
  Transaction* transaction_;
  const Resource* child_;
};

detail::Instance& Transaction::touch(Resource& resource, const Cause& cause) {
  if (resource.touch_number == 0) add_touch(resource, cause.child, cause.timer);
  return *resource.instance;
}

// Takes the parts of the cause separately, because copying a struct that has just been written
// stalls the processor.
void Transaction::add_touch(Resource& resource, Incarnation child, StringId timer) {
  state_store_->before_change(resource);
  std::unique_ptr<detail::Instance> before;
  if (undo_mode_ == UndoMode::undoable && &resource != inserted_)
    before = resource.instance->clone();
  Touch& touch = touches_.emplace_back();
  touch.resource = &resource;
  touch.before = std::move(before);
  touch.states = resource.instance->states;
  touch.cause.child = child;
  touch.cause.timer = timer;
  resource.touch_number = static_cast<std::uint32_t>(touches_.size());
  ++incomplete_count_;
  state_store_->note_changed(resource);
}

bool Transaction::insert(Resource& resource) {
  if (!state_store_->insert(resource)) {
    state_store_->destroy(resource);
    return false;
  }
  inserted_ = &resource;
  on_undo([this, &resource] {
    state_store_->extract(resource);
    state_store_->destroy(resource);
  });
  return true;
}

void Transaction::attach_waiting_children(Resource& inserted) {
  for (Resource* child : state_store_->children_linked_to(inserted)) attach_child(*child, inserted);
  if (inserted.machine != nullptr) run_to_completion(inserted.touch_number - 1);
}

void Transaction::relink(Resource& child, std::vector<Link> links) {
  if (links.empty() && child.links().empty()) return;
  on_undo([this, &child, old = state_store_->exchange_links(child, std::move(links))] {
    state_store_->exchange_links(child, old);
  });
  ResourceList wanted;
  for (const Link& link : child.links()) {
    if (Resource* parent = state_store_->resolve(link)) wanted.push_back(parent);
  }
  for (Resource* parent : ResourceList(child.parents().begin(), child.parents().end())) {
    if (std::ranges::find(wanted, parent) == wanted.end()) detach_child(child, *parent);
  }
  for (Resource* parent : wanted) {
    if (std::ranges::find(child.parents(), parent) != child.parents().end()) continue;
    if (!StateStore::would_close_cycle(child, *parent)) {
      attach_child(child, *parent);
    } else if (child.machine != nullptr) {
      const std::string note =
          "its link to " + to_string(parent->name) + " was dropped, since it would close a cycle";
      add_engine_note(touch(child), state_store_->strings, {.text = note});
    }
  }
}

void Transaction::remove(Resource& resource) {
  relink(resource, {});
  for (const Incarnation incarnation : resource.children() | std::views::keys) {
    Resource& child = *state_store_->find(incarnation);
    state_store_->before_change(child);
    StateStore::detach(child, resource);
    on_undo([&child, &resource] { StateStore::attach(child, resource); });
  }
  removing_ = removed_.emplace_back(&resource);
  state_store_->extract(resource);
  on_undo([this] {
    state_store_->insert(*removed_.back());
    removed_.pop_back();
  });
}

void Transaction::attach_child(Resource& child, Resource& parent) {
  state_store_->before_change(child);
  StateStore::attach(child, parent);
  on_undo([&child, &parent] { StateStore::detach(child, parent); });
  notify_parent(parent, child,
                {.name = child.name,
                 .after = summary_of(child),
                 .created = &child == inserted_ ? std::optional(child.origin) : std::nullopt});
}

void Transaction::detach_child(Resource& child, Resource& parent) {
  StateStore::detach(child, parent);
  on_undo([&child, &parent] { StateStore::attach(child, parent); });
  notify_parent(parent, child, {.name = child.name, .before = summary_of(child)});
}

[[gnu::flatten]] void Transaction::notify_parent(Resource& parent, const Resource& child,
                                                 const detail::ChildUpdate& update) {
  if (parent.machine == nullptr || child.machine == nullptr) return;
  const auto events = parent.machine->events;
  // A kind usually lists its children last.
  const auto event =
      std::ranges::find(events | std::views::reverse, child.machine, &detail::EventType::child);
  if (event == events.rend()) return;
  const auto& earlier = state_store_->pool_of(parent).earlier_revision;
  if (earlier && earlier->new_children.contains(child.machine)) return;
  // A parent cannot refuse an update, so ignore whether a row took it.
  touch(parent, {.child = child.incarnation})
      .send_child_update(static_cast<std::size_t>(events.rend() - event - 1), update,
                         context(parent));
}

[[gnu::flatten]] void Transaction::cascade() {
  while (incomplete_count_ > 0) {
    // Most cascades are a chain, in which only the resource that was touched last is still to run.
    // That case needs no search.
    run_to_completion(incomplete_count_ == 1 && !touches_.back().is_complete ? touches_.size() - 1
                                                                             : next_to_complete());
  }
}

void Transaction::complete(Resource& resource) {
  if (resource.touch_number != 0) run_to_completion(resource.touch_number - 1);
}

// Returns the index of the first incomplete resource that has no incomplete descendant. No further
// update can reach that resource, so it has to run only once.
[[gnu::noinline]] std::size_t Transaction::next_to_complete() const {
  auto waiting =
      touches_ | std::views::filter([](const Touch& touch) { return !touch.is_complete; });
  std::set<const Resource*> above;
  std::vector<const Resource*> frontier;
  for (const Touch& touch : waiting) frontier.push_back(touch.resource);
  while (!frontier.empty()) {
    const Resource* below = frontier.back();
    frontier.pop_back();
    for (const Resource* parent : below->parents()) {
      if (above.insert(parent).second) frontier.push_back(parent);
    }
  }
  const auto lowest = std::ranges::find_if(
      waiting, [&](const Touch& touch) { return !above.contains(touch.resource); });
  return lowest->resource->touch_number - 1;
}

void Transaction::run_to_completion(std::size_t position) {
  touches_[position].is_complete = true;
  --incomplete_count_;
  Resource& resource = *touches_[position].resource;
  const ParentNotifier parents(*this, resource);
  resource.instance->run_to_completion(context(resource),
                                       resource.parents().empty() ? nullptr : &parents);
}

bool Transaction::changed_nothing() const {
  return touches_.front().resource->instance->same_as(*touches_.front().before);
}

void Transaction::update_statuses() {
  if (removing_ != nullptr && removing_->machine != nullptr) {
    // Record that the removed resource left its states. The rest of its status needs no
    // transitions.
    PackedStatus last = state_store_->packed_status_of(*removing_);
    diff({.states = std::move(last.states)}, {},
         {.resource = removing_->incarnation, .stamp = stamp_}, *transitions_);
  }
  for (const Touch& touch : touches_) {
    running_ = touch.resource;
    status_updater_.update_status(*touch.resource, touch.states, touch.cause, stamp_);
  }
}

void Transaction::commit(std::vector<ChangedResource>* changed) {
  for (Touch& touch : touches_) {
    touch.resource->touch_number = 0;
    state_store_->reschedule(*touch.resource);
    if (changed != nullptr) changed->emplace_back(touch.resource, touch.cause);
    if (savepoints_ > 0 && touch.before) committed_touches_.push_back(std::move(touch));
  }
  touches_.clear();
  incomplete_count_ = 0;
  if (savepoints_ == 0) undo_steps_.clear();
}

void Transaction::undo() {
  for (Touch& touch : touches_) {
    touch.resource->touch_number = 0;
    if (touch.before) touch.resource->instance->restore_from(std::move(*touch.before));
  }
  touches_.clear();
  incomplete_count_ = 0;
  undo_steps_from(first_step_);
}

Transaction::Savepoint Transaction::save() {
  // If a host only ever sends in batches, this is the only time that no savepoint is open.
  destroy_removed();
  ++savepoints_;
  return {.instances = committed_touches_.size(), .steps = undo_steps_.size()};
}

void Transaction::release() {
  if (--savepoints_ > 0) return;
  committed_touches_.clear();
  undo_steps_.clear();
}

// Restore the instances first, because the undo steps may destroy resources that the batch created.
void Transaction::roll_back(Savepoint savepoint) {
  for (; committed_touches_.size() > savepoint.instances; committed_touches_.pop_back()) {
    Resource& resource = *committed_touches_.back().resource;
    if (resource.is_present) state_store_->before_change(resource);
    resource.instance->restore_from(std::move(*committed_touches_.back().before));
    state_store_->note_changed(resource);
    if (resource.is_present) state_store_->reschedule(resource);
  }
  undo_steps_from(savepoint.steps);
  release();
}

void Transaction::undo_steps_from(std::size_t first) {
  for (; undo_steps_.size() > first; undo_steps_.pop_back()) undo_steps_.back()();
}

}  // namespace recount::core
