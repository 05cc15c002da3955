#include "engine/core/wave.hpp"

#include <algorithm>
#include <ranges>
#include <set>

namespace recount::core {

void Wave::begin(Stamp stamp) {
  stamp_ = stamp;
  first_step_ = undo_steps_.size();
  inserted_ = leaving_ = running_ = nullptr;
  refusing_.clear();
}

detail::Instance& Wave::touch(Resource& resource, Cause cause) {
  if (resource.touched == 0) {
    touches_.emplace_back(&resource, &resource == inserted_ ? nullptr : resource.instance->clone(),
                          cause);
    resource.touched = static_cast<std::uint32_t>(touches_.size());
  }
  return *resource.instance;
}

Context Wave::context(const Resource& resource) {
  running_ = &resource;
  return {resource, stamp_, *rules_, refusing_};
}

std::string Wave::culprit() const {
  return running_ != nullptr ? to_string(running_->name) : "a machine";
}

Resource& Wave::insert(std::unique_ptr<Resource> resource) {
  Resource& inserted = world_->insert(std::move(resource));
  inserted_ = &inserted;
  undo_steps_.emplace_back([this, &inserted] { world_->extract(inserted); });
  return inserted;
}

void Wave::adopt_awaiting(Resource& inserted) {
  for (Resource* child : world_->awaiting(inserted)) join(*child, inserted);
  if (inserted.machine != nullptr) settle(inserted.touched - 1);
}

void Wave::relink(Resource& child, std::vector<Link> links) {
  undo_steps_.emplace_back([this, &child, old = world_->exchange_links(child, std::move(links))] {
    world_->exchange_links(child, old);
  });
  std::vector<Resource*> wanted;
  for (const Link& link : child.links) {
    if (Resource* parent = world_->resolve(link)) wanted.push_back(parent);
  }
  for (Resource* parent : std::vector(child.parents)) {
    if (std::ranges::find(wanted, parent) == wanted.end()) part(child, *parent);
  }
  for (Resource* parent : wanted) {
    if (parent->children.contains(child.incarnation)) continue;
    if (!World::would_close_cycle(child, *parent)) {
      join(child, *parent);
    } else if (child.machine != nullptr) {
      touch(child).add_caveat("its link to " + to_string(parent->name) +
                              " was dropped, since it would close a cycle");
    }
  }
}

void Wave::remove(Resource& resource) {
  relink(resource, {});
  while (!resource.children.empty()) {
    Resource& child = *world_->find(resource.children.begin()->first);
    World::detach(child, resource);
    undo_steps_.emplace_back([&child, &resource] { World::attach(child, resource); });
  }
  leaving_ = removed_.emplace_back(world_->extract(resource)).get();
  undo_steps_.emplace_back([this] {
    world_->insert(std::move(removed_.back()));
    removed_.pop_back();
  });
}

void Wave::join(Resource& child, Resource& parent) {
  World::attach(child, parent);
  undo_steps_.emplace_back([&child, &parent] { World::detach(child, parent); });
  tell(parent, child,
       {.name = child.name,
        .after = child.instance.get(),
        .created = &child == inserted_ ? std::optional(child.origin) : std::nullopt});
}

void Wave::part(Resource& child, Resource& parent) {
  World::detach(child, parent);
  undo_steps_.emplace_back([&child, &parent] { World::attach(child, parent); });
  tell(parent, child, {.name = child.name, .before = child.instance.get()});
}

void Wave::tell(Resource& parent, const Resource& child, const detail::News& news) {
  if (parent.machine == nullptr || child.machine == nullptr) return;
  const auto events = parent.machine->events;
  const auto event = std::ranges::find(events, child.machine, &detail::EventType::child);
  if (event == events.end()) return;
  // A parent cannot refuse, so whether a row took the news is of no interest.
  touch(parent, {.child = child.incarnation})
      .tell(static_cast<std::size_t>(event - events.begin()), news, context(parent));
}

void Wave::cascade() {
  for (std::size_t next = next_to_settle(); next < touches_.size(); next = next_to_settle()) {
    settle(next);
  }
}

// The first unsettled resource that no other unsettled one could still send news to.
std::size_t Wave::next_to_settle() const {
  auto waiting = touches_ | std::views::filter([](const Touch& touch) { return !touch.settled; });
  if (waiting.empty()) return touches_.size();
  if (std::next(waiting.begin()) == waiting.end()) return waiting.front().resource->touched - 1;
  std::set<const Resource*> above;
  std::vector<const Resource*> frontier;
  for (const Touch& touch : waiting) frontier.push_back(touch.resource);
  while (!frontier.empty()) {
    const Resource* below = frontier.back();
    frontier.pop_back();
    for (const Resource* parent : below->parents) {
      if (above.insert(parent).second) frontier.push_back(parent);
    }
  }
  const auto lowest = std::ranges::find_if(
      waiting, [&](const Touch& touch) { return !above.contains(touch.resource); });
  return lowest->resource->touched - 1;
}

void Wave::settle(std::size_t position) {
  touches_[position].settled = true;
  Resource& resource = *touches_[position].resource;
  const detail::Instance* before = touches_[position].before.get();
  resource.instance->settle(context(resource));
  if (!resource.instance->publish()) return;
  const detail::News news{
      .name = resource.name, .before = before, .after = resource.instance.get()};
  for (Resource* parent : resource.parents) tell(*parent, resource, news);
}

bool Wave::changed_nothing() const {
  return touches_.front().resource->instance->same_as(*touches_.front().before);
}

void Wave::conclude(std::vector<Transition>* transitions) {
  if (transitions != nullptr && leaving_ != nullptr && leaving_->machine != nullptr) {
    // Its states go; what else it had is of no more use.
    const Status last{.states = status_of(*leaving_, *rules_).states};
    const Status gone{.states = std::vector<std::string>(last.states.size())};
    diff(last, gone, {.resource = leaving_->incarnation, .stamp = stamp_}, *transitions);
  }
  for (const auto& [resource, before, cause, settled] : touches_) {
    running_ = resource;
    if (before) {
      derive(*resource->machine, *before, *rules_, before_);
    } else {
      before_ = {};
    }
    // Nobody knows since when the conditions of an object older than its capture have held.
    const bool old_news = !before && resource->origin == Origin::found;
    restamp(*resource->machine, *resource->instance, *rules_, before_,
            old_news ? std::nullopt : stamp_.known(), after_);
    if (transitions == nullptr) continue;
    diff(before_, after_, {.resource = resource->incarnation, .cause = cause, .stamp = stamp_},
         *transitions);
  }
}

void Wave::keep(std::vector<Changed>* changed) {
  for (Touch& touch : touches_) {
    touch.resource->touched = 0;
    world_->requeue(*touch.resource);
    if (changed != nullptr) changed->emplace_back(touch.resource, touch.cause);
    if (savepoints_ > 0 && touch.before) kept_.push_back(std::move(touch));
  }
  touches_.clear();
  if (savepoints_ == 0) undo_steps_.clear();
}

void Wave::undo() {
  for (Touch& touch : touches_) {
    touch.resource->touched = 0;
    if (touch.before) touch.resource->instance = std::move(touch.before);
  }
  touches_.clear();
  undo_steps_from(first_step_);
}

Wave::Savepoint Wave::save() {
  ++savepoints_;
  return {.instances = kept_.size(), .steps = undo_steps_.size()};
}

void Wave::release() {
  if (--savepoints_ > 0) return;
  kept_.clear();
  undo_steps_.clear();
}

// The instances go first, while every resource that had one still exists.
void Wave::roll_back(Savepoint savepoint) {
  for (; kept_.size() > savepoint.instances; kept_.pop_back()) {
    Resource& resource = *kept_.back().resource;
    resource.instance = std::move(kept_.back().before);
    if (world_->find(resource.incarnation) != nullptr) world_->requeue(resource);
  }
  undo_steps_from(savepoint.steps);
  release();
}

void Wave::undo_steps_from(std::size_t first) {
  for (; undo_steps_.size() > first; undo_steps_.pop_back()) undo_steps_.back()();
}

}  // namespace recount::core
