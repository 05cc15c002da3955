#include <recount/handle.hpp>

#include <algorithm>
#include <ostream>
#include <ranges>
#include <utility>

#include <fmt/core.h>

#include "engine/core/api/entry_reader.hpp"
#include "engine/core/api/listing.hpp"
#include "engine/core/write/send.hpp"

namespace recount {
namespace {

using core::EngineImpl;
using core::Link;
using core::Resource;
using core::StateStore;
using detail::Ref;

EngineImpl& live_of(const Ref& ref) { return EngineImpl::of(*ref.engine); }

// Calls `look(resource)` if it exists, and returns whether it does. It waits only for the changes
// of that resource, so that a quiet one is read at once however busy the others are.
bool visit(const Ref& ref, auto look) {
  bool exists = false;
  live_of(ref).read([&](const StateStore& state_store) {
    const Resource* resource = live_of(ref).find(ref);
    exists = resource != nullptr;
    if (!exists) return state_store.head;
    look(*resource);
    return resource->changed;
  });
  return exists;
}

void check_same_engine(const Ref& child, const Ref& parent) {
  if (parent.engine != child.engine) throw UsageError("that parent is another engine's");
}

// `edit(links)` returns false if a parent that it needs is gone.
Outcome relink(const Ref& child, auto edit) {
  EngineImpl& live = live_of(child);
  return live.change([&] {
    const Resource* resource = live.find(child);
    if (resource == nullptr) return Outcome{.code = Outcome::gone};
    std::vector<Link> links = resource->links();
    if (!edit(links)) return Outcome{.code = Outcome::gone};
    const std::string payload = encode(links);
    return live.write(
        {.type = RecordType::link, .resource = child.incarnation, .payload = payload});
  });
}

void add(std::vector<Link>& links, const Link& link) {
  if (std::ranges::find(links, link) == links.end()) links.push_back(link);
}

}  // namespace

bool PendingOutcome::is_durable() const {
  return EngineImpl::of(*engine_).committer().durable() >= needs_;
}

Outcome PendingOutcome::get() const {
  EngineImpl& live = EngineImpl::of(*engine_);
  live.forbid_in_batch("get");
  live.committer().await(needs_);
  return outcome_;
}

Outcome AnyHandle::send_erased(const Definition& machine, Sent sent,
                               const SendOptions& options) const {
  const core::SendRequest sending{ref_, &machine, sent.position,
                                  machine.events[sent.position].encode(sent.event), options};
  return live_of(ref_).change([&] { return sending(live_of(ref_)); });
}

PendingOutcome AnyHandle::post_erased(const Definition& machine, Sent sent,
                                      const SendOptions& options) const {
  const core::SendRequest sending{ref_, &machine, sent.position,
                                  machine.events[sent.position].encode(sent.event), options};
  auto [outcome, needs] = live_of(ref_).post([&] { return sending(live_of(ref_)); });
  return {*ref_.engine, std::move(outcome), needs};
}

Outcome AnyHandle::remove(std::optional<Sequence> expected_version) const {
  EngineImpl& live = live_of(ref_);
  return live.change([&] {
    if (auto outcome = core::check_preconditions(live.find(ref_), expected_version))
      return std::move(*outcome);
    return live.write({.type = RecordType::remove, .resource = incarnation()});
  });
}

Outcome AnyHandle::link_to(const AnyHandle& parent) const {
  check_same_engine(ref_, parent.ref_);
  return relink(ref_, [&](std::vector<Link>& links) {
    add(links, {.parent = parent.incarnation()});
    return live_of(ref_).find(parent.ref_) != nullptr;
  });
}

Outcome AnyHandle::link_to(const Name& parent) const {
  return relink(ref_, [&](std::vector<Link>& links) {
    add(links, {.name = parent});
    return true;
  });
}

Outcome AnyHandle::unlink_from(const AnyHandle& parent) const {
  check_same_engine(ref_, parent.ref_);
  return relink(ref_, [&](std::vector<Link>& links) {
    std::erase_if(links, [&](const Link& link) {
      const Resource* target = live_of(ref_).state_store().resolve(link);
      return target != nullptr ? target == live_of(ref_).find(parent.ref_)
                               : link.parent == parent.incarnation();
    });
    return true;
  });
}

Outcome AnyHandle::unlink_from(const Definition& machine) const {
  return relink(ref_, [&](std::vector<Link>& links) {
    std::erase_if(links, [&](const Link& link) {
      const Resource* target = live_of(ref_).state_store().resolve(link);
      if (target != nullptr) return target->machine == &machine;
      return link.name == make_name(machine.name, link.name.space, link.name.name);
    });
    return true;
  });
}

void AnyHandle::throw_gone() const {
  throw OutcomeError({.code = Outcome::gone,
                      .why = fmt::format("the resource that record {} created has been removed",
                                         number(incarnation()))});
}

bool AnyHandle::exists() const {
  return visit(ref_, [](const Resource& /*resource*/) {});
}

Name AnyHandle::name() const {
  Name name;
  if (!visit(ref_, [&](const Resource& resource) { name = resource.name; })) throw_gone();
  return name;
}

Status AnyHandle::status() const {
  Status status;
  const StateStore& state_store = live_of(ref_).state_store();
  if (!visit(ref_, [&](const Resource& resource) { status = state_store.status_of(resource); }))
    throw_gone();
  return status;
}

Sequence AnyHandle::version() const {
  Sequence version{};
  if (!visit(ref_, [&](const Resource& resource) { version = resource.version; })) throw_gone();
  return version;
}

void AnyHandle::read(Reach reach, const Definition& machine, const detail::Collect& collect) const {
  EngineImpl& live = live_of(ref_);
  const core::Listing listing(*ref_.engine, live.state_store(), collect);
  const auto show = [&](const Resource& resource) {
    if (resource.machine == &machine) listing.show(resource);
  };
  if (reach == Reach::itself) return static_cast<void>(visit(ref_, show));
  live.read([&](const StateStore& state_store) {
    const Resource* resource = live.find(ref_);
    if (resource != nullptr && reach == Reach::parents) {
      for (const Resource* parent : resource->parents()) show(*parent);
    } else if (resource != nullptr) {
      for (const Incarnation child : resource->children() | std::views::keys)
        show(*state_store.find(child));
    }
    return state_store.head;
  });
}

Waited AnyHandle::wait_for(std::string_view condition, Duration timeout, Truth status,
                           const std::stop_token& stop) const {
  const auto holds = [&](const Status& now) {
    return now.is_up_to_date(condition) && now.condition(condition)->status == status;
  };
  return wait_until(holds, timeout, stop);
}

Waited AnyHandle::wait_until(const std::function<bool(const Status&)>& holds, Duration timeout,
                             const std::stop_token& stop) const {
  EngineImpl& live = live_of(ref_);
  live.forbid_in_batch("wait");
  const core::GroupCommit::Deadline deadline = core::deadline_after(timeout);
  for (std::optional<Sequence> judged;;) {
    const Sequence seen = live.committer().durable();
    std::optional<Status> status;
    const bool exists = visit(ref_, [&](const Resource& resource) {
      if (std::exchange(judged, resource.changed) != resource.changed)
        status = live.state_store().status_of(resource);
    });
    if (!exists) return Waited::gone;
    if (status && holds(*status)) return Waited::met;
    if (stop.stop_requested()) return Waited::stopped;
    if (std::chrono::steady_clock::now() >= deadline) return Waited::timed_out;
    live.committer().await_news(seen, deadline, stop);
  }
}

std::ostream& operator<<(std::ostream& out, const Name& name) { return out << to_string(name); }

std::ostream& operator<<(std::ostream& out, const AnyHandle& handle) try {
  return out << handle.name();
} catch (const OutcomeError&) {
  return out << "a removed resource";
}

std::vector<HistoryEntry> AnyHandle::history() const {
  EngineImpl& live = live_of(ref_);
  live.forbid_in_batch("history");
  Sequence head{};
  bool was_undone = false;
  live.read([&](const StateStore& state_store) {
    was_undone =
        incarnation() > state_store.head || state_store.find(incarnation()) != live.find(ref_);
    return head = state_store.head;
  });
  if (was_undone) return {};
  return core::EntryReader(live, incarnation() - 1).history_of(incarnation(), head);
}

}  // namespace recount
