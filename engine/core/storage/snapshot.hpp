#pragma once

// The canonical encoding of the state. Snapshots store this encoding, and the digest is a hash of
// its list of resources. See docs/journal-format.md.

#include <optional>
#include <string>
#include <string_view>

#include "engine/core/state/state_store.hpp"

namespace recount::core {

// Encodes the state. The state must have been computed under the same rules as its last record was
// written under, because the snapshot is labelled with the journal's ruleset.
[[nodiscard]] std::string save_snapshot(const StateStore& state_store);

// Loads a snapshot that is used as a cache. Returns nothing if the snapshot cannot be read, or if a
// machine in `rules` had a different revision, profiles or table when the snapshot was taken. A
// resource whose machine is not in `rules` is loaded with only its status.
[[nodiscard]] std::optional<StateStore> try_load_snapshot(std::string_view bytes,
                                                          const Rules& rules);

// Loads a snapshot, whatever rules it was taken under. Throws DamageError, or VersionError if a
// machine in `rules` cannot read its stored states or data.
[[nodiscard]] StateStore read_snapshot(std::string_view bytes, const Rules& rules);
// Decodes only the ruleset that the snapshot was taken under. Throws DamageError.
[[nodiscard]] Ruleset ruleset_in(std::string_view snapshot);

// Compares the digests, and also the parts that the digest leaves out: the ruleset, head, time,
// coverage gaps and idempotency keys.
[[nodiscard]] bool is_same_state(const StateStore& left, const StateStore& right);

// The 128-bit XXH3 of the encoded resources, in hexadecimal.
[[nodiscard]] std::string digest(const StateStore& state_store);

}  // namespace recount::core
