#pragma once

// The background thread that keeps an engine's journal in shape.

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "journal/journal.hpp"

namespace recount::core {

// Stores snapshots, compacts frames and prunes, in that order of priority. The work runs on a
// thread that this class owns, so that no sender waits for it. Any thread may call the public
// functions.
class Maintenance {
 public:
  // Both callbacks run on the maintenance thread. `prune` is called after a snapshot has been
  // stored, once compaction has caught up. `on_failure` gets the message of the first exception,
  // after which no more work is done.
  Maintenance(journal::Journal& journal, std::function<void()> prune,
              std::function<void(const std::string&)> on_failure);

  // Reports that the records up to `durable` have been committed, and does not wait for any work.
  // A new snapshot replaces one that has not been stored yet.
  void on_commit(Sequence durable, std::optional<journal::Snapshot> snapshot);
  // Blocks until no work is left, or until the work has failed.
  void wait_until_idle();

 private:
  using Lock = std::unique_lock<std::mutex>;

  [[nodiscard]] bool has_work() const;
  void run_thread(const std::stop_token& stop);

  journal::Journal* journal_;
  std::function<void()> prune_;
  std::function<void(const std::string&)> on_failure_;

  std::mutex mutex_;  // Guards the members below. It is not held during the work.
  std::condition_variable_any changed_;
  Sequence durable_;
  std::optional<journal::Snapshot> snapshot_;  // Waiting to be stored.
  bool prune_pending_ = false;
  bool is_working_ = false;
  bool failed_ = false;

  std::jthread thread_;  // Last, so that the thread stops before the other members are destroyed.
};

}  // namespace recount::core
