#pragma once

// The Engine, which is a host's entry point. It opens a journal, and creates, finds and lists the
// resources in it. <recount/handle.hpp> has the operations on one resource.

#include <array>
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

#include <recount/deploy_report.hpp>
#include <recount/erasure.hpp>
#include <recount/error.hpp>
#include <recount/handle.hpp>
#include <recount/log.hpp>
#include <recount/metrics.hpp>
#include <recount/query.hpp>
#include <recount/retention.hpp>
#include <recount/rules.hpp>
#include <recount/subscription.hpp>

namespace recount {

namespace core {
class EngineImpl;
class PastState;
struct SystemClocks;
}  // namespace core
namespace journal {
class Store;
}

namespace detail {

template <class Kind>
std::vector<View<Kind>> list_by_name(const Filter& filter, auto read) {
  const auto by_name = [](const View<Kind>& left, const View<Kind>& right) {
    return left.name < right.name;
  };
  return collect_sorted<Kind>(read, by_name, filter.limit);
}

}  // namespace detail

// Metrics of an engine. They are totals since the engine was opened, except for the last two. The
// counts of outcomes include calls inside a batch that was then rolled back.
struct Counters {
  std::uint64_t records = 0;  // Records that have become durable.
  std::uint64_t bytes = 0;    // The size of those records.
  std::uint64_t syncs = 0;    // Commits.
  Duration sync_time{};       // Time spent committing. Divide by `syncs` for the mean latency.
  Duration slowest_sync{};
  std::uint64_t unchanged = 0;         // Changes whose outcome was `unchanged`.
  std::uint64_t refusals = 0;          // Changes whose outcome was `refused`.
  std::uint64_t conflicts = 0;         // Changes whose outcome was `conflict`.
  std::uint64_t repeats = 0;           // Calls that were answered from their idempotency key.
  std::uint64_t stalls = 0;            // Times that a sender waited because of `most_queued_bytes`.
  std::uint64_t unsynced_records = 0;  // Records that are not yet durable at this moment.
  std::uint64_t resources = 0;         // Resources that exist at this moment.
};

// A read-only copy of every resource as it was at an earlier record or time. `Engine::at` returns
// it. Data from before a deploy is upgraded to this build's struct. Any thread may use a Past. It
// must not outlive the engine. The handles in its views refer to the current resources.
//
// In a large journal, the state is computed only when it is asked for, so `find` and `list` block,
// and may throw like `Engine::at`. `find` then replays only that resource and its descendants,
// whereas the first `list` replays everything. Until that `list`, the Past holds back pruning.
class Past {
 public:
  // The last record that this state includes.
  [[nodiscard]] Sequence head() const;

  // Returns nothing if no resource of this machine had that name at the time.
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

  // The resources that matched the filter, in order of name. This function and `find` throw
  // VersionError for a built-in kind that a release has revised since, if the new revision does not
  // arrive at the recorded state. They also throw it if a resource's data depended on a child that
  // has been forgotten.
  template <class Kind>
  [[nodiscard]] std::vector<View<Kind>> list(const Filter& filter = {}) const {
    return detail::list_by_name<Kind>(filter, [&](const detail::ViewCollector& collect) {
      list_erased(Kind::definition, filter, collect);
    });
  }

 private:
  friend class Engine;
  Past(Engine& engine, std::shared_ptr<core::PastState> state)
      : engine_(&engine), state_(std::move(state)) {}
  void list_erased(const Definition& machine, const Filter& filter,
                   const detail::ViewCollector& collect) const;

