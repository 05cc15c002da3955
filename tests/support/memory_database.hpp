#pragma once

// A database in memory that holds shared logs, as PostgreSQL does, and fails on request.

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <recount/time.hpp>

#include "journal/shared/lease.hpp"
#include "journal/shared/shared_log.hpp"

namespace recount::test {

// Any thread may use it. It must outlive its connections.
class MemoryDatabase {
 public:
  // What becomes of a call. After any but `succeeds`, the caller gets Unavailable.
  enum class Fate : std::uint8_t {
    succeeds,
    is_lost,
    is_unanswered,    // it is committed and replicated
    is_unreplicated,  // it is committed, but a failover undoes it until a later write is replicated
    is_delayed,       // it runs at `deliver_delayed`
  };
  // Mistakes in the protocol, which the simulator must catch.
  enum class Bug : std::uint8_t {
    none,
    append_ignores_holder,
    claim_ignores_beat,
    outcome_from_plain_read,  // an unknown outcome is settled by a read, and not by a commit
  };
  // They are given the name of the SharedLog function, and run without the database's lock.
  struct Hooks {
    std::function<Fate(std::string_view)> before;
    std::function<void(std::string_view)> after;
  };
  struct Log {
    journal::JournalRow row;
    Duration beat_at{};
    std::map<journal::Position, journal::StoredEntry> entries;
    // by epoch, serial and part
    std::map<std::tuple<Epoch, std::uint64_t, std::uint64_t>,
             std::pair<journal::SeedId, std::string>>
        parts;
  };
  using Logs = std::map<std::string, Log>;

  explicit MemoryDatabase(journal::LeaseClock& clock = journal::LeaseClock::system(),
                          Bug bug = Bug::none)
      : clock_(&clock), bug_(bug) {}

  [[nodiscard]] SharedJournal journal(std::string name, Hooks hooks = {});

  // Runs one of the calls that were delayed, if there is any.
  void deliver_delayed(std::size_t choice);
  // Promotes a standby, which has only what was replicated.
  void fail_over();
  [[nodiscard]] Logs backup() const;
  void restore(Logs logs);
  // Only for a test with one thread.
  [[nodiscard]] const Logs& logs() const { return logs_; }

 private:
  class Connection;

  journal::LeaseClock* clock_;
  Bug bug_;
  mutable std::mutex mutex_;  // Guards the members below.
  Logs logs_;
  std::optional<Logs> replicated_;  // set while it differs from `logs_`
  std::vector<std::function<void()>> delayed_;
  // Each member and its expiry, by journal and name.
  std::map<std::string, std::map<std::string, std::pair<journal::Member, Duration>>> members_;
};

}  // namespace recount::test
