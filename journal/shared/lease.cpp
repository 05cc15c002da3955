#include "journal/shared/lease.hpp"

#include <ctime>
#include <random>

#include <fmt/core.h>

#include <recount/error.hpp>

namespace recount::journal {

LeaseClock& LeaseClock::system() {
  static LeaseClock clock;
  return clock;
}

nanoseconds LeaseClock::now() const {
  timespec time{};
  ::clock_gettime(CLOCK_BOOTTIME, &time);
  return std::chrono::seconds(time.tv_sec) + nanoseconds(time.tv_nsec);
}

void LeaseClock::sleep(nanoseconds duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
}

std::string random_token() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

Lease::Lease(LeaseClock& clock, nanoseconds length, nanoseconds claimed_at, std::string journal)
    : clock_(&clock),
      length_(length),
      journal_(std::move(journal)),
      deadline_(deadline_after(claimed_at)) {}

// Whoever first sees that the time is up ends the lease, so that a late renewal cannot revive it.
nanoseconds Lease::remaining() const {
  for (nanoseconds deadline = deadline_;;) {
    if (const nanoseconds now = clock_->now(); now < deadline) return deadline - now;
    if (deadline_.compare_exchange_weak(deadline, nanoseconds::min())) return nanoseconds::zero();
  }
}

void Lease::check() const {
  if (has_ended()) throw Deposed(describe_end());
}

std::string Lease::describe_end() const {
  return fmt::format("{}: this replica no longer leads, because {}", journal_, cause());
}

std::string Lease::cause() const {
  const std::scoped_lock lock(mutex_);
  std::string cause = cause_.empty() ? "its lease ran out" : cause_;
  if (cause_.empty() && !last_failure_.empty()) cause += " after this error: " + last_failure_;
  return cause;
}

void Lease::renew(nanoseconds sent_at) {
  nanoseconds deadline = deadline_;
  if (clock_->now() >= deadline ||
      !deadline_.compare_exchange_strong(deadline, deadline_after(sent_at)))
    return;
  note_failure({});
}

void Lease::note_failure(const std::string& message) {
  const std::string prefix = journal_ + ": ";
  const std::scoped_lock lock(mutex_);
  last_failure_ = message.starts_with(prefix) ? message.substr(prefix.size()) : message;
}

void Lease::end(const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  if (!has_ended()) cause_ = cause;
  deadline_ = nanoseconds::min();
  ended_.notify_all();
}

void Lease::wait_for_end(const std::stop_token& stop) const {
  // The wait's own clock stands still while the machine is suspended, so each wait is short.
  constexpr nanoseconds longest_wait = std::chrono::milliseconds(100);
  std::unique_lock lock(mutex_);
  while (!has_ended() && !stop.stop_requested())
    ended_.wait_for(lock, stop, std::min(remaining(), longest_wait),
                    [this] { return has_ended(); });
}

}  // namespace recount::journal
