#pragma once

// Handles, through which a host changes and reads one resource, and Views, which are copies of a
// resource at one moment. <recount/engine.hpp> creates and finds handles.

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <optional>
#include <span>
#include <stop_token>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <recount/detail/resource_ref.hpp>
#include <recount/journal_entry.hpp>
#include <recount/kind.hpp>
#include <recount/outcome.hpp>

namespace recount {

// Optional preconditions of a send or a removal, its idempotency key, and who makes it.
struct SendOptions {
  // The outcome is `conflict` unless the resource is still at this version.
  std::optional<Sequence> expected_version;
  // The outcome is `conflict` unless the resource is still at this generation. Only an event that
  // changes the spec raises the generation.
  std::optional<Generation> expected_generation;
  // An idempotency key, which makes the send safe to retry. Keys are shared by the whole journal,
  // and last for 24 hours of the journal's time. In that period, a send with the same key does
  // nothing and returns the outcome of the first send, whatever that outcome was.
  //
  // The send throws UsageError if the key was used for another resource or another event. It also
  // throws UsageError if the first send was a conflict and this send expects a different version or
  // generation, because that is a new request.
  std::string_view key;
  // Who makes the change, such as a user or a service, and the id of the request's trace. They are
  // stored with the record, and no machine sees them. By default they are those of the enclosing
  // batch, or else the actor is the reconciler that is running on this thread.
  std::string_view actor;
  std::string_view trace;
};

// The idempotency key of a batch or a creation, and who makes it. See SendOptions. Only a success
// is remembered under the key, so a call that has thrown runs again when it is retried.
struct BatchOptions {
  std::string_view key;
  std::string_view actor;
  std::string_view trace;
};

namespace detail {

// Creates a resource, sends it the events, and links it to its owner, in one batch.
struct CreateRequest {
  const Definition& machine;
  const Name& name;
  std::span<const ErasedEvent> events;
  BatchOptions options;
  const Ref* owner = nullptr;
  bool may_exist = false;  // An existing resource of that name is returned as it is.

  [[nodiscard]] Ref run(Engine& engine) const;
};

}  // namespace detail

// Why a wait ended: the condition was met, the timeout passed, the resource was removed, or a stop
// was requested.
enum class Waited : std::uint8_t { met, timed_out, gone, stopped };
constexpr auto names(Waited /*unused*/) {
  return std::array{"met", "timed out", "gone", "stopped"};
}

// The outcome of a `post`, which the host may see only once it is durable. Dropping a
// PendingOutcome unread does not cancel the post. Any thread may use it, and it must not outlive
// its engine.
class PendingOutcome {
 public:
  // Whether `get` would return without waiting. Does not block.
  [[nodiscard]] bool is_durable() const;
  // Blocks until the outcome is durable, and returns it. Throws OutcomeUnknown if the commit
  // failed, and UsageError inside a batch.
  Outcome get() const;

 private:
  friend class AnyHandle;
  PendingOutcome(Engine& engine, Outcome outcome, Sequence depends_on)
      : engine_(&engine), outcome_(std::move(outcome)), depends_on_(depends_on) {}

  Engine* engine_;
  Outcome outcome_;
  Sequence depends_on_;  // The outcome is durable once this record is.
};

// Refers to one incarnation of a resource, of any kind. A handle is cheap to copy, and must not
// outlive its engine. Any thread may call any function.
//
// A function that changes the resource blocks until its outcome is durable, except for `post`. A
// function that reads blocks until what it read is durable. Inside a batch, neither kind blocks.
//
// Once the resource has been removed, changes return `gone` and reads throw OutcomeError, unless
// the function says otherwise. That stays so even if a new resource takes the same name.
//
// Every function that reaches the engine may throw the errors that the Engine class lists. A change
// also throws MachineError if a machine throws, and then has no effect.
class AnyHandle {
 public:
  // For the library's own use. A host gets handles from its Engine.
  explicit AnyHandle(detail::Ref ref) : ref_(ref) {}

  // The sequence number of the record that created the resource. Does not block or throw.
  [[nodiscard]] Incarnation incarnation() const { return ref_.incarnation; }
  // Returns false if the resource has been removed, or if its creation was rolled back.
  [[nodiscard]] bool exists() const;
  // The resource's group, kind, namespace and name.
  [[nodiscard]] Name name() const;
  // The resource's current states, conditions and counts.
  [[nodiscard]] Status status() const;
  // The last record that was addressed to the resource, for use as `expected_version`. Timers and
  // updates from children do not change the version.
  [[nodiscard]] Sequence version() const;

