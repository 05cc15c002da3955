#include "engine/core/replica/partition_worker.hpp"

#include <utility>

namespace recount::core {
namespace {

// Returns null if a stop is requested first.
std::unique_ptr<ReplicaImpl> open_when_available(const PartitionWorker::Job& job,
                                                 const std::stop_token& stop) {
  for (std::string reported; !stop.stop_requested();) {
    std::string problem;
    try {
      return job.open();
    } catch (const IoError& error) {
      problem = error.what();
    } catch (const UnsafeServer& error) {
      problem = error.what();
    }
    if (std::exchange(reported, problem) != problem) job.on_problem(problem);
    journal::LeaseClock::system().sleep(job.retry_interval, stop);
  }
  return nullptr;
}

void run_term(const PartitionWorker::Job& job, std::unique_ptr<TermImpl> impl,
              const std::stop_token& stop) {
  TermImpl& running = *impl;
  Term term(std::move(impl));
  const std::stop_callback on_stop(stop, [&running] { running.request_handover(); });
  try {
    job.lead(term);
  } catch (const Deposed&) {  // NOLINT(bugprone-empty-catch): the replica follows again
  }
}

}  // namespace

void PartitionWorker::start(Job job) {
  join();
  stop_following_ = {};
  is_running_ = true;
  thread_ = std::jthread([this, job = std::move(job)](const std::stop_token& stop) {
    try {
      run(job, stop);
    } catch (...) {
      job.on_failure(std::current_exception());
    }
    // Closing a replica blocks, so it must not be left to a thread that is asking for its status.
    for (const auto last = exchange_replica(nullptr); last.use_count() > 1;)
      std::this_thread::yield();
    is_running_ = false;
  });
}

void PartitionWorker::run(const Job& job, const std::stop_token& stop) {
  const std::stop_callback on_stop(stop, [this] { stop_following_.request_stop(); });
  const std::shared_ptr<ReplicaImpl> opened = open_when_available(job, stop);
  if (!opened) return;
  exchange_replica(opened);
  while (std::unique_ptr<TermImpl> term = opened->lead(stop_following_.get_token()))
    run_term(job, std::move(term), stop);
  if (!stop.stop_requested()) opened->discard_cache();
}

std::shared_ptr<ReplicaImpl> PartitionWorker::replica() const {
  const std::scoped_lock lock(mutex_);
  return replica_;
}

std::shared_ptr<ReplicaImpl> PartitionWorker::exchange_replica(
    std::shared_ptr<ReplicaImpl> replica) {
  const std::scoped_lock lock(mutex_);
  return std::exchange(replica_, std::move(replica));
}

}  // namespace recount::core
