#pragma once

// Limits on the history that a journal keeps. Set them in Engine::Options::retention, or pass them
// to `prune`. See docs/durability.md.

#include <cstdint>
#include <optional>

#include <recount/time.hpp>

namespace recount {

// How much history to keep. With neither limit set, everything is kept. The oldest records are
// pruned once either limit is exceeded, unless a cursor still needs them. The limits are
// approximate, because records are pruned in large steps. Pruning never removes the current state
// or unexpired idempotency keys.
struct Retention {
  // The maximum age of a record. Age is measured back from the last record, not from the clock, so
  // an idle journal loses nothing. A leap of the system clock, or a gap between two runs, adds to
  // the age only once the clock has held for an hour. While the journal is ahead of the system
  // clock, nothing is pruned by age.
  std::optional<Duration> age;
  // The maximum size of the records, together with their index, attachments and snapshots.
  std::optional<std::uint64_t> bytes;
};

}  // namespace recount
