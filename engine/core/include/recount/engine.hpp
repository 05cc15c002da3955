#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <recount/error.hpp>
#include <recount/kind.hpp>
#include <recount/outcome.hpp>
#include <recount/rules.hpp>

namespace recount {

template <class Kind>
class Handle;

// A journal, open to write, with the present state of its resources. One thread at a time may use
// it. A call that changes anything returns once the change is durable.
//
// Any call may throw IoError or DamageError. After an OutcomeUnknown, all throw until the journal
// is opened again. A MachineError leaves the state as it was.
class Engine {
 public:
  struct Options {
    Rules rules;
    // If this is behind the journal, time goes on from the journal's head instead: see `skew`.
    std::function<Time()> clock = [] { return Time(std::chrono::system_clock::now()); };
    // The fewest records between snapshots. A large state spaces them further apart.
    std::uint64_t snapshot_interval = 100'000;
  };

  // Opens a journal, or makes one in a missing or empty folder. A refusal touches nothing: it is
  // NotAJournal, JournalInUse, VersionError or DamageError.
  Engine(const std::filesystem::path& folder, Options options);
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  // Throws UsageError if the name is taken, or if the rules lack the kind.
  template <class Kind>
  Handle<Kind> create(std::string_view space, std::string_view name) {
    return {*this, create(Kind::definition, space, name)};
  }

  template <class Kind>
  [[nodiscard]] std::optional<Handle<Kind>> find(std::string_view space, std::string_view name) {
    const Incarnation found = find(Kind::definition, space, name);
    if (found == Incarnation::none) return std::nullopt;
    return Handle<Kind>(*this, found);
  }

  // Commits all that `work` does as one frame, with one sync, or none of it if `work` throws.
  // What `work` reads, outcomes included, is not durable until this returns, and after a throw
  // the handles that it created are void. Undoing costs as much as opening the journal.
  void batch(const std::function<void()>& work);

  // Fires the timers that are due. Every change does so first; reads do not.
  void tick();
  // When to call `tick` next.
  [[nodiscard]] std::optional<Time> next_deadline() const;
  // How far the clock was behind the journal's time, at the last change.
  [[nodiscard]] Duration skew() const;

  // Saves the state, so that the next open need not replay what led to it.
  void snapshot();
  [[nodiscard]] Sequence head() const;
  // A hash of the state of every resource, in hexadecimal.
  [[nodiscard]] std::string digest() const;

 private:
  template <class Kind>
  friend class Handle;
  class Parts;

  Incarnation create(const Definition& machine, std::string_view space, std::string_view name);
  [[nodiscard]] Incarnation find(const Definition& machine, std::string_view space,
                                 std::string_view name) const;
  Outcome send(Incarnation resource, const Definition& machine, std::size_t position,
               const void* event, std::optional<Sequence> expected);
  Outcome link(Incarnation child, Incarnation parent);
  Outcome link(Incarnation child, const Definition& machine, std::string_view space,
               std::string_view name);
  Outcome unlink(Incarnation child, const Definition& machine);
  Outcome remove(Incarnation resource);
  [[nodiscard]] bool exists(Incarnation resource) const;
  [[nodiscard]] Status status(Incarnation resource) const;
  [[nodiscard]] const void* data(Incarnation resource, const Definition& machine) const;
  [[nodiscard]] Sequence version(Incarnation resource) const;

  std::unique_ptr<Parts> parts_;
};

// One incarnation of a resource. It must not outlive its engine. Once the resource is removed,
// changes give `gone` and reads throw UsageError, even if the name is used again.
template <class Kind>
class Handle {
 public:
  // With `expected`, it is a conflict unless that is still the resource's version.
  template <class Event>
  Outcome send(const Event& event, std::optional<Sequence> expected = {}) const {
    static_assert(
        Kind::Events::template has<Event> && requires { Event::tag; },
        "recount: this kind has no row for this event");
    return engine_->send(incarnation_, Kind::definition, Kind::Events::template position<Event>,
                         &event, expected);
  }

  // Adds a parent.
  template <class Parent>
  Outcome link(const Handle<Parent>& parent) const {
    check_parent<Parent>();
    return engine_->link(incarnation_, parent.incarnation());
  }

  // Adds as a parent whichever resource has that name, now or later.
  template <class Parent>
  Outcome link(std::string_view space, std::string_view name) const {
    check_parent<Parent>();
    return engine_->link(incarnation_, Parent::definition, space, name);
  }

  // Drops its links to parents of that kind.
  template <class Parent>
  Outcome unlink() const {
    return engine_->unlink(incarnation_, Parent::definition);
  }

  // Cancels its timers and tells its parents. Its children stay.
  Outcome remove() const { return engine_->remove(incarnation_); }

  [[nodiscard]] bool exists() const { return engine_->exists(incarnation_); }
  [[nodiscard]] Status status() const { return engine_->status(incarnation_); }
  [[nodiscard]] typename Kind::Data data() const {
    return *static_cast<const typename Kind::Data*>(engine_->data(incarnation_, Kind::definition));
  }
  // The last record addressed to it. News from children and timers do not count.
  [[nodiscard]] Sequence version() const { return engine_->version(incarnation_); }
  [[nodiscard]] Incarnation incarnation() const { return incarnation_; }

 private:
  friend class Engine;

  Handle(Engine& engine, Incarnation incarnation) : engine_(&engine), incarnation_(incarnation) {}

  template <class Parent>
  static constexpr void check_parent() {
    static_assert(Parent::Events::template has<Child<Kind>>,
                  "recount: that parent has no Child<> of this kind among its Events");
  }

  Engine* engine_;
  Incarnation incarnation_;
};

}  // namespace recount
