#pragma once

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

// What was sent under an idempotency key, and what became of it.
struct IdempotencyRecord {
  std::string key;
  Incarnation resource{};
  CatalogId event{};
  std::uint64_t payload_hash = 0;  // a hash of the event's fields
  std::uint64_t expected = 0;      // and of what it expected
  Outcome::Code outcome{};
  std::string why;
  Sequence sequence{};

  void serialize(auto& archive) {
    archive(key, resource, event, payload_hash, expected, outcome, why, sequence);
  }
};

// The keys of the last day of the journal's time.
class IdempotencyKeys {
 public:
  static constexpr std::chrono::hours lifetime{24};

  [[nodiscard]] const IdempotencyRecord* find(std::string_view key, Time now) const;
  // Each must be no earlier than the one before.
  void add(IdempotencyRecord record, Time now);
  void drop_newest();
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
  using TimedRecord = std::pair<Time, IdempotencyRecord>;

  static bool has_expired(const TimedRecord& timed, Time now) {
    return now > later_by(timed.first, lifetime);
  }
  void drop_oldest();
  void unindex(const TimedRecord& timed);

  std::deque<TimedRecord> by_age_;  // which never moves them, so that the index can point into them
  std::map<std::string_view, const TimedRecord*> by_key_;
};

}  // namespace recount::core
