#pragma once

// Opens the sources that the user gave with -f. Every question is answered from a journal, so
// captures are imported into a temporary journal first.

#include <memory>
#include <optional>
#include <string>

#include "engine/capture/kube/import_stats.hpp"
#include "engine/cli/commands/commands.hpp"
#include "engine/core/replica/shared_reader.hpp"
#include "journal/journal.hpp"

namespace recount::cli {

// Imports the sources, --payload and --level into `journal`. Shows a progress bar, and prints the
// first 20 warnings.
capture::ImportStats import_sources(const Request& request, const Rules& rules,
                                    journal::Journal& journal);

// Warns of what the journal's imports could not read, unless the request already has.
void warn_of_losses(const Request& request, const journal::Journal& journal);

// Warns if the folder is the cache of a shared journal.
void warn_if_cache(const Request& request, const std::string& folder);

// Whether the only source is a journal, with no --payload or --level to add to it. Such a source
// can be read without an import.
[[nodiscard]] bool is_single_journal(const Request& request);

// Opens the source for reading if it is a single journal, or a single archive that holds a journal.
// Otherwise imports the sources into a temporary journal, which is deleted with the result. The
// objects that release 1.0 stored are read with their values hidden. With no source, reads the live
// cluster.
[[nodiscard]] std::unique_ptr<journal::Journal> open_source(const Request& request);

// Opens the source like `open_source`, and again when it has grown.
class GrowingSource {
 public:
  explicit GrowingSource(const Request& request) : request_(&request) {}

  [[nodiscard]] std::unique_ptr<journal::Journal> open();
  // The source must be a single journal. `head` is that of the journal that was opened last.
  [[nodiscard]] bool may_have_records_after(Sequence head);

 private:
  const Request* request_;
  std::optional<core::SharedReader> reader_;
  bool is_unavailable_ = false;
};

// Whether release 1.0 has written to the journal. That release hid less than an import does today.
[[nodiscard]] bool has_values_of_format_1(const journal::Journal& journal);
// Whether an answer from the journal must go through `hide_messages`.
[[nodiscard]] bool must_hide_messages(const Request& request, const journal::Journal& journal);

}  // namespace recount::cli