  Engine* engine_;
  std::shared_ptr<core::PastState> state_;
};

// A journal that is open for writing, together with the current state of its resources.
//
// Threads. Any number of threads may use an engine and its handles at once. Machines run under one
// lock, on the thread that makes the change.
//
// Blocking. Unless its comment says otherwise, a call that changes something blocks until the
// change is durable, and a call that reads blocks until what it read is durable. So a host never
// sees state that a crash could lose. Changes that wait at the same time share one sync.
//
// Errors. Any call may throw IoError or DamageError. If a commit fails, the call throws
// OutcomeUnknown, and so do later calls until the journal is opened again. If a machine throws, the
// call throws MachineError and the change has no effect. After `close`, calls throw UsageError.
// The engine of a Term throws Deposed instead, once it has failed, closed or lost its lease.
class Engine {
 public:
  struct Options {
    // The machines that the engine runs, as in `Rules::of<Volume, Pool>()`.
    Rules rules;
    // Replaces the system clock. This clock is trusted, so a leap is followed at once. The engine
    // then has no timer thread, so timers fire only before a change and on `tick`. The function is
    // called under the engine's lock.
    std::function<Time()> clock;
    // Senders block while more than this many bytes are waiting for the next commit.
    std::size_t most_queued_bytes = std::size_t{1} << 20U;
    // If false, commits are not synced, and "durable" means only that a change survives the death
    // of the process. A power loss may then take the latest changes. Until the engine closes,
    // other processes see the journal up to some earlier record, which may not have been synced.
    bool sync = true;
    // The least number of records between periodic snapshots. With many resources, the engine
    // spaces the snapshots further apart.
    std::uint64_t snapshot_interval = 100'000;
    // How much history to keep. By default, every record is kept. Old records are pruned in the
    // background, a few snapshots after they pass a limit.
    Retention retention;
    // Gets what an operator must know, such as a change of rules or a timer that has thrown. A
    // Runtime and a Replica use it too.
    LogHook log;
  };

  // Opens the journal in `folder`, or creates one if the folder is missing or empty. Blocks while
  // the state is recovered. Throws NotAJournal, JournalInUse, VersionError or DamageError if the
  // journal cannot be opened, and then leaves the folder untouched.
  //
  // If the journal was last written under other rules, the resources keep their state, and the new
  // rules apply from now on. Throws VersionError if these rules cannot arrive at the recorded
  // state. See docs/deploying.md.
  Engine(const std::filesystem::path& folder, Options options);
  // Not public. TestKit and recount's own tests use this constructor to supply the storage.
  Engine(std::shared_ptr<journal::Store> store, Options options);
  // Not public. recount's own tests use this constructor to stand in for the system's clocks. The
  // engine checks them as it does the real ones, but has no timer thread.
  Engine(const std::filesystem::path& folder, Options options, const core::SystemClocks& clocks);
  // Not public. A Term uses this constructor.
  explicit Engine(std::unique_ptr<core::EngineImpl> impl);
  // Closes the engine, and ignores any failure to do so. No other thread may be using the engine.
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  // Makes every posted change durable, takes a snapshot, and waits for background work. Later calls
  // throw UsageError, and so do the waits that are in progress. Closing twice is harmless. The
  // folder stays locked until the engine is destroyed. Throws UsageError inside a batch.
  void close();

  // What opening the journal with these rules changed. Does not block or throw.
  [[nodiscard]] const DeployReport& deploy_report() const;

  // `create`, `ensure` and `find` each take either a namespace and a name, or a whole Name. A whole
  // Name gives the resource a group and kind other than its machine's, so that one machine can
  // serve several kinds. Such a resource can be found only by its whole Name.

  // Creates a resource and sends it the events, all or nothing. Throws OutcomeError if the name is
  // taken or an event is refused. Throws UsageError if the rules lack the kind or the name is
  // empty.
  //
  // A retry with the same key does nothing, and returns the handle that the first call returned,
  // even if that resource has been removed since. It throws UsageError if the key was used for
  // another request.
  template <class Kind, class... Event>
  Handle<Kind> create(const Name& name, const BatchOptions& options, const Event&... events) {
    return create_or_find<Kind>(name, options, false, events...);
  }
  template <class Kind, class... Event>
  Handle<Kind> create(std::string_view space, std::string_view name, const BatchOptions& options,
                      const Event&... events) {
    return create<Kind>(make_name(Kind::kind, space, name), options, events...);
  }
  template <class Kind, class... Event>
  Handle<Kind> create(const Name& name, const Event&... events) {
    return create<Kind>(name, BatchOptions(), events...);
  }
  template <class Kind, class... Event>
  Handle<Kind> create(std::string_view space, std::string_view name, const Event&... events) {
    return create<Kind>(make_name(Kind::kind, space, name), events...);
  }

