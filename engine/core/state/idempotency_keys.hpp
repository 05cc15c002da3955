#pragma once

// Remembers the outcomes of recent calls that had an idempotency key, so that a retry gets the
// first outcome and applies nothing.

#include <chrono>
#include <cstdint>
#include <deque>
#include <limits>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <recount/name.hpp>
#include <recount/outcome.hpp>
#include <recount/time.hpp>

#include "engine/core/model/catalog.hpp"

namespace recount::core {

// What was asked for under a key, and its outcome. This is the payload of a key record.
struct IdempotencyRecord {
  // The values of `event` for the calls other than a send.
  static constexpr CatalogId batch{std::numeric_limits<std::uint32_t>::max()};
  static constexpr CatalogId creation{std::numeric_limits<std::uint32_t>::max() - 1};
  static constexpr CatalogId removal{std::numeric_limits<std::uint32_t>::max() - 2};
  static constexpr CatalogId termination{std::numeric_limits<std::uint32_t>::max() - 3};

  std::string key;  // stored as a hash, except for a send
  Incarnation resource{};
  CatalogId event{};
  std::uint64_t payload_hash = 0;  // a hash of the encoded event
  std::uint64_t expected = 0;      // a hash of the expected version and generation
  Outcome::Code outcome{};
  std::string why;
  Sequence sequence{};
  std::vector<Incarnation> addressed;  // only for a batch: the resources that its records address
  Sequence forgotten_at = Sequence::last;  // Not stored: the forget record that has erased the key.

  [[nodiscard]] bool is_of_send() const { return event < termination; }
  // `sorted` must be in ascending order.
  [[nodiscard]] bool concerns_only(std::span<const Incarnation> sorted) const;

  void serialize(auto& archive) {
    archive(key, resource, event, payload_hash, expected, outcome, why, sequence);
    if (event == batch) archive(addressed);
  }
};

// The keys of the last 24 hours. Age is measured in the journal's time, so a replay expires the
// same keys as the original run. The StateStore owns this, and snapshots include it.
class IdempotencyKeys {
 public:
  using TimedRecord = std::pair<Time, IdempotencyRecord>;

  static constexpr std::chrono::hours lifetime{24};

  [[nodiscard]] std::size_t size() const { return by_age_.size(); }
  // Returns null if the key is unknown, has expired or has been forgotten.
  [[nodiscard]] const IdempotencyRecord* find(std::string_view key, Time now) const;
  // `now` must not be earlier than it was in the previous call. Returns the expired record with the
  // same key that this one replaces, or null.
  const TimedRecord* add(IdempotencyRecord record, Time now);
  // Undoes the last `add`, given its result, when a batch is rolled back. `expire` must not have
  // been called since that `add`.
  void undo_add(const TimedRecord* replaced);
  [[nodiscard]] bool has_expired_key(Time now) const {
    return !by_age_.empty() && has_expired(by_age_.front(), now);
  }
  void expire(Time now) {
    while (has_expired_key(now)) drop_oldest();
  }
  // Erases the keys that concern only these resources, which are sorted, as of the record `at`.
  void forget(std::span<const Incarnation> resources, Sequence at);

  // Returns the key at that position, counted from the oldest, if it belongs to the state at that
  // record and time. Otherwise returns null.
  [[nodiscard]] const TimedRecord* valid_at(std::size_t position, Sequence head, Time now) const {
    const TimedRecord& timed = by_age_[position];
    return has_expired(timed, now) || timed.second.forgotten_at <= head ? nullptr : &timed;
  }
  void load(auto& archive) {
    std::vector<TimedRecord> all;
    archive(all);
    for (auto& [time, record] : all) add(std::move(record), time);
  }

 private:
  static bool has_expired(const TimedRecord& timed, Time now) {
    return now > later_by(timed.first, lifetime);
  }
  void drop_oldest();
  void unindex(const TimedRecord& timed);

  // Oldest first. A deque never moves its elements, so `by_key_` can point into it.
  std::deque<TimedRecord> by_age_;
  std::map<std::string_view, const TimedRecord*> by_key_;
};

}  // namespace recount::core
