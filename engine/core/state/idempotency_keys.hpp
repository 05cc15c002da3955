#pragma once

// Remembers the outcomes of recent sends that had an idempotency key, so that a retry gets the
// first outcome and applies nothing.

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include <recount/name.hpp>
#include <recount/outcome.hpp>
#include <recount/time.hpp>

#include "engine/core/model/catalog.hpp"

namespace recount::core {

// What was sent under a key, and its outcome. This is the payload of a key record.
struct IdempotencyRecord {
  std::string key;
  Incarnation resource{};
  CatalogId event{};
  std::uint64_t payload_hash = 0;  // a hash of the encoded event
  std::uint64_t expected = 0;      // a hash of the expected version and generation
  Outcome::Code outcome{};
  std::string why;
  Sequence sequence{};

  void serialize(auto& archive) {
    archive(key, resource, event, payload_hash, expected, outcome, why, sequence);
  }
};

// The keys of the last 24 hours. Age is measured in the journal's time, so a replay expires the
// same keys as the original run. The StateStore owns this, and snapshots include it.
class IdempotencyKeys {
 public:
  using TimedRecord = std::pair<Time, IdempotencyRecord>;

  static constexpr std::chrono::hours lifetime{24};

  [[nodiscard]] std::size_t size() const { return by_age_.size(); }
  // Returns null if the key is unknown or has expired.
  [[nodiscard]] const IdempotencyRecord* find(std::string_view key, Time now) const;
  // `now` must not be earlier than it was in the previous call. Returns the expired record with the
  // same key that this one replaces, or null.
  const TimedRecord* add(IdempotencyRecord record, Time now);
  // Undoes the last `add`, given its result, when a batch is rolled back. `expire` must not have
  // been called since that `add`.
  void undo_add(const TimedRecord* replaced);
  void expire(Time now) {
    while (!by_age_.empty() && has_expired(by_age_.front(), now)) drop_oldest();
  }

  void save(auto& archive) const { archive(std::vector(by_age_.begin(), by_age_.end())); }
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
