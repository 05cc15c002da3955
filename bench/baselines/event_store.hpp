#pragma once

// Stores that do less than recount, to show the cost of what it adds: a row or a key for each
// event, in recount's codec, with an index by resource. Neither syncs, and neither stores or checks
// transitions.

#include <filesystem>
#include <memory>
#include <span>

#include "bench/baselines/bare.hpp"

namespace recount::bench {

class EventStore {
 public:
  using Opener = std::unique_ptr<EventStore> (*)(const std::filesystem::path& folder);

  virtual ~EventStore() = default;

  // Appends the events in one transaction.
  virtual void append(std::span<const AddressedEvent> events) = 0;
  // Fills an empty store as quickly as it can, and leaves it in its best shape for reading.
  virtual void load(std::span<const AddressedEvent> events) = 0;
  virtual void replay(BareLinks& links) = 0;
};

[[nodiscard]] std::unique_ptr<EventStore> open_sqlite(const std::filesystem::path& folder);
[[nodiscard]] std::unique_ptr<EventStore> open_key_per_event(const std::filesystem::path& folder);

}  // namespace recount::bench
