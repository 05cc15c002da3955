#pragma once

// Follows and leads one partition, on a thread of its own, for as long as its replica should.

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <thread>

#include "engine/core/replica/replica_impl.hpp"

namespace recount::core {

// Only one thread may call `start`, `stop_following`, `stop` and `join`. Any thread may call the
// rest.
class PartitionWorker {
 public:
  struct Job {
    std::function<std::unique_ptr<ReplicaImpl>()> open;
    std::function<void(Term&)> lead;
    std::function<void(const std::string&)> on_problem;
    // Is given an exception that ends the job, and that needs an operator.
    std::function<void(std::exception_ptr)> on_failure;
    Duration retry_interval{};
  };

  // The worker must not be running.
  void start(Job job);
  // Ends the job, and empties the cache, once no term is running.
  void stop_following() { stop_following_.request_stop(); }
  // Ends the job, with a handover if a term is running, and keeps the cache.
  void stop() { thread_.request_stop(); }
  void join() { thread_ = {}; }

  [[nodiscard]] bool is_running() const { return is_running_; }
  // Null unless the worker is running, and has opened the partition.
  [[nodiscard]] std::shared_ptr<ReplicaImpl> replica() const;

 private:
  void run(const Job& job, const std::stop_token& stop);
  std::shared_ptr<ReplicaImpl> exchange_replica(std::shared_ptr<ReplicaImpl> replica);

  std::atomic<bool> is_running_ = false;
  std::stop_source stop_following_;
  mutable std::mutex mutex_;  // Guards `replica_`.
  std::shared_ptr<ReplicaImpl> replica_;
  std::jthread thread_;
};

}  // namespace recount::core
