#include "engine/core/state/idempotency_keys.hpp"

#include <algorithm>

namespace recount::core {

bool IdempotencyRecord::concerns_only(std::span<const Incarnation> sorted) const {
  const auto is_among = [&](Incarnation one) { return std::ranges::binary_search(sorted, one); };
  if (event != batch) return is_among(resource);
  return !addressed.empty() && std::ranges::all_of(addressed, is_among);
}

// A snapshot of an earlier record may still be reading the keys, so they stay until they expire.
void IdempotencyKeys::forget(std::span<const Incarnation> resources, Sequence at) {
  for (TimedRecord& timed : by_age_) {
    if (timed.second.forgotten_at < at || !timed.second.concerns_only(resources)) continue;
    timed.second.forgotten_at = at;
    unindex(timed);
  }
}

const IdempotencyRecord* IdempotencyKeys::find(std::string_view key, Time now) const {
  const auto found = by_key_.find(key);
  return found == by_key_.end() || has_expired(*found->second, now) ? nullptr
                                                                    : &found->second->second;
}

const IdempotencyKeys::TimedRecord* IdempotencyKeys::add(IdempotencyRecord record, Time now) {
  const TimedRecord& added = by_age_.emplace_back(now, std::move(record));
  const auto replaced = by_key_.extract(added.second.key);
  by_key_.emplace(added.second.key, &added);
  return replaced ? replaced.mapped() : nullptr;
}

void IdempotencyKeys::undo_add(const TimedRecord* replaced) {
  unindex(by_age_.back());
  by_age_.pop_back();
  // A rollback also takes the journal's time back, so the expired record counts again.
  if (replaced != nullptr) by_key_.emplace(replaced->second.key, replaced);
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
