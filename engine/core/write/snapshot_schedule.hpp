#pragma once

// Decides when a Writer takes a snapshot, and whether the snapshot is kept.

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>

#include "engine/core/state/state_store.hpp"
#include "engine/core/storage/snapshot.hpp"
#include "journal/journal.hpp"

namespace recount::core {

// Says whether a commit also takes a snapshot.
enum class SnapshotPolicy : std::uint8_t {
  when_due,    // Only if the snapshot interval or the retention policy calls for a snapshot.
  when_idle,   // Also if there is any record after the last snapshot, and a snapshot is cheap.
  on_closing,  // For a host, whatever it costs. Otherwise if the next open would be much faster.
  now,         // If there is any record after the last permanent snapshot.
};

// A snapshot whose state has been frozen. Until `encode`, its bytes are empty.
struct FrozenSnapshot {
  journal::Snapshot snapshot;
  std::shared_ptr<FrozenState> state;  // null after `encode`

  // The caller must hold whatever lock protects the state.
  const journal::Snapshot& encode(ReadLock& lock) {
    if (state) snapshot.bytes = std::exchange(state, nullptr)->snapshot(lock);
    return snapshot;
  }
};

// Permanent snapshots speed up questions about the past, and are the points to which a journal can
// be pruned. They are spaced out, so that they take a bounded share of the work and of the disk.
//
// A host also takes a temporary snapshot when it closes or is idle, so that the next build has no
// records to replay. The next snapshot replaces a temporary one.
class SnapshotSchedule {
 public:
  // `interval` is the least number of records between periodic snapshots.
  explicit SnapshotSchedule(std::uint64_t interval) : interval_(interval) {}

  // Sets the journal's newest snapshot. `last_permanent` is given if that is a temporary one.
  void start_from(Sequence snapshot, std::optional<Sequence> last_permanent);
  [[nodiscard]] Sequence last_permanent() const { return last_permanent_; }
  [[nodiscard]] bool is_current(const StateStore& state) const { return last_ == state.head; }

  [[nodiscard]] bool is_periodic_due(const StateStore& state) const;
  // Whether so few records follow the last permanent snapshot that nobody notices their replay.
  [[nodiscard]] bool is_quick_to_replay(const StateStore& state) const;
  // Whether enough records follow the last permanent snapshot to be worth another one.
  [[nodiscard]] bool is_worthwhile(const StateStore& state) const;
  [[nodiscard]] bool has_records_after_permanent(const StateStore& state) const {
    return state.head > last_permanent_;
  }
  // Whether the last snapshot is so long ago that another one takes a small share of the time.
  [[nodiscard]] bool is_cheap(const StateStore& state) const;

  // The caller must encode and store the result.
  [[nodiscard]] FrozenSnapshot take_permanent(const StateStore& state);
  [[nodiscard]] FrozenSnapshot take_temporary(const StateStore& state);

 private:
  [[nodiscard]] FrozenSnapshot take(const StateStore& state, bool is_temporary);

  std::uint64_t interval_;
  Sequence last_{};
  Sequence last_permanent_{};
  std::chrono::steady_clock::time_point taken_at_ = std::chrono::steady_clock::now();
};

}  // namespace recount::core