  // Blocks until the condition has the given status and describes the resource's current
  // generation. The timeout is in real time, even if the engine has a custom clock. A status that
  // lasts only briefly may be missed; use a Subscription to see every change. Returns `gone` if the
  // resource is removed. Throws UsageError inside a batch, if the engine is closed during the wait,
  // or if the machine lists every condition and lacks this one.
  [[nodiscard]] Waited wait_for(std::string_view condition, Duration timeout,
                                Truth status = Truth::yes, const std::stop_token& stop = {}) const;
  // Like `wait_for`, but waits until `holds(status)` is true. `holds` runs on the calling thread,
  // without the engine's lock, at the start and after the resource has changed.
  [[nodiscard]] Waited wait_until(const std::function<bool(const Status&)>& holds, Duration timeout,
                                  const std::stop_token& stop = {}) const;

  // Reads from the journal every record that was addressed to the resource or changed it.
  // The history starts at the resource's creation, or at the engine's base if that is later. This
  // also works for a removed resource, but throws PrunedError if its whole history has been pruned.
  // A resource whose creation was rolled back has no history. Throws UsageError inside a batch.
  [[nodiscard]] std::vector<HistoryEntry> history() const;

  // Removes the resource at once, cancels its timers and notifies its parents. Its children are not
  // removed, and no finalizer runs. Returns `conflict` if the resource is not as expected.
  Outcome remove(std::optional<Sequence> expected_version = {}) const {
    return remove(SendOptions{.expected_version = expected_version});
  }
  // It is a template only so that `remove({})` is not ambiguous.
  template <class = void>
  Outcome remove(const SendOptions& options) const {
    return remove_erased(options);
  }

  // Removes the resource after its children, and each of those after its own children. A resource
  // whose machine has `has_finalizer` is removed only once its finalizer has succeeded. Until it is
  // removed, a resource has the health Terminating, still takes events, and takes no new children.
  // That survives a restart. Returns `unchanged` if the resource is terminating already.
  //
  // A child goes with its parent if the parent owns it, or if it has no owner and no other parent
  // that stays. Any other child is unlinked. See `Handle::create`.
  Outcome terminate(const SendOptions& options = {}) const;

  // Whether both handles refer to the same incarnation in the same engine. Does not block or throw.
  bool operator==(const AnyHandle& other) const {
    const auto& [engine, incarnation, handle_epoch, address] = other.ref_;
    return ref_.engine == engine && ref_.incarnation == incarnation &&
           (ref_.handle_epoch == handle_epoch || ref_.handle_epoch == 0 || handle_epoch == 0);
  }

 protected:
  // Which resources `read` collects.
  enum class Scope : std::uint8_t { itself, children, parents };

  [[nodiscard]] const detail::Ref& ref() const { return ref_; }
  Outcome send_erased(const Definition& machine, detail::ErasedEvent erased,
                      const SendOptions& options) const;
  PendingOutcome post_erased(const Definition& machine, detail::ErasedEvent erased,
                             const SendOptions& options) const;
  Outcome link_to(const AnyHandle& parent) const;
  Outcome link_to(const Name& parent) const;
  Outcome unlink_from(const AnyHandle& parent) const;
  Outcome unlink_from(const Definition& machine) const;
  void read(Scope scope, const Definition& machine, const detail::ViewCollector& collect) const;
  [[noreturn]] void throw_gone() const;

 private:
  Outcome remove_erased(const SendOptions& options) const;

  detail::Ref ref_;
};

// Prints the resource's name, or "a removed resource", for a log or a failed test.
std::ostream& operator<<(std::ostream& out, const AnyHandle& handle);

// A handle that knows the resource's kind, so that events and links are checked at compile time.
// The rules of AnyHandle for threads, blocking and errors apply.
template <class Kind>
class Handle : public AnyHandle {
 public:
  using AnyHandle::AnyHandle;

  // Sends an event, and blocks until the outcome is durable. A refusal or a conflict is returned
  // and not thrown; call `check` on the outcome to throw. Throws UsageError if the key is misused.
  template <class Event>
  Outcome send(const Event& event, const SendOptions& options = {}) const {
    return send_erased(Kind::definition, detail::erase_event<Kind>(event), options);
  }

  // Like `send`, but does not wait for the disk, so that many sends from one thread can share a
  // sync. The event is applied before `post` returns. Posts keep their order, and a crash can lose
  // only the latest ones. Blocks only while more than `most_queued_bytes` are waiting to be
  // committed. Throws UsageError inside a batch.
  template <class Event>
  PendingOutcome post(const Event& event, const SendOptions& options = {}) const {
    return post_erased(Kind::definition, detail::erase_event<Kind>(event), options);
  }

