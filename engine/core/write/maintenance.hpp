#pragma once

// The background thread that keeps an engine's journal in shape.

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "engine/core/write/snapshot_schedule.hpp"
#include "journal/journal.hpp"

namespace recount::core {

// Encodes and stores snapshots, compacts frames and prunes, in that order of priority. The work
// runs on a thread that this class owns, so that no sender waits for it. Any thread may call the
// public functions.
class Maintenance {
 public:
  struct Jobs {
    std::function<void(FrozenSnapshot&)> encode;  // It takes the engine's lock.
    // It is called after a snapshot has been stored, once compaction has caught up.
    std::function<void()> prune;
  };

  // The callbacks run on the maintenance thread. `on_failure` gets the message of the first
  // exception, after which no more work is done.
  Maintenance(journal::Journal& journal, Jobs jobs,
              std::function<void(const std::string&)> on_failure);

  // Reports that the records up to `durable` have been committed, and does not wait for any work.
  // A new snapshot replaces one that has not been stored yet, unless only the old one is permanent.
  void on_commit(Sequence durable, std::optional<FrozenSnapshot> snapshot);
  // Blocks until no work is left, or until the work has failed.
  void wait_until_idle();
  // Waits until the snapshots of the commits so far have been stored. Then runs `work` on the
  // calling thread, and does no other work meanwhile.
  void run_exclusively(const std::function<void()>& work);

 private:
  using Lock = std::unique_lock<std::mutex>;

  [[nodiscard]] bool has_work() const;
  void run_thread(const std::stop_token& stop);

  journal::Journal* journal_;
  Jobs jobs_;
  std::function<void(const std::string&)> on_failure_;

  std::mutex mutex_;  // Guards the members below. It is not held during the work.
  std::condition_variable_any changed_;
  Sequence durable_;
  std::deque<FrozenSnapshot> snapshots_;  // Waiting to be stored.
  bool prune_pending_ = false;
  bool is_working_ = false;
  std::size_t waiting_for_turn_ = 0;  // The calls of `run_exclusively`.
  bool failed_ = false;

  std::jthread thread_;  // Last, so that the thread stops before the other members are destroyed.
};

}  // namespace recount::core
