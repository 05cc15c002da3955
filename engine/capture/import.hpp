#pragma once

// Imports capture files into a journal. An import reads all its sources into a Spool, orders the
// observations with TimeOrder, and writes them with an ObservationWriter. Reading and writing run
// on up to `rules.threads()` threads, and the result is the same for any number.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <recount/error.hpp>

#include "engine/capture/adapter/kind_adapter.hpp"
#include "engine/capture/kube/import_stats.hpp"
#include "engine/capture/redaction/redact.hpp"
#include "journal/journal.hpp"

namespace recount::capture {

// Thrown when the captures hold a fact that the journal lacks and that is older than the journal's
// last record. A journal is append-only, so the fact cannot be inserted.
class OlderThanJournal : public UsageError {
 public:
  using UsageError::UsageError;
};

struct ImportOptions {
  // Files, folders, journals from earlier imports, or "-" for standard input.
  std::vector<std::string> sources;
  std::optional<Time> captured_at;        // when the last dump was taken
  std::optional<std::chrono::year> year;  // the year in which the logs start
  std::optional<std::string> cluster;     // the cluster to read, if the sources hold several
  // A timestamp that is well after this time does not date a capture.
  Time now = std::chrono::system_clock::now();
  // Extra inputs from the command line, such as a release payload. Each needs only its `name`,
  // `json` and `file`.
  std::vector<Observation> user_inputs;
  Hiding hiding = Hiding::unless_harmless;
  // `total` is 0 if the total is unknown. Any of the import's threads may call it, one at a time.
  std::function<void(std::string_view phase, std::uint64_t done, std::uint64_t total)> progress =
      [](auto... /*unused*/) {};
  // The number of observations that are sorted in memory. Larger imports sort on disk.
  std::size_t sorted_in_memory = 200'000;
};

// Appends the observations that the journal does not have yet, and syncs the journal. The import
// is atomic: after an error or a crash, the journal holds all of it or none of it. The warnings in
// the result start with what earlier imports into the journal, or into a source journal, have lost.
ImportStats import(const ImportOptions& options, const AdapterRegistry& adapters,
                   const Rules& rules, journal::Journal& journal);

}  // namespace recount::capture
