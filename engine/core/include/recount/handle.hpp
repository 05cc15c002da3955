#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <optional>
#include <stop_token>
#include <string_view>
#include <variant>
#include <vector>

#include <recount/journal_entry.hpp>
#include <recount/kind.hpp>
#include <recount/outcome.hpp>

namespace recount {

class Engine;
template <class Kind>
struct View;

struct SendOptions {
  // It is a conflict unless this is still the resource's version.
  std::optional<Sequence> expected_version;
  // Likewise for its generation, which only a change of spec moves.
  std::optional<Generation> expected_generation;
  // For 24 hours of the journal's time, a send with the same key does nothing and returns the first
  // one's outcome, whatever that was. Throws UsageError if it has another resource or event, or
  // if the first was a conflict and this one expects something else: that is a new request.
  std::string_view key;
};

enum class Waited : std::uint8_t { met, timed_out, gone, stopped };
constexpr auto names(Waited /*unused*/) {
  return std::array{"met", "timed out", "gone", "stopped"};
}

// The outcome of a `post`, which cannot be seen until it is durable. It may be dropped unread.
class PendingOutcome {
 public:
  [[nodiscard]] bool is_durable() const;
  // Waits until it is.
  Outcome get() const;

 private:
  friend class AnyHandle;
  PendingOutcome(Engine& engine, Outcome outcome, Sequence needs)
      : engine_(&engine), outcome_(std::move(outcome)), needs_(needs) {}

  Engine* engine_;
  Outcome outcome_;
  Sequence needs_;
};

namespace detail {

struct Ref {
  Engine* engine = nullptr;
  Incarnation incarnation{};
  // An undone batch gives its sequences back. This tells its resources from their successors.
  std::uint32_t handle_epoch = 0;
};

// A View with the types erased. What it points to is valid only while it is being collected.
struct Seen {
  Ref ref;
  const Name& name;
  Sequence version{};
  Time created{};
  Status status;
  const void* data = nullptr;
  const void* summary = nullptr;
};
using Collect = std::function<void(Seen&)>;

template <class Kind>
Collect collect_into(std::vector<View<Kind>>& views);

}  // namespace detail

// One incarnation of a resource, of any kind. It is cheap to copy, any thread may use it, and it
// must not outlive its engine. Once the resource is removed, changes give `gone` and reads throw
// OutcomeError, even if the name is used again.
class AnyHandle {
 public:
  explicit AnyHandle(detail::Ref ref) : ref_(ref) {}

  [[nodiscard]] Incarnation incarnation() const { return ref_.incarnation; }
  [[nodiscard]] bool exists() const;
  [[nodiscard]] Name name() const;
  [[nodiscard]] Status status() const;
  // The last record addressed to it. News from children and timers do not count.
  [[nodiscard]] Sequence version() const;

  // Waits for the condition to have that status at the present generation. The timeout is in real
  // time. A status that comes and goes at once may be missed: a subscription shows them all.
  [[nodiscard]] Waited wait_for(std::string_view condition, Duration timeout,
                                Truth status = Truth::yes, const std::stop_token& stop = {}) const;
  [[nodiscard]] Waited wait_until(const std::function<bool(const Status&)>& holds, Duration timeout,
                                  const std::stop_token& stop = {}) const;

  // Each record that was addressed to it or changed its status, from its creation on, or from
  // the engine's base if that is later. This also works once it is removed.
  [[nodiscard]] std::vector<HistoryEntry> history() const;

  // Cancels its timers and tells its parents. Its children stay.
  Outcome remove(std::optional<Sequence> expected_version = {}) const;

  bool operator==(const AnyHandle& other) const {
    const auto& [engine, incarnation, handle_epoch] = other.ref_;
    return ref_.engine == engine && ref_.incarnation == incarnation &&
           (ref_.handle_epoch == handle_epoch || ref_.handle_epoch == 0 || handle_epoch == 0);
  }

 protected:
  enum class Reach : std::uint8_t { itself, children, parents };
  // An event, by its position among its kind's.
  struct Sent {
    std::size_t position = 0;
    const void* event = nullptr;
  };

