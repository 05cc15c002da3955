#pragma once

// Decides when a journal that is being written needs another point to which it can be pruned, and
// does the pruning.

#include <cstdint>
#include <optional>
#include <utility>

#include <recount/retention.hpp>

#include "engine/core/model/log.hpp"
#include "engine/core/model/ruleset.hpp"
#include "journal/journal.hpp"

namespace recount::core {

// What a prune point consists of.
enum class PrunePoints : std::uint8_t {
  // A snapshot is enough, so the Writer takes prune points by itself. An engine works this way.
  snapshot_only,
  // The snapshot must be followed by a fresh copy of every current attachment, so that the records
  // after the base can be merged with other journals. Only the Writer's owner can write those
  // copies, so the owner calls
  // `Writer::begin_prune_point` and `Writer::end_prune_point`. A recorder works this way.
  snapshot_and_attachments,
};

// A journal can be pruned only up to a snapshot. To stay close to its retention limits, the journal
// therefore needs several such "prune points" within each limit. A new prune point is due when a
// fixed fraction of either limit has been used up since the last one.
//
// A Writer owns the policy and serialises the calls, except that any thread may call `prune`.
class RetentionPolicy {
 public:
  // The journal must outlive the policy.
  RetentionPolicy(journal::Journal& journal, Retention limits, PrunePoints prune_points,
                  journal::AttachmentSelector select)
      : journal_(&journal),
        limits_(limits),
        prune_points_(prune_points),
        select_(std::move(select)) {}

  // Whether snapshots must be left to the Writer's owner. Any snapshot can become the journal's
  // base, so the Writer must not take one that is not followed by the attachments.
  [[nodiscard]] bool owner_takes_snapshots() const;

  // Must be called for each frame. `now` is the time of the journal's last record.
  void count_frame(const journal::Commit& frame, Time now);
  [[nodiscard]] bool is_prune_point_due(Time now) const;
  // Whether the age limit calls for a prune point, and enough time has passed since the last one to
  // justify a snapshot of that many resources, however few records are new.
  [[nodiscard]] bool is_prune_point_overdue(Time now, std::uint64_t resources) const;
  void mark_prune_point(Time now);

  // Drops the history that is beyond the limits, if enough can go to be worth the work. `ruleset`
  // is the one that the journal is being written under. Age is measured back from the last record,
  // or from `age_limit` if that is earlier. Blocks on the disk.
  void prune(const Ruleset& ruleset, Time age_limit, const Log& log) const;

 private:
  [[nodiscard]] bool has_limit() const { return limits_.age || limits_.bytes; }
  [[nodiscard]] std::uint32_t points_per_limit() const;
  [[nodiscard]] bool is_due_by_age(Time now, Duration least_gap) const;
  [[nodiscard]] std::uint64_t measure_bytes() const;

  journal::Journal* journal_;
  Retention limits_;
  PrunePoints prune_points_;
  journal::AttachmentSelector select_;
  std::uint64_t frame_bytes_ = 0;  // The total size of the frames that have been counted.
  // The time and `measure_bytes()` at the last prune point. Until there is a prune point, the first
  // frame gives the time.
  std::optional<Time> marked_time_;
  std::uint64_t marked_bytes_ = 0;
};

}  // namespace recount::core
