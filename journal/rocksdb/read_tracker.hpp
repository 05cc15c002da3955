#pragma once

// Lets one thread wait for the reads that other threads have in progress.

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <set>

namespace recount::journal {

// A read keeps RocksDB from deleting the files that existed when the read began. Reads never wait
// for each other or for `wait_for_current_reads`, and they may nest.
class ReadTracker {
 public:
  // Counts as a read in progress for as long as it exists.
  class Read {
   public:
    explicit Read(ReadTracker& tracker) : tracker_(&tracker), id_(tracker.begin()) {}
    ~Read() { tracker_->end(id_); }
    Read(const Read&) = delete;
    Read& operator=(const Read&) = delete;

   private:
    ReadTracker* tracker_;
    std::uint64_t id_;
  };

  // Returns once every read that began before this call has ended.
  void wait_for_current_reads() {
    std::unique_lock lock(mutex_);
    ended_.wait(lock, [this, first_later = next_id_] {
      return in_progress_.empty() || *in_progress_.begin() >= first_later;
    });
  }

 private:
  std::uint64_t begin() {
    const std::scoped_lock lock(mutex_);
    in_progress_.insert(next_id_);
    return next_id_++;
  }

  void end(std::uint64_t read) {
    const std::scoped_lock lock(mutex_);
    in_progress_.erase(read);
    ended_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable ended_;
  std::set<std::uint64_t> in_progress_;
  std::uint64_t next_id_ = 0;
};

}  // namespace recount::journal
