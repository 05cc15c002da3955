#pragma once

// What every command does first: choose its rules, and open what it was given.

#include <memory>
#include <optional>
#include <string>

#include "engine/capture/kube/import_stats.hpp"
#include "engine/cli/commands/commands.hpp"
#include "engine/incident/audit/audit.hpp"
#include "engine/incident/query/moment.hpp"
#include "engine/incident/query/selection.hpp"
#include "journal/journal.hpp"

namespace recount::cli {

[[nodiscard]] Rules rules_for(const Request& request);
[[nodiscard]] incident::Selection selection_for(const Request& request);
[[nodiscard]] incident::AuditQuestion audit_question_for(const Request& request);
// Throws UsageError, which names the flag.
[[nodiscard]] std::optional<Duration> duration_of(std::string_view flag,
                                                  const std::optional<std::string>& text);

// Imports the sources with a progress bar, and prints the first of the warnings.
capture::ImportStats import_sources(const Request& request, const Rules& rules,
                                    journal::Journal& journal);

// With nothing to add to it.
[[nodiscard]] bool is_one_journal(const Request& request);
// That journal, or else a temporary one with the sources imported into it.
[[nodiscard]] std::unique_ptr<journal::Journal> open_source(const Request& request);

// The end, if there is no text. Warns of a time that lies outside the source.
[[nodiscard]] incident::Moment moment_for(const Request& request, const journal::Journal& journal,
                                          const std::optional<std::string>& text);
// Nothing without --since. Warns likewise, and throws UsageError if it is later than --until.
[[nodiscard]] std::optional<incident::Moment> since_for(const Request& request,
                                                        const journal::Journal& journal,
                                                        const incident::Moment& until);

}  // namespace recount::cli
