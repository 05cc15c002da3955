#include "engine/core/write/snapshot_schedule.hpp"

#include <algorithm>

namespace recount::core {

void SnapshotSchedule::start_from(Sequence snapshot, std::optional<Sequence> last_permanent) {
  last_ = snapshot;
  last_permanent_ = std::min(snapshot, last_permanent.value_or(snapshot));
}

// Loading a snapshot costs about as much as replaying a few records for each resource.
bool SnapshotSchedule::is_periodic_due(const StateStore& state) const {
  constexpr std::uint64_t records_per_resource = 10;
  return state.head - last_permanent_ >= std::max(interval_, records_per_resource * state.size());
}

bool SnapshotSchedule::is_quick_to_replay(const StateStore& state) const {
  constexpr std::uint64_t few_records = 1000;
  return state.head - last_permanent_ < few_records;
}

bool SnapshotSchedule::is_worthwhile(const StateStore& state) const {
  return !is_quick_to_replay(state) && state.head - last_permanent_ >= state.size();
}

// Encoding and storing a resource or a key takes about a microsecond.
bool SnapshotSchedule::is_cheap(const StateStore& state) const {
  constexpr std::chrono::microseconds pause_per_entry(200);
  const auto entries = static_cast<std::int64_t>(state.size() + state.idempotency_keys.size());
  return std::chrono::steady_clock::now() - taken_at_ >= entries * pause_per_entry;
}

FrozenSnapshot SnapshotSchedule::take_permanent(const StateStore& state) {
  return take(state, false);
}

FrozenSnapshot SnapshotSchedule::take_temporary(const StateStore& state) {
  return take(state, true);
}

FrozenSnapshot SnapshotSchedule::take(const StateStore& state, bool is_temporary) {
  FrozenSnapshot snapshot{.snapshot = {.sequence = state.head,
                                       .replaces = last_ > last_permanent_ ? last_ : Sequence::none,
                                       .is_temporary = is_temporary},
                          .state = std::make_shared<FrozenState>(
                              state, is_temporary ? std::optional(last_permanent_) : std::nullopt)};
  state.add_observer(snapshot.state);
  last_ = state.head;
  if (!is_temporary) last_permanent_ = last_;
  taken_at_ = std::chrono::steady_clock::now();
  return snapshot;
}

}  // namespace recount::core
