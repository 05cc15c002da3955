#pragma once

// Reads all the sources of an import into the spool: files, folders, archives and journals.

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/capture/io/pipeline.hpp"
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

// Adds the observations that an earlier import stored in `journal`, and returns their number.
// `is_target` is true if this import will append to that journal.
std::uint64_t read_observations(const journal::Journal& journal, bool is_target, Spool& spool);

// Adds the observations in all the sources, including those inside folders and archives. Throws
// IoError. Throws UsageError or NotAJournal if a source holds no capture or exceeds a limit.
void read_sources(const SourceOptions& options, const AdapterRegistry& adapters, Spool& spool,
                  ImportStats& stats, Pipeline& pipeline);

}  // namespace recount::capture
