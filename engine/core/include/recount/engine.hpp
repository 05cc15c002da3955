#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <recount/error.hpp>
#include <recount/handle.hpp>
#include <recount/retention.hpp>
#include <recount/rules.hpp>
#include <recount/subscription.hpp>

namespace recount {

namespace core {
class Replay;
}
namespace journal {
class Store;
}

// Narrows a list. What is left out matches all.
struct Filter {
  std::string kind;  // "group/Kind" or "Kind", where one machine serves several
  std::optional<std::string> space;
  std::string name;
  std::string state;      // of any region. Throws UsageError if the machine has no such state.
  std::string condition;  // which must have `status`; an absent one counts as Unknown
  Truth status = Truth::yes;
};

// Totals since the engine was opened, except where it says otherwise.
struct Counters {
  std::uint64_t records = 0;  // that have become durable
  std::uint64_t bytes = 0;    // of those records
  std::uint64_t syncs = 0;
  Duration sync_time{};  // spent in writing and syncing; over `syncs`, the mean latency
  Duration slowest_sync{};
  std::uint64_t unchanged = 0;
  std::uint64_t refusals = 0;
  std::uint64_t conflicts = 0;
  std::uint64_t repeats = 0;           // sends that were answered from their key
  std::uint64_t stalls = 0;            // how often a sender waited because too much was unsynced
  std::uint64_t unsynced_records = 0;  // now
  std::uint64_t resources = 0;         // now
};

// Every resource as of an earlier record or time, under the engine's rules. It must not outlive the
// engine. The handles in its views lead to the present.
class Past {
 public:
  [[nodiscard]] Sequence head() const;

  template <class Kind>
  [[nodiscard]] std::optional<View<Kind>> find(const Name& name) const {
    std::vector<View<Kind>> found =
        list<Kind>({.kind = name.group + '/' + name.kind, .space = name.space, .name = name.name});
    return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
  }
  template <class Kind>
  [[nodiscard]] std::optional<View<Kind>> find(std::string_view space,
                                               std::string_view name) const {
    return find<Kind>(make_name(Kind::kind, space, name));
  }

  template <class Kind>
  [[nodiscard]] std::vector<View<Kind>> list(const Filter& filter = {}) const {
    std::vector<View<Kind>> views;
    list_erased(Kind::definition, filter, detail::collect_into(views));
    return views;
  }

 private:
  friend class Engine;
  Past(Engine& engine, std::shared_ptr<const core::Replay> replay)
      : engine_(&engine), replay_(std::move(replay)) {}
  void list_erased(const Definition& machine, const Filter& filter,
                   const detail::Collect& collect) const;

  Engine* engine_;
  std::shared_ptr<const core::Replay> replay_;
};

// A journal, open to write, with the present state of its resources.
//
// Any number of threads may use it and its handles, and changes that wait at the same time share a
// sync. No call shows what is not yet durable: a read that meets such a change waits for it.
//
// Any call may throw IoError or DamageError. After an OutcomeUnknown, all throw until the journal
// is opened again. A MachineError leaves the state as it was.
class Engine {
 public:
  struct Options {
    Rules rules;
    // In place of the system's clock. Timers then fire only before a change, and on `tick`.
    std::function<Time()> clock;
    // Senders wait while this many bytes are queued behind the sync under way.
    std::size_t most_queued_bytes = std::size_t{1} << 20U;
    // Without it, "durable" means only that a change survives the death of the process. A power
    // loss may then take the latest ones, and other processes see none until the engine closes.
    bool sync = true;
    // The fewest records between snapshots. A large state spaces them further apart.
    std::uint64_t snapshot_interval = 100'000;
    // By default every record is kept. Old ones go in the background, a few snapshots late.
    Retention retention;
  };

  // Opens a journal, or makes one in a missing or empty folder. A refusal touches nothing: it is
  // NotAJournal, JournalInUse, VersionError or DamageError.
  Engine(const std::filesystem::path& folder, Options options);
  // Not public: it is for TestKit, and for recount's own tests.
  Engine(std::shared_ptr<journal::Store> store, Options options);
  // Closes, and ignores a failure to do so. No other thread may be using it.
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  // Makes all that was posted durable. Every later call, and every wait that is under way, throws
  // UsageError. The folder stays locked until the engine is destroyed.
  void close();

  // Each of these also takes a whole Name, which gives the resource a group and kind of its own. It
  // is then found only by that Name.

