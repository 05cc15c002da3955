#pragma once

// Writes to a shared log on behalf of one claim: it appends entries, finds out what became of an
// append that got no clear answer, stores seeds, and renews the lease.

#include <algorithm>
#include <atomic>
#include <mutex>
#include <string>
#include <string_view>

#include <recount/error.hpp>

#include "journal/shared/lease.hpp"
#include "journal/shared/shared_log.hpp"

namespace recount::journal {

// Any thread may use an Appender. Unless its comment says otherwise, a function tries again until
// it succeeds, and throws Deposed if the lease ends first.
class Appender {
 public:
  enum class Pace : std::uint8_t {
    full_speed,
    half_speed,  // leaves the database time for the appends
  };

  // `log` is for appends and renewals, and `bulk_log` for all that must not hold those up. `last`
  // is the last entry that is known. The logs and the lease must outlive the Appender.
  Appender(SharedLog& log, SharedLog& bulk_log, Lease& lease, std::string holder, Epoch epoch,
           EntryId last);

  [[nodiscard]] Epoch epoch() const { return epoch_; }
  [[nodiscard]] const std::string& holder() const { return holder_; }

  // Sets the last entry, once the entries of earlier leaders have been read.
  void continue_after(EntryId last);
  // Returns once the entry has been replicated. After Deposed, it may or may not be in the log.
  EntryId append(std::string body, Sequence head);
  // Compresses the bytes, and stores them as a seed.
  [[nodiscard]] SeedId upload(std::string_view bytes, Sequence record, bool is_temporary,
                              Pace pace);
  void trim(Position trimmed, const SeedId& seed);
  // Renews the lease if that is due, or if a burst of appends has ended since the last call, so
  // that standbys may apply the last entry. It tries once, and does not throw.
  void keep_lease();
  // Ends the lease, and lets a standby claim at once. It tries once. Returns whether it succeeded.
  bool release();
  [[nodiscard]] bool is_released() const { return is_released_; }

  // Returns `call(bulk_log)`. `bytes` is about the amount of data that the call sends.
  auto with_bulk_log(auto call, std::size_t bytes = 0) {
    const std::scoped_lock lock(bulk_mutex_);
    return retry(*bulk_log_, bytes, [&] { return call(*bulk_log_); });
  }

 private:
  auto retry(SharedLog& log, std::size_t bytes, auto call) {
    for (;;) {
      try {
        prepare_call(log, bytes);
        return call();
      } catch (const Unavailable& error) {
        pause_after(error);
      }
    }
  }
  // Checks the lease, and sets the timeout of the next call.
  void prepare_call(SharedLog& log, std::size_t bytes);
  void pause_after(const Unavailable& error);
  [[noreturn]] void end_term(const std::string& cause);

  // These functions need `mutex_`.
  [[nodiscard]] bool is_renewal_due() const;
  [[nodiscard]] bool try_append(const StoredEntry& entry);
  [[nodiscard]] bool has_arrived(const StoredEntry& entry);
  void renew();
  Renewal send_renewal();

  SharedLog* log_;
  SharedLog* bulk_log_;
  Lease* lease_;
  std::string holder_;
  Epoch epoch_;
  std::atomic<std::uint64_t> seeds_ = 0;
  std::atomic<bool> is_released_ = false;
  std::mutex bulk_mutex_;  // Guards the use of `bulk_log_`.
  std::mutex mutex_;       // Guards the use of `log_`, and the members below.
  EntryId last_;
  Position confirmed_;
  Position last_at_keep_lease_{};
  // Each attempt at a renewal has a new number. A standby may have seen a number that the database
  // then lost in a failover, and must not take a later renewal for that one.
  std::uint64_t beat_ = 0;
};

}  // namespace recount::journal
