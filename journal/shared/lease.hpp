#pragma once

// The time for which a leader may act, by its own clock.

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <string>

#include "journal/shared/shared_log.hpp"

namespace recount::journal {

// Measures leases. It is CLOCK_BOOTTIME, which also runs while the machine is suspended. The
// simulator overrides it.
class LeaseClock {
 public:
  [[nodiscard]] static LeaseClock& system();

  virtual ~LeaseClock() = default;

  [[nodiscard]] virtual nanoseconds now() const;
  // Returns early on a stop request.
  virtual void sleep(nanoseconds duration, const std::stop_token& stop);
};

// Returns 128 random bits in hexadecimal.
[[nodiscard]] std::string random_token();

// A standby waits for a whole lease after it has seen a renewal. The leader stops at four fifths of
// a lease after it sent that renewal, so the two cannot overlap unless their clocks run at very
// different rates. A lease that has ended stays ended. Any thread may use a Lease.
class Lease {
 public:
  // `claimed_at` is when the claim was sent. `journal` is for messages.
  Lease(LeaseClock& clock, nanoseconds length, nanoseconds claimed_at, std::string journal);

  [[nodiscard]] LeaseClock& clock() const { return *clock_; }
  [[nodiscard]] nanoseconds length() const { return length_; }
  // Zero once the lease has ended.
  [[nodiscard]] nanoseconds remaining() const;
  [[nodiscard]] bool has_ended() const { return remaining() == nanoseconds::zero(); }
  // Throws Deposed if the lease has ended.
  void check() const;
  // The message of that error.
  [[nodiscard]] std::string describe_end() const;
  // The part of that message after "because".
  [[nodiscard]] std::string cause() const;

  // Call it when a renewal that was sent at that time has succeeded.
  void renew(nanoseconds sent_at);
  // Keeps the message of a failed call, to explain the end of the lease if no renewal follows.
  void note_failure(const std::string& message);
  void end(const std::string& cause);
  // Blocks in real time until the lease has ended, or a stop is requested.
  void wait_for_end(const std::stop_token& stop) const;

 private:
  [[nodiscard]] nanoseconds deadline_after(nanoseconds sent_at) const {
    return sent_at + length_ / 5 * 4;
  }

  LeaseClock* clock_;
  nanoseconds length_;
  std::string journal_;
  mutable std::atomic<nanoseconds> deadline_;  // `nanoseconds::min()` once the end has been seen
  mutable std::mutex mutex_;                   // Guards the members below.
  mutable std::condition_variable_any ended_;
  std::string cause_;
  std::string last_failure_;
};

}  // namespace recount::journal
