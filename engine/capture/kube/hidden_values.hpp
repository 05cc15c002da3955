#pragma once

// The hidden values of an observation: finding them by path, and hiding those that a journal holds
// in clear.

#include <map>
#include <string>
#include <string_view>

#include "engine/capture/kube/observation.hpp"
#include "engine/capture/redaction/redact.hpp"
#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

// The values that are hidden in `object`, by path. `object` is the observation's JSON, parsed.
[[nodiscard]] std::map<std::string, OpaqueValue> hidden_values_of(const Observation& observation,
                                                                  Json object);

// Whether a field is known to hide different values in the two observations.
[[nodiscard]] bool differ_in_hidden_values(const Observation& left, const Observation& right);

// Whether an observation from a journal may show a value that `hiding` hides.
[[nodiscard]] bool shows_more_than(const Observation& observation, Hiding hiding);

// Hides what an observation from a journal shows beyond `hiding`, as an import of the original
// capture would have. An observation of format 1 also loses the hash of its pod template.
void hide_stored_values(Observation& observation, Hiding hiding);

// The observation as an import stores it by default.
[[nodiscard]] Observation with_values_hidden(Observation observation);

// Makes the values of an observation from another journal provisional, so that they get new numbers
// and are not taken for the values of any other source.
void make_provisional(Observation& observation, std::string_view journal_name);

}  // namespace recount::capture
