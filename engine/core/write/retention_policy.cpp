#include "engine/core/write/retention_policy.hpp"

#include <algorithm>

#include "engine/core/storage/retention.hpp"

namespace recount::core {

bool RetentionPolicy::owner_takes_snapshots() const {
  return has_limit() && prune_points_ == PrunePoints::snapshot_and_attachments;
}

void RetentionPolicy::count_frame(const journal::Commit& frame, Time now) {
  frame_bytes_ += frame.events.size() + frame.transitions.size();
  if (frame.records > 0 && journal_->replicator() != nullptr)
    frame_bytes_ += journal::Replicator::overhead_per_commit;
  if (!marked_time_) marked_time_ = now;
}

// A prune point that copies attachments takes much more room, so there are fewer of them.
std::uint32_t RetentionPolicy::points_per_limit() const {
  return prune_points_ == PrunePoints::snapshot_only ? 8 : 4;
}

bool RetentionPolicy::is_due_by_age(Time now, Duration least_gap) const {
  return limits_.age && marked_time_ &&
         now >= later_by(*marked_time_, std::max(least_gap, *limits_.age / points_per_limit()));
}

bool RetentionPolicy::is_prune_point_due(Time now) const {
  return is_due_by_age(now, Duration::zero()) ||
         (limits_.bytes && measure_bytes() >= marked_bytes_ + *limits_.bytes / points_per_limit());
}

// The gap grows with the size of the state, so these snapshots take a bounded share of the time.
bool RetentionPolicy::is_prune_point_overdue(Time now, std::uint64_t resources) const {
  constexpr std::int64_t resources_per_second = 100;
  const std::chrono::seconds least_gap(1 +
                                       static_cast<std::int64_t>(resources) / resources_per_second);
  return is_due_by_age(now, least_gap);
}

void RetentionPolicy::mark_prune_point(Time now) {
  marked_time_ = now;
  if (limits_.bytes) marked_bytes_ = measure_bytes();
}

void RetentionPolicy::prune(const Ruleset& ruleset, Time age_limit, const Log& log) const {
  if (has_limit()) apply_retention(*journal_, limits_, ruleset, age_limit, select_, log);
}

// Attachments are stored compressed, so only the journal knows how much room they take. Without
// attachments, the size of the frames is close enough. That spares an engine from querying the
// database for every commit, which it would do while holding its lock.
std::uint64_t RetentionPolicy::measure_bytes() const {
  return prune_points_ == PrunePoints::snapshot_only ? frame_bytes_ : history_bytes(*journal_);
}

}  // namespace recount::core
