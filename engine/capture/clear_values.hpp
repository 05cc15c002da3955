#pragma once

// Tells whether a journal holds values that an import hides by default, and hides them from the
// journal's readers.

#include <optional>
#include <string>

#include "engine/capture/kube/opaque_value.hpp"
#include "engine/capture/redaction/redact.hpp"
#include "journal/journal.hpp"

namespace recount::capture {

// Reads only the first and the last observations, because each observation repeats what was true
// of the journal before it. Returns nothing for an empty journal, and for a host's.
[[nodiscard]] std::optional<ClearValues> clear_values_in(const journal::Journal& journal);

// The warning for adding to a journal that holds values in clear, if the user may not know of them.
[[nodiscard]] std::optional<std::string> clear_values_warning(const journal::Journal& journal,
                                                              Hiding hiding);

// From now on, the journal's observations are read with their values hidden. An observation that
// was stored with --keep-values is read as it is, unless `hides_kept_values`.
void hide_values_on_reading(journal::Journal& journal, Hiding hiding, bool hides_kept_values);

}  // namespace recount::capture
