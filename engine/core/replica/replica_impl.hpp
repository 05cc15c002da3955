#pragma once

// The state behind the public Replica class. It keeps a Standby, and decides when to claim.

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <recount/replica.hpp>

#include "engine/core/replica/standby.hpp"
#include "engine/core/replica/term_impl.hpp"
#include "journal/shared/cache_storage.hpp"

namespace recount::core {

// Throws UsageError for options that a replica does not accept.
void check_replica_options(const Engine::Options& engine_options, const Replica::Options& options);
// Returns a connection with the settings that the options call for.
[[nodiscard]] std::unique_ptr<journal::SharedLog> connect_replica(const SharedJournal& journal,
                                                                  const Replica::Options& options);

class ReplicaImpl {
 public:
  // The clock must outlive the replica. With any clock but the system's, a term has no threads, and
  // the caller does their work. <recount/replica.hpp> documents the rest.
  ReplicaImpl(std::unique_ptr<journal::CacheStorage> storage, SharedJournal journal,
              Engine::Options engine_options, Replica::Options options,
              journal::LeaseClock& clock = journal::LeaseClock::system());
  ~ReplicaImpl();
  ReplicaImpl(const ReplicaImpl&) = delete;
  ReplicaImpl& operator=(const ReplicaImpl&) = delete;

  // One thread at a time may call these three, and only while there is no term.

  // Calls `step` until there is a term or a stop request.
  [[nodiscard]] std::unique_ptr<TermImpl> lead(const std::stop_token& stop);
  // Follows one page of the log, and takes over if it is time. Returns null if it does not lead.
  [[nodiscard]] std::unique_ptr<TermImpl> step();
  // Empties the cache, unless the log cannot be shown to have all that the cache has.
  void discard_cache();

  // Any thread may call these.

  [[nodiscard]] bool with_engine(const std::function<void(Engine&)>& use);
  [[nodiscard]] Replica::Status status() const;
  [[nodiscard]] MetricSet metrics();
  // Names the replica that should lead. While that replica is warm, this one lets it claim first,
  // and hands over to it.
  void prefer(std::string name);

 private:
  // What a renewal, a claim or a handover changes in the journal's row.
  struct Holding {
    Epoch epoch = 0;
    std::string holder;
    std::uint64_t beat = 0;

    bool operator==(const Holding&) const = default;
  };

  void open_cache();
  void check_cache();
  [[nodiscard]] std::unique_ptr<TermImpl> follow_or_take_over();
  void note_row();
  void announce();
  [[nodiscard]] bool is_time_to_claim();
  [[nodiscard]] bool should_leave_it_to_another() const;
  [[nodiscard]] std::unique_ptr<TermImpl> take_over();
  [[nodiscard]] TermImpl::Hooks term_hooks();
  [[nodiscard]] bool is_preferred_warm(const std::vector<journal::Member>& others) const;
  void publish_status(const std::string& problem);

  std::unique_ptr<journal::CacheStorage> storage_;
  SharedJournal journal_;
  Log host_log_;
  Engine::Options engine_options_;  // Their `log` passes each message to `host_log_`.
  Replica::Options options_;
  journal::LeaseClock* clock_;
  std::unique_ptr<journal::SharedLog> log_;  // A term borrows it.
  std::string identity_;
  std::optional<Standby> standby_;  // empty during a term, and after a failure of the cache
  bool must_clear_cache_ = false;
  bool was_cache_damaged_ = false;  // and it has not been filled and loaded since
  bool has_caught_up_ = false;
  Duration pause_{};  // before the next step
  std::optional<Holding> seen_;
  Duration seen_since_{};
  Holding own_claim_;  // the latest, whatever became of it
  // Why the last claim got no answer. A database that takes no write may still answer reads.
  std::string claim_failure_;
  std::vector<journal::Member> others_;
  std::optional<Duration> announced_at_;
  Duration synced_at_{};
  std::string reported_problem_;

  mutable std::mutex mutex_;  // Guards the members below.
  std::condition_variable user_left_;
  TermImpl* term_ = nullptr;
  std::size_t users_ = 0;  // the calls of `with_engine` that are running
  Replica::Status status_;
  std::uint64_t terms_ = 0;
  std::string preferred_;
};

}  // namespace recount::core