  // Creates the resource and sends it the events, all or nothing. Throws OutcomeError if the name
  // is taken or an event is refused, and UsageError if the rules lack the kind.
  template <class Kind, class... Event>
  Handle<Kind> create(const Name& name, const Event&... events) {
    return make<Kind>(name, false, events...);
  }
  template <class Kind, class... Event>
  Handle<Kind> create(std::string_view space, std::string_view name, const Event&... events) {
    return create<Kind>(make_name(Kind::kind, space, name), events...);
  }

  // Finds the resource, or else does as `create`.
  template <class Kind, class... Event>
  Handle<Kind> ensure(const Name& name, const Event&... events) {
    return make<Kind>(name, true, events...);
  }
  template <class Kind, class... Event>
  Handle<Kind> ensure(std::string_view space, std::string_view name, const Event&... events) {
    return ensure<Kind>(make_name(Kind::kind, space, name), events...);
  }

  template <class Kind>
  [[nodiscard]] std::optional<Handle<Kind>> find(const Name& name) {
    const std::optional<detail::Ref> found = find_erased(Kind::definition, name);
    return found ? std::optional(Handle<Kind>(*found)) : std::nullopt;
  }
  template <class Kind>
  [[nodiscard]] std::optional<Handle<Kind>> find(std::string_view space, std::string_view name) {
    return find<Kind>(make_name(Kind::kind, space, name));
  }

  // From memory, in order of name and all of one moment. Writers wait while they are copied.
  template <class Kind>
  [[nodiscard]] std::vector<View<Kind>> list(const Filter& filter = {}) {
    std::vector<View<Kind>> views;
    list_erased(Kind::definition, filter, detail::collect_into(views));
    return views;
  }

  // Commits all that `work` does together, at one time, or none of it if `work` throws. To undo it
  // on a refusal, `check` the outcome. Batches nest. Other threads wait for `work`, so it should be
  // quick, and it cannot post, wait, or read the journal. What it sees is not durable until this
  // returns, and a resource that an undone batch created is gone.
  void batch(const std::function<void()>& work);

  // Returns once all that was posted is durable.
  void flush();

  // Replays up to then, from the last snapshot before it. Timers fire up to a time, even one that
  // is still to come. Throws UsageError for a record beyond the head, and PrunedError for one
  // before the base.
  [[nodiscard]] Past at(Sequence sequence);
  [[nodiscard]] Past at(Time time);

  // From the record after that one. Throws as `at` does, and so does one that retention overtakes.
  [[nodiscard]] Subscription subscribe(Sequence after);
  // From where the cursor of that name was last acknowledged, or else from `after`. No record
  // is pruned that a cursor has not passed, until it is dropped.
  [[nodiscard]] Subscription subscribe(std::string_view cursor, Sequence after = Sequence::none);
  [[nodiscard]] std::map<std::string, Sequence, std::less<>> cursors() const;
  void drop_cursor(std::string_view cursor);

  // The time that a change would get. While the clock is behind the journal, this goes on from the
  // journal's time at the pace of the monotonic clock, and `skew` is how far it was ahead.
  [[nodiscard]] Time now() const;
  [[nodiscard]] Duration skew() const;
  // For a host with a clock of its own: fires the timers that are due, and says when to next.
  void tick();
  [[nodiscard]] std::optional<Time> next_deadline() const;

  // Saves the state, so that the next open need not replay what led to it.
  void snapshot();

  [[nodiscard]] Sequence head() const;
  // The last record that has been pruned, if any.
  [[nodiscard]] Sequence base() const;
  // A hash of the state of every resource, in hexadecimal.
  [[nodiscard]] std::string digest() const;
  [[nodiscard]] Counters counters() const;

 private:
  friend class core::EngineImpl;

  template <class Kind, class... Event>
  Handle<Kind> make(const Name& name, bool may_exist, const Event&... events) {
    std::optional<detail::Ref> made;
    batch([&] {
      if (may_exist) made = find_erased(Kind::definition, name);
      if (made) return;
      made = create_erased(Kind::definition, name);
      (Handle<Kind>(*made).send(events).check(), ...);
    });
    return Handle<Kind>(*made);
  }

  detail::Ref create_erased(const Definition& machine, const Name& name);
  [[nodiscard]] std::optional<detail::Ref> find_erased(const Definition& machine, const Name& name);
  void list_erased(const Definition& machine, const Filter& filter, const detail::Collect& collect);

  std::unique_ptr<core::EngineImpl> live_;
};

}  // namespace recount
