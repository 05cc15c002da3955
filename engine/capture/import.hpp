#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <recount/error.hpp>

#include "engine/capture/adapter/kind_adapter.hpp"
#include "engine/capture/kube/import_stats.hpp"
#include "journal/journal.hpp"

namespace recount::capture {

// The captures hold a fact that the journal lacks, and that is older than its head.
class OlderThanJournal : public UsageError {
 public:
  using UsageError::UsageError;
};

struct ImportOptions {
  // Files, folders, journals that were imported before, or "-" for standard input.
  std::vector<std::string> sources;
  std::optional<Time> captured_at;        // of the dumps
  std::optional<std::chrono::year> year;  // in which the logs start
  // What the user says besides, such as a payload: each with its `name`, `json` and `file`.
  std::vector<Observation> user_inputs;
  // `total` is 0 if it is unknown.
  std::function<void(std::string_view phase, std::uint64_t done, std::uint64_t total)> progress =
      [](auto... /*unused*/) {};
  std::size_t sorted_in_memory = 200'000;  // observations
};

// Adds what the sources show, and the journal lacks, to the journal, and syncs it. Nothing is
// written until all has been read: IoError, UsageError and VersionError up to then touch nothing.
ImportStats import(const ImportOptions& options, const AdapterRegistry& adapters,
                   const Rules& rules, journal::Journal& journal);

}  // namespace recount::capture
