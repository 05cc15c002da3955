#pragma once

// Runs a host as several replicas of one shared journal. One replica leads and has the Engine, and
// the others follow and can take over. docs/replication.md has the promises and their conditions.

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include <recount/engine.hpp>
#include <recount/shared_journal.hpp>

namespace recount {

namespace core {
class ReplicaImpl;
class TermImpl;
}  // namespace core

// One period in which a replica leads. It must not outlive its Replica.
class Term {
 public:
  // Not public. `Replica::lead` returns a Term.
  explicit Term(std::unique_ptr<core::TermImpl> impl);
  Term(Term&& other) noexcept;
  Term& operator=(Term&& other) noexcept;
  // Hands over: makes every posted change durable, stores a snapshot, and lets a standby lead at
  // once. Destroy the Runtime first. No thread may still be using the engine, except through
  // `with_engine`.
  ~Term();

  // The engine and its handles last as long as the Term. Once the term has ended, their calls throw
  // Deposed. `Engine::close` hands over early.
  [[nodiscard]] Engine& engine() const;
  // Give it to any outside system that can refuse the requests of an earlier leader.
  [[nodiscard]] Epoch epoch() const;
  // Blocks until the term has ended, the journal should move to another replica, or a stop is
  // requested. Then stop the term's work, and destroy the Term.
  void wait(const std::stop_token& stop = {}) const;

 private:
  std::unique_ptr<core::TermImpl> impl_;
};

// One member of a group of processes that share a journal.
//
//   Replica replica("cache", postgres("host=db dbname=app", "doors"),
//                   {.rules = Rules::of<Door>()}, {.name = pod_name, .create = true});
//   while (std::optional<Term> term = replica.lead(stop)) {
//     try {
//       Runtime runtime(term->engine());
//       runtime.reconcile<Door>(reconcile_door);
//       runtime.start();
//       term->wait(stop);
//     } catch (const Deposed&) {
//       continue;  // The term has ended during the set-up.
//     }
//   }
class Replica {
 public:
  struct Options {
    // Tells this replica from the others, such as its pod's name. It must not be empty.
    std::string name;
    // After a leader's crash, a standby takes over in about this time. A leader that cannot reach
    // the database stops after four fifths of it. It must be between 100 ms and an hour.
    Duration lease = std::chrono::seconds(10);
    // Creates the journal if the database has none of that name and the cache's folder is new.
    bool create = false;
    // Accepts a server that has no synchronous standby, or has `fsync` off. Set it only if the
    // server's storage replicates each write, or if the data may be lost.
    bool trust_server = false;
    // Where this replica takes requests, in any form. The others see it while this replica leads.
    std::string address;
    // Called with each new `Status::problem`, on the thread that is in `lead`. It must not throw.
    std::function<void(const std::string&)> on_problem;
  };

  struct Status {
    bool is_leader = false;
    // It leads, or it has caught up with the log and its rules accept the journal. Use this for a
    // readiness probe, so that a rollout stops at a build that could not take over.
    bool is_ready = false;
    // It leads, or it has the state in memory. A standby under other rules than the leader's loads
    // the state only when it takes over.
    bool is_warm = false;
    std::optional<LeaderInfo> leader;  // as last seen; empty if none leads, or none is known
    Epoch epoch = 0;                   // the latest that was seen
    std::uint64_t lag = 0;             // the records that the log had, and this replica lacked
    std::string problem;               // why it cannot follow or lead; otherwise empty
  };

  // `cache` is a folder for this replica's copy of the journal. It may be lost at any time. Checks
  // the server, the journal and the cache, and then locks the folder.
  //
  // Throws UsageError for invalid options, which include `sync = false`. Throws Unavailable,
  // UnsafeServer, WrongJournal, Diverged, VersionError for a newer format, and JournalInUse or
  // NotAJournal for the folder. None of these errors changes the journal or the cache.
  Replica(const std::filesystem::path& cache, SharedJournal journal, Engine::Options engine_options,
          Options options);
  ~Replica();
  Replica(const Replica&) = delete;
  Replica& operator=(const Replica&) = delete;

  // Follows the log on the calling thread until this replica leads. Returns nothing once a stop is
  // requested. The previous Term must have been destroyed.
  //
  // It waits while the database is away, the server is unsafe, the cache's disk is full, or the
  // rules do not accept the journal; `status` says which. It fills the cache again if that is
  // damaged or too old. It throws what needs an operator: WrongJournal, Diverged, VersionError for
  // a newer format, and DamageError for damage in the log.
  [[nodiscard]] std::optional<Term> lead(const std::stop_token& stop = {});

  // Any thread may call these three.

  // Calls `use` with the engine of the current term, and returns false if there is none. The Term's
  // destructor waits for `use`, whose calls to the engine then throw Deposed.
  [[nodiscard]] bool with_engine(const std::function<void(Engine&)>& use) const;
  // Does not block.
  [[nodiscard]] Status status() const;
  // The status for Prometheus, together with the engine's metrics while this replica leads.
  [[nodiscard]] MetricSet metrics() const;

 private:
  std::unique_ptr<core::ReplicaImpl> impl_;
};

}  // namespace recount