  Outcome send_erased(const Definition& machine, Sent sent, const SendOptions& options) const;
  PendingOutcome post_erased(const Definition& machine, Sent sent,
                             const SendOptions& options) const;
  Outcome link_to(const AnyHandle& parent) const;
  Outcome link_to(const Name& parent) const;
  Outcome unlink_from(const AnyHandle& parent) const;
  Outcome unlink_from(const Definition& machine) const;
  void read(Reach reach, const Definition& machine, const detail::Collect& collect) const;
  [[noreturn]] void throw_gone() const;

 private:
  detail::Ref ref_;
};

// Its name, for a log or a failed test.
std::ostream& operator<<(std::ostream& out, const AnyHandle& handle);

template <class Kind>
class Handle : public AnyHandle {
 public:
  using AnyHandle::AnyHandle;

  // Returns once the outcome is durable.
  template <class Event>
  Outcome send(const Event& event, const SendOptions& options = {}) const {
    return send_erased(Kind::definition, erase(event), options);
  }

  // Sends without waiting for the disk, so that one thread's sends can share a sync. They keep
  // their order, and a crash can lose only the latest. It waits only if too many are unsynced.
  template <class Event>
  PendingOutcome post(const Event& event, const SendOptions& options = {}) const {
    return post_erased(Kind::definition, erase(event), options);
  }

  // Adds a parent.
  template <class Parent>
  Outcome link(const Handle<Parent>& parent) const {
    check_parent<Parent>();
    return link_to(parent);
  }

  // Adds as a parent whichever resource has that name, now or later.
  template <class Parent>
  Outcome link(const Name& parent) const {
    check_parent<Parent>();
    return link_to(parent);
  }
  template <class Parent>
  Outcome link(std::string_view space, std::string_view name) const {
    return link<Parent>(make_name(Parent::kind, space, name));
  }

  // Drops its links to that parent, or to all parents of that kind.
  Outcome unlink(const AnyHandle& parent) const { return unlink_from(parent); }
  template <class Parent>
  Outcome unlink() const {
    return unlink_from(Parent::definition);
  }

  // Its data, status and version, all of one moment; or nothing if it has been removed.
  [[nodiscard]] std::optional<View<Kind>> view() const {
    std::vector<View<Kind>> found = reach<Kind>(Reach::itself);
    return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
  }

  [[nodiscard]] typename Kind::Data data() const {
    std::optional<View<Kind>> found = view();
    if (!found) throw_gone();
    return std::move(found->data);
  }

  // Those of that kind, in order of creation and all of one moment. A removed resource has none.
  template <class Other>
  [[nodiscard]] std::vector<View<Other>> children() const {
    return reach<Other>(Reach::children);
  }
  template <class Other>
  [[nodiscard]] std::vector<View<Other>> parents() const {
    return reach<Other>(Reach::parents);
  }

 private:
  template <class Event>
  static Sent erase(const Event& event) {
    static_assert(
        Kind::Events::template has<Event> && requires { Event::tag; },
        "recount: this kind has no row for this event; add it to the kind's Events, and give it a "
        "row");
    return {.position = Kind::Events::template position<Event>, .event = &event};
  }

  template <class Parent>
  static constexpr void check_parent() {
    static_assert(Parent::Events::template has<Child<Kind>>,
                  "recount: add Child<> of this kind to the parent's Events, and give it a row");
  }

  template <class Other>
  [[nodiscard]] std::vector<View<Other>> reach(Reach which) const {
    std::vector<View<Other>> views;
    read(which, Other::definition, detail::collect_into(views));
    return views;
  }
};

// A copy of a resource as it was at one moment.
template <class Kind>
struct View {
  Handle<Kind> handle;
  Name name;
  Sequence version{};
  Time created{};
  Status status;
  typename Kind::Data data;
  detail::SummaryOf<Kind> summary;  // as its parents see it, if it can have any

  friend std::ostream& operator<<(std::ostream& out, const View& view) { return out << view.name; }
};

template <class Kind>
detail::Collect detail::collect_into(std::vector<View<Kind>>& views) {
  return [&views](Seen& seen) {
    views.push_back({.handle = Handle<Kind>(seen.ref),
                     .name = seen.name,
                     .version = seen.version,
                     .created = seen.created,
                     .status = std::move(seen.status),
                     .data = *static_cast<const typename Kind::Data*>(seen.data),
                     .summary = *static_cast<const SummaryOf<Kind>*>(seen.summary)});
  };
}

}  // namespace recount
