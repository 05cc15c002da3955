#pragma once

// What a user would build to do recount's whole job for one machine: step the table, compute the
// status, and store each event with its transitions, durably.

#include <filesystem>
#include <memory>
#include <span>

#include "bench/baselines/tracked_links.hpp"

namespace recount::bench {

// An object either writes to a new folder, or replays. It keeps its state in the `links` that it
// was opened with, which must outlive it.
class SameJobStore {
 public:
  using Opener = std::unique_ptr<SameJobStore> (*)(const std::filesystem::path& folder,
                                                   TrackedLinks& links);

  virtual ~SameJobStore() = default;

  // Returns once the event is durable. Any number of threads may call it at once.
  virtual void send(const AddressedEvent& next) = 0;
  // Fills the store as quickly as it can, and leaves it in its best shape for reading.
  virtual void load(std::span<const AddressedEvent> events) = 0;
  // Recomputes the transitions of every record, and throws Error if any differ from those stored.
  virtual void replay() = 0;
};

[[nodiscard]] std::unique_ptr<SameJobStore> open_same_job_sqlite(
    const std::filesystem::path& folder, TrackedLinks& links);
[[nodiscard]] std::unique_ptr<SameJobStore> open_same_job_rocksdb(
    const std::filesystem::path& folder, TrackedLinks& links);

}  // namespace recount::bench