  // Creates a child that this resource owns, in this resource's namespace. It sends the child the
  // events and then links it, all or nothing. Throws like `Engine::create`, and throws OutcomeError
  // if this resource is terminating or has been removed.
  template <class Owned, class... Event>
  Handle<Owned> create(std::string_view name, const BatchOptions& options,
                       const Event&... events) const {
    return create<Owned>(make_name(Owned::kind, this->name().space, name), options, events...);
  }
  template <class Owned, class... Event>
  Handle<Owned> create(std::string_view name, const Event&... events) const {
    return create<Owned>(name, BatchOptions(), events...);
  }
  // The same, for a child with any whole Name.
  template <class Owned, class... Event>
  Handle<Owned> create(const Name& name, const BatchOptions& options,
                       const Event&... events) const {
    static_assert(Kind::Events::template has<Child<Owned>>,
                  "recount: add Child<> of this kind to the parent's Events, and give it a row");
    const std::array<detail::ErasedEvent, sizeof...(Event)> erased{
        detail::erase_event<Owned>(events)...};
    const detail::CreateRequest request{Owned::definition, name, erased, options, &ref()};
    return Handle<Owned>(request.run(*ref().engine));
  }
  template <class Owned, class... Event>
  Handle<Owned> create(const Name& name, const Event&... events) const {
    return create<Owned>(name, BatchOptions(), events...);
  }

  // Adds a parent, whose machine then gets this resource's summary whenever that changes. Returns
  // `unchanged` if the link exists, `refused` if it would close a cycle or the parent is
  // terminating, and `gone` if either resource has been removed. Throws UsageError if the parent
  // belongs to another engine.
  template <class Parent>
  Outcome link(const Handle<Parent>& parent) const {
    check_parent<Parent>();
    return link_to(parent);
  }

  // Adds a link by name. The parent is whichever resource has that name, now or later.
  template <class Parent>
  Outcome link(const Name& parent) const {
    check_parent<Parent>();
    return link_to(parent);
  }
  template <class Parent>
  Outcome link(std::string_view space, std::string_view name) const {
    return link<Parent>(make_name(Parent::kind, space, name));
  }

  // Drops the links to that parent. Returns `unchanged` if there are none. Throws UsageError if the
  // parent belongs to another engine.
  Outcome unlink(const AnyHandle& parent) const { return unlink_from(parent); }
  // Drops the links to all parents of that kind.
  template <class Parent>
  Outcome unlink() const {
    return unlink_from(Parent::definition);
  }

  // A consistent copy of the resource's data, status and version. Returns nothing if the resource
  // has been removed.
  [[nodiscard]] std::optional<View<Kind>> view() const {
    std::vector<View<Kind>> found;
    read(Scope::itself, Kind::definition, detail::collect_into<Kind>(found));
    return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
  }

  // A copy of the resource's data.
  [[nodiscard]] typename Kind::Data data() const {
    std::optional<View<Kind>> found = view();
    if (!found) throw_gone();
    return std::move(found->data);
  }

  // A consistent copy of the children of that kind, in order of creation. The list is empty if this
  // resource has been removed.
  template <class Other>
  [[nodiscard]] std::vector<View<Other>> children() const {
    return views_in<Other>(Scope::children);
  }
  // A consistent copy of the parents of that kind, in order of creation. The list is empty if this
  // resource has been removed.
  template <class Other>
  [[nodiscard]] std::vector<View<Other>> parents() const {
    return views_in<Other>(Scope::parents);
  }

 private:
  template <class Parent>
  static constexpr void check_parent() {
    static_assert(Parent::Events::template has<Child<Kind>>,
                  "recount: add Child<> of this kind to the parent's Events, and give it a row");
  }

  template <class Other>
  [[nodiscard]] std::vector<View<Other>> views_in(Scope scope) const {
    return detail::collect_sorted<Other>(
        [&](const detail::ViewCollector& collect) { read(scope, Other::definition, collect); },
        [](const View<Other>& left, const View<Other>& right) {
          return left.handle.incarnation() < right.handle.incarnation();
        });
  }
};

// A copy of a resource at one moment. Later changes do not affect the copy; `handle` leads to the
// current resource.
template <class Kind>
struct View {
  Handle<Kind> handle;
  Name name;
  Sequence version{};  // See AnyHandle::version.
  Time created{};
  Status status;
  typename Kind::Data data;
  detail::SummaryOf<Kind> summary;  // What its parents see, if the kind has a Summary.

  friend std::ostream& operator<<(std::ostream& out, const View& view) { return out << view.name; }
};

}  // namespace recount
