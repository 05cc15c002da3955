#pragma once

// Chooses the observations that must outlive a prune, so that no answer about the present changes.

#include <vector>

#include <recount/rules.hpp>

#include "engine/incident/why/diagnosis.hpp"
#include "journal/journal.hpp"

namespace recount::incident {

// The selector keeps, of the observations up to the new base:
// - for each object that exists at the base, its last whole version, the last partial observations
//   after that version, the last refusal of a child, the user's inputs, and its newest Events;
// - what `why` cites at the end of the journal, and the version before each edit that it names;
// - the newest markers of a recorder and of a dump, and the lists that a later import needs;
// - a `Form::pruned` marker for each kind and namespace that the other observations showed.
[[nodiscard]] journal::AttachmentSelector kept_observations(Rules rules,
                                                            std::vector<Diagnoser> diagnosers,
                                                            KindCatalog kinds);

}  // namespace recount::incident
