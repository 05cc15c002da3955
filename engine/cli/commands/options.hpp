#pragma once

// Converts the options that several commands share into the values that the queries take. Each
// function throws UsageError if an option is invalid.

#include <optional>
#include <string>
#include <string_view>

#include "engine/capture/redaction/redact.hpp"
#include "engine/cli/commands/commands.hpp"
#include "engine/incident/audit/audit.hpp"
#include "engine/incident/query/moment.hpp"
#include "engine/incident/query/selection.hpp"
#include "journal/journal.hpp"

namespace recount::cli {

// The built-in machines and the host's machines, with their default profiles.
[[nodiscard]] Rules default_rules(const Request& request);
// The default rules with the profiles that --rules selects. With --recorded the result has no
// machines, so that every resource follows its recorded transitions.
[[nodiscard]] Rules rules_for(const Request& request);

[[nodiscard]] capture::Hiding hiding_for(const Request& request);

// The built-in kinds, the host's, those in the user's folder and those of --kinds. Of several
// descriptions of one kind, the last in that order counts.
[[nodiscard]] const incident::KindCatalog& kinds_for(const Request& request);

// The resources that KIND[/NAME] and --namespace select.
[[nodiscard]] incident::Selection selection_for(const Request& request);
[[nodiscard]] incident::AuditQuestion audit_question_for(const Request& request);

// Returns nothing if the flag was not given. `flag` is used only in the error message.
[[nodiscard]] std::optional<Duration> parse_duration_option(std::string_view flag,
                                                            const std::optional<std::string>& text);

// Finds the moment that a TIME option names, or the end of the journal if `text` is empty. Warns if
// the time is outside the journal.
[[nodiscard]] incident::Moment moment_for(const Request& request, const journal::Journal& journal,
                                          const std::optional<std::string>& text);
// Finds the moment that --since names, or returns nothing if the flag was not given. A moment after
// --until is an error. A moment after the end of the journal gives a warning and is replaced by the
// end, except with --follow, where the journal may still reach it.
[[nodiscard]] std::optional<incident::Moment> since_for(const Request& request,
                                                        const journal::Journal& journal,
                                                        const incident::Moment& until);

}  // namespace recount::cli
