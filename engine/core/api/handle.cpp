#include <recount/handle.hpp>

#include <algorithm>
#include <ostream>
#include <utility>

#include <fmt/core.h>

#include "engine/core/api/entry_reader.hpp"
#include "engine/core/api/listing.hpp"
#include "engine/core/write/idempotency.hpp"
#include "engine/core/write/relations.hpp"
#include "engine/core/write/send.hpp"

namespace recount {
namespace {

using core::EngineImpl;
using core::Link;
using core::Resource;
using core::StateStore;
using detail::Ref;

EngineImpl& impl_of(const Ref& ref) { return EngineImpl::of(*ref.engine); }

// Calls `reader(resource)` if the resource exists, and returns whether it exists. The call waits
// only until that resource's own changes are durable, so an idle resource is read at once, however
// busy the other resources are.
bool read_resource(const Ref& ref, auto reader) {
  bool exists = false;
  impl_of(ref).read([&](const StateStore& state_store) {
    const Resource* resource = impl_of(ref).find(ref);
    exists = resource != nullptr;
    if (!exists) return state_store.head;
    reader(*resource);
    return resource->changed;
  });
  return exists;
}

// Starts to load the resource into the CPU cache, so that it arrives while the event is encoded and
// the lock is taken. Unless this is inlined, g++ drops the call as having no effect.
[[gnu::always_inline]] inline void prefetch_target(const Ref& ref) {
  const auto* resource = static_cast<const Resource*>(ref.address);
  core::prefetch(resource);
  __builtin_prefetch(resource, 1);  // `prefetch` omits `Resource::changed`, which a send writes.
}

void check_same_engine(const Ref& child, const Ref& parent) {
  if (parent.engine != child.engine) throw UsageError("the parent belongs to a different engine");
}

// Lets `edit(links)` change a copy of the child's links, and writes a link record with the result.
// `edit` returns false if a parent that it needs is gone.
Outcome edit_links(const Ref& child, auto edit) {
  EngineImpl& impl = impl_of(child);
  return impl.change([&] {
    const Resource* resource = impl.find(child);
    if (resource == nullptr) return Outcome{.code = Outcome::gone};
    std::vector<Link> links = resource->links();
    if (!edit(links)) return Outcome{.code = Outcome::gone};
    return core::replace_links(impl, *resource, links);
  });
}

void add_link(std::vector<Link>& links, const Link& link) {
  const auto is_same = [&](const Link& other) {
    return other.parent == link.parent && other.name == link.name;
  };
  if (std::ranges::none_of(links, is_same)) links.push_back(link);
}

// `call` is the `event` of the key's record.
Outcome remove_or_terminate(const Ref& ref, const SendOptions& options, core::CatalogId call,
                            Outcome (*write)(EngineImpl&, const Resource&)) {
  EngineImpl& impl = impl_of(ref);
  const auto write_if_expected = [&] {
    const Resource* resource = impl.find(ref);
    if (auto outcome = core::check_preconditions(resource, options)) return std::move(*outcome);
    return write(impl, *resource);
  };
  const auto write_once = [&] {
    if (options.key.empty()) return write_if_expected();
    core::IdempotencyRecord record = core::describe_call(impl, ref, options);
    record.event = call;
    if (const auto* first = core::find_first_call(impl, record))
      return core::repeat_outcome(*first);
    Outcome outcome = write_if_expected();
    core::remember_call(impl, std::move(record), outcome);
    return outcome;
  };
  return impl.change(write_once, {options.actor, options.trace});
}

}  // namespace

bool PendingOutcome::is_durable() const {
  return EngineImpl::of(*engine_).group_commit().durable() >= depends_on_;
}

Outcome PendingOutcome::get() const {
  EngineImpl& impl = EngineImpl::of(*engine_);
  impl.forbid_in_batch("get");
  impl.group_commit().wait_until_durable(depends_on_);
  return outcome_;
}

Outcome AnyHandle::send_erased(const Definition& machine, detail::ErasedEvent erased,
                               const SendOptions& options) const {
  prefetch_target(ref_);
  const core::SendRequest request{ref_, &machine, erased.position,
                                  machine.events[erased.position].encode(erased.event), options};
  return impl_of(ref_).change([&] { return request(impl_of(ref_)); },
                              {options.actor, options.trace});
}

PendingOutcome AnyHandle::post_erased(const Definition& machine, detail::ErasedEvent erased,
                                      const SendOptions& options) const {
  prefetch_target(ref_);
  const core::SendRequest request{ref_, &machine, erased.position,
                                  machine.events[erased.position].encode(erased.event), options};
  auto [outcome, depends_on] =
      impl_of(ref_).post([&] { return request(impl_of(ref_)); }, {options.actor, options.trace});
  return {*ref_.engine, std::move(outcome), depends_on};
}

Outcome AnyHandle::remove_erased(const SendOptions& options) const {
  return remove_or_terminate(ref_, options, core::IdempotencyRecord::removal,
                             core::remove_resource);
}

Outcome AnyHandle::terminate(const SendOptions& options) const {
  return remove_or_terminate(ref_, options, core::IdempotencyRecord::termination,
                             core::terminate_resource);
}

Outcome AnyHandle::link_to(const AnyHandle& parent) const {
  check_same_engine(ref_, parent.ref_);
  return edit_links(ref_, [&](std::vector<Link>& links) {
    add_link(links, {.parent = parent.incarnation()});
    return impl_of(ref_).find(parent.ref_) != nullptr;
  });
}

Outcome AnyHandle::link_to(const Name& parent) const {
  return edit_links(ref_, [&](std::vector<Link>& links) {
    add_link(links, {.name = parent});
    return true;
  });
}

Outcome AnyHandle::unlink_from(const AnyHandle& parent) const {
  check_same_engine(ref_, parent.ref_);
  return edit_links(ref_, [&](std::vector<Link>& links) {
    if (impl_of(ref_).handle_epochs().was_rolled_back(parent.ref_)) return true;
    std::erase_if(links, [&](const Link& link) {
      const Resource* target = impl_of(ref_).state_store().resolve(link);
      return target != nullptr ? target == impl_of(ref_).find(parent.ref_)
                               : link.parent == parent.incarnation();
    });
    return true;
  });
}

Outcome AnyHandle::unlink_from(const Definition& machine) const {
  return edit_links(ref_, [&](std::vector<Link>& links) {
    std::erase_if(links, [&](const Link& link) {
      const Resource* target = impl_of(ref_).state_store().resolve(link);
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
  return read_resource(ref_, [](const Resource& /*resource*/) {});
}

Name AnyHandle::name() const {
  Name name;
  if (!read_resource(ref_, [&](const Resource& resource) { name = resource.name; })) throw_gone();
  return name;
}

Status AnyHandle::status() const {
  Status status;
  const StateStore& state_store = impl_of(ref_).state_store();
  if (!read_resource(ref_, [&](const Resource& resource) {
        status = core::checked_status(state_store, resource);
      }))
    throw_gone();
  return status;
}

Sequence AnyHandle::version() const {
  Sequence version{};
  if (!read_resource(ref_, [&](const Resource& resource) { version = resource.version; }))
    throw_gone();
  return version;
}

void AnyHandle::read(Scope scope, const Definition& machine,
                     const detail::ViewCollector& collect) const {
  EngineImpl& impl = impl_of(ref_);
  const core::ResourceLister lister(*ref_.engine, impl.state_store(), collect);
  const auto collect_one = [&](const Resource& resource) {
    if (resource.machine == &machine) lister.collect_one(resource);
  };
  if (scope == Scope::itself) return static_cast<void>(read_resource(ref_, collect_one));
  impl.read_yielding([&](const StateStore& state_store, core::ReadLock& lock) {
    const Resource* resource = impl.find(ref_);
    if (resource == nullptr) return state_store.head;
    if (scope == Scope::children) return lister.collect_children(*resource, machine, lock);
    for (const Resource* parent : resource->parents()) collect_one(*parent);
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
  EngineImpl& impl = impl_of(ref_);
  impl.forbid_in_batch("wait");
  const core::GroupCommit::Deadline deadline = core::deadline_after(timeout);
  // The predicate runs again only if the resource has changed since the last check.
  for (std::optional<Sequence> last_checked;;) {
    const Sequence durable = impl.group_commit().durable();
    std::optional<Status> status;
    const bool exists = read_resource(ref_, [&](const Resource& resource) {
      if (std::exchange(last_checked, resource.changed) != resource.changed)
        status = core::checked_status(impl.state_store(), resource);
    });
    if (!exists) return Waited::gone;
    if (status && holds(*status)) return Waited::met;
    if (stop.stop_requested()) return Waited::stopped;
    if (std::chrono::steady_clock::now() >= deadline) return Waited::timed_out;
    impl.group_commit().wait_for_record_after(durable, deadline, stop);
  }
}

std::ostream& operator<<(std::ostream& out, const Name& name) { return out << to_string(name); }

std::ostream& operator<<(std::ostream& out, const AnyHandle& handle) try {
  return out << handle.name();
} catch (const OutcomeError&) {
  return out << "a removed resource";
}

std::vector<HistoryEntry> AnyHandle::history() const {
  EngineImpl& impl = impl_of(ref_);
  impl.forbid_in_batch("history");
  Sequence head{};
  impl.read([&](const StateStore& state_store) { return head = state_store.head; });
  if (impl.handle_epochs().was_rolled_back(ref_)) return {};
  return core::EntryReader(impl, incarnation() - 1).history_of(incarnation(), head);
}

}  // namespace recount
