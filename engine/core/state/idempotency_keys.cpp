#include "engine/core/state/idempotency_keys.hpp"

namespace recount::core {

const IdempotencyRecord* IdempotencyKeys::find(std::string_view key, Time now) const {
  const auto found = by_key_.find(key);
  return found == by_key_.end() || has_expired(*found->second, now) ? nullptr
                                                                    : &found->second->second;
}

void IdempotencyKeys::add(IdempotencyRecord record, Time now) {
  const TimedRecord& added = by_age_.emplace_back(now, std::move(record));
  by_key_.erase(added.second.key);
  by_key_.emplace(added.second.key, &added);
}

void IdempotencyKeys::drop_newest() {
  unindex(by_age_.back());
  const TimedRecord dropped = std::move(by_age_.back());
  by_age_.pop_back();
  // The dropped record may have replaced an expired record with the same key. A rollback also takes
  // the journal's time back, so that older record counts again.
  for (const TimedRecord& older : by_age_) {
    if (!has_expired(older, dropped.first)) break;
    if (older.second.key != dropped.second.key) continue;
    by_key_.erase(older.second.key);
    by_key_.emplace(older.second.key, &older);
  }
}

void IdempotencyKeys::drop_oldest() {
  unindex(by_age_.front());
  by_age_.pop_front();
}

// An expired key may have been reused, so erase the index entry only if it points to this record.
void IdempotencyKeys::unindex(const TimedRecord& timed) {
  const auto found = by_key_.find(timed.second.key);
  if (found != by_key_.end() && found->second == &timed) by_key_.erase(found);
}

}  // namespace recount::core
