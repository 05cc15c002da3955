#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/capture/order/spool.hpp"
#include "journal/journal.hpp"

namespace recount::capture {

// The options of an import that affect how its sources are read. See `ImportOptions`.
struct SourceOptions {
  std::vector<std::string> paths;
  std::optional<Time> captured_at;
  std::optional<std::chrono::year> year;
  std::function<void(std::uint64_t bytes_done, std::uint64_t bytes_total)> progress;
};

// Adds what an earlier import kept, and returns how many observations that was.
std::uint64_t read_observations(const journal::Journal& journal, bool is_target, Spool& spool);

// Adds all that the sources hold, in folders and archives too. Throws IoError, and UsageError or
// NotAJournal for a source that holds no capture or is past a limit.
void read_sources(const SourceOptions& options, const AdapterRegistry& adapters, Spool& spool,
                  ImportStats& stats);

}  // namespace recount::capture