  // Returns the resource if it exists, without sending the events. Otherwise acts as `create`.
  template <class Kind, class... Event>
  Handle<Kind> ensure(const Name& name, const Event&... events) {
    return create_or_find<Kind>(name, {}, true, events...);
  }
  template <class Kind, class... Event>
  Handle<Kind> ensure(std::string_view space, std::string_view name, const Event&... events) {
    return ensure<Kind>(make_name(Kind::kind, space, name), events...);
  }

  // Returns nothing if no resource of this machine has that name.
  template <class Kind>
  [[nodiscard]] std::optional<Handle<Kind>> find(const Name& name) {
    const std::optional<detail::Ref> found = find_erased(Kind::definition, name);
    return found ? std::optional(Handle<Kind>(*found)) : std::nullopt;
  }
  template <class Kind>
  [[nodiscard]] std::optional<Handle<Kind>> find(std::string_view space, std::string_view name) {
    return find<Kind>(make_name(Kind::kind, space, name));
  }

  // A consistent copy of the resources that match the filter, in order of name. The copy is made
  // from memory, and other threads go on sending meanwhile. A page, a namespace or a value of an
  // index takes time in proportion to the result. A filter by state or condition looks at every
  // resource until the page is full.
  //
  // The first `list`, `counts` or `metrics` sorts the kind's resources by name, and the engine
  // keeps them sorted from then on.
  template <class Kind>
  [[nodiscard]] std::vector<View<Kind>> list(const Filter& filter = {}) {
    return detail::list_by_name<Kind>(filter, [&](const detail::ViewCollector& collect) {
      list_erased(Kind::definition, filter, collect);
    });
  }

  // How many resources are in each state, and have each condition. The engine keeps these numbers
  // up to date, so the call does not look at the resources.
  template <class Kind>
  [[nodiscard]] ResourceCounts counts() {
    return counts_erased(Kind::definition);
  }

  // Runs `work` on the calling thread, and commits all of its changes atomically, with one
  // timestamp. If `work` throws, its changes are rolled back and the exception is rethrown. A
  // refused send does not throw, so call `check` on each outcome that must succeed. Batches nest,
  // and an inner batch can roll back alone. Handles to resources whose creation was rolled back act
  // as if the resources had been removed.
  //
  // `work` holds the engine's lock, so it should be quick and must not wait for another thread that
  // uses the engine. What `work` reads is not durable until `batch` returns. Inside `work`, the
  // calls that wait for a commit or read the journal throw UsageError: `post`, `flush`, `snapshot`,
  // `close`, `at`, `history`, `forget`, the waits, and the use of subscriptions.
  //
  // Unique indexes are checked when the outermost batch ends, so two resources can swap their
  // values. A duplicate rolls the batch back, and throws OutcomeError.
  void batch(const std::function<void()>& work);
  // Like the function above, with an idempotency key or an actor. Returns false, and does not run
  // `work`, if a batch with this key has already succeeded. Throws UsageError if the key was used
  // for something other than a batch.
  bool batch(const BatchOptions& options, const std::function<void()>& work);

  // Blocks until every change that has been posted is durable. Throws UsageError inside a batch.
  void flush();

  // The state just after that record. Blocks while it replays from the nearest earlier snapshot,
  // but does not hold up other threads. Throws PrunedError if the record is before `base`, and
  // UsageError if it is beyond `head` or the call is inside a batch. Throws VersionError if the
  // record was written by other rules, and the engine's rules do not arrive at the recorded state;
  // `Handle::history` still has the status at that record.
  [[nodiscard]] Past at(Sequence sequence);
  // The state at that time, after the timers that are due by then. The time may be in the future.
  // Blocks and throws like the function above.
  [[nodiscard]] Past at(Time time);

