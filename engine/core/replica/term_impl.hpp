#pragma once

// The state behind the public Term class: a claim's lease, the engine, and the threads that keep
// them going.

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include <recount/engine.hpp>

#include "engine/core/replica/standby.hpp"
#include "journal/shared/leader.hpp"

namespace recount::core {

// A cache need not be durable. It is synced so that other processes can read its latest records.
inline constexpr Duration cache_sync_interval = std::chrono::milliseconds(100);

// How long a replica counts as running after it has announced itself.
[[nodiscard]] constexpr Duration membership_for(Duration lease) { return lease / 2; }

class TermImpl {
 public:
  // A claim that has succeeded.
  struct Start {
    Epoch epoch = 0;
    Duration sent_at{};
    journal::EntryId last_entry;  // that the cache has
  };
  struct Hooks {
    // Is given the other replicas that are running. Any thread may call it.
    std::function<bool(const std::vector<journal::Member>&)> should_hand_over;
    // The destructor calls it once the engine is closed, with the reason if the term had ended by
    // then. It returns when no other thread uses the engine.
    std::function<void(const std::string&)> on_closed;
  };

  // Starts to renew the lease. `log` and `clock` must outlive the term, and `log` must not be used
  // meanwhile.
  TermImpl(const SharedJournal& journal, journal::SharedLog& log,
           std::unique_ptr<journal::SharedLog> bulk_log, const journal::Claim& claim,
           const Start& start, journal::LeaseClock& clock, Hooks hooks);
  ~TermImpl();
  TermImpl(const TermImpl&) = delete;
  TermImpl& operator=(const TermImpl&) = delete;

  // Reads the rest of the log. Returns false if another replica has claimed meanwhile.
  [[nodiscard]] bool catch_up(Standby& standby);
  // Appends the term's first entry, and opens the engine on the standby's cache and state. Throws
  // Deposed, and what opening an Engine throws.
  void start(Standby& standby, const Engine::Options& options);

  [[nodiscard]] Engine& engine() { return engine_.value(); }
  [[nodiscard]] Epoch epoch() const { return appender_.epoch(); }
  [[nodiscard]] const journal::Lease& lease() const { return lease_; }
  void wait(const std::stop_token& stop);
  // Makes `wait` return.
  void request_handover() { should_hand_over_.request_stop(); }

  // The threads call these two several times in each lease. Neither throws.
  void keep_lease() { appender_.keep_lease(); }
  // Syncs the cache, deletes what the log no longer needs, and looks after the other replicas.
  void do_upkeep();

 private:
  void serve_other_replicas();
  [[nodiscard]] std::jthread repeat(void (TermImpl::*work)());

  std::string name_;
  Hooks hooks_;
  std::unique_ptr<journal::SharedLog> bulk_log_;
  journal::Lease lease_;
  journal::Appender appender_;
  std::shared_ptr<journal::Journal> cache_;
  std::optional<journal::Leader> leader_;
  std::optional<Engine> engine_;
  std::stop_source should_hand_over_;
  // When `do_upkeep` last did each of its jobs.
  Duration synced_at_{};
  std::optional<Duration> announced_at_;
  std::optional<Duration> snapshot_shared_at_;
  // Each has a thread of its own, because each of the others may block.
  std::jthread lease_thread_;
  std::jthread upkeep_thread_;
  std::jthread end_thread_;  // Tells the engine when the lease has ended.
};

}  // namespace recount::core