  // Subscribes to the records after `after`. Throws PrunedError if `after` is before `base`, and
  // UsageError if it is beyond `head` or the call is inside a batch. Such a subscription does not
  // hold back pruning, so its `next` throws PrunedError if it falls too far behind.
  [[nodiscard]] Subscription subscribe(Sequence after);
  // Subscribes with a durable, named cursor. An existing cursor resumes where it was last
  // acknowledged. A new cursor starts after `after`, and the call blocks until the cursor is
  // durable. Until the cursor is dropped, no record is pruned that it has not passed. Throws like
  // the function above, and throws UsageError if the name is empty. If several subscriptions have
  // one name, only the first to move the cursor can go on acknowledging.
  [[nodiscard]] Subscription subscribe(std::string_view cursor, Sequence after = Sequence::none);
  // The acknowledged position of every cursor, by name. It is read from the journal, without the
  // engine's lock, and also works after `close`.
  [[nodiscard]] std::map<std::string, Sequence, std::less<>> cursors() const;
  // Deletes the cursor, if it exists, so that it stops holding back pruning. Throws UsageError
  // inside a batch.
  void drop_cursor(std::string_view cursor);

  // The time that a change would get now. It is never before the journal's last record, and it
  // follows a forward leap of the system clock only once that has lasted 10 minutes. Meanwhile it
  // advances at the pace of the boot clock; see docs/durability.md. Does not wait for the disk.
  [[nodiscard]] Time now() const;
  // How far the engine's time was ahead of the clock when the clock was last read. Normally zero,
  // and negative during a leap that the engine has not followed yet.
  [[nodiscard]] Duration skew() const;
  // Fires the timers that are due. Only a host with a custom clock needs to call this.
  void tick();
  // When the next timer is due, which is when such a host should call `tick`. Returns nothing if no
  // timer is set.
  [[nodiscard]] std::optional<Time> next_deadline() const;

  // Saves the current state, so that the next open need not replay the records before it. Blocks
  // until the snapshot is stored and any compaction and pruning have finished. Throws UsageError
  // inside a batch.
  void snapshot();

  // Erases removed resources from the history: their records become tombstones, and their names and
  // keys leave every file of the journal, and the shared log. All other history stays. It reads and
  // may rewrite the whole history, while other threads go on sending. If a crash interrupts it,
  // call it again. docs/operating.md says what remains.
  //
  // Throws UsageError, and changes nothing, if a chosen resource has not been removed, if a cursor
  // has not passed a removal yet, or inside a batch.
  Forgetting forget(const ForgetOptions& options);

  // The sequence number of the last record.
  [[nodiscard]] Sequence head() const;
  // The last record that has been pruned, or `Sequence::none`. Does not block or throw.
  [[nodiscard]] Sequence base() const;
  // A hash of the state of every resource, in hexadecimal.
  [[nodiscard]] std::string digest() const;
  // The engine's metrics. Does not wait for the disk, and also works after a failure or `close`.
  [[nodiscard]] Counters counters() const;
  // Those counters and more, for Prometheus. It waits and fails no more than `counters` does.
  [[nodiscard]] MetricSet metrics() const;

 private:
  friend class core::EngineImpl;

  template <class Kind, class... Event>
  Handle<Kind> create_or_find(const Name& name, const BatchOptions& options, bool may_exist,
                              const Event&... events) {
    const std::array<detail::ErasedEvent, sizeof...(Event)> erased{
        detail::erase_event<Kind>(events)...};
    const detail::CreateRequest request{Kind::definition, name,    erased,
                                        options,          nullptr, may_exist};
    return Handle<Kind>(request.run(*this));
  }

  [[nodiscard]] ResourceCounts counts_erased(const Definition& machine);
  [[nodiscard]] std::optional<detail::Ref> find_erased(const Definition& machine, const Name& name);
  void list_erased(const Definition& machine, const Filter& filter,
                   const detail::ViewCollector& collect);

  std::unique_ptr<core::EngineImpl> impl_;
};

}  // namespace recount
