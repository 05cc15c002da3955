#pragma once

// The canonical encoding of the state, which both snapshots and the digest are made of.

#include <optional>
#include <string>
#include <string_view>

#include "engine/core/state/state_store.hpp"

namespace recount::core {

// The world must be under the rules that its last record was written under.
[[nodiscard]] std::string save_snapshot(const StateStore& state_store);

// Nothing if one of these rules' machines was another when it was taken, or if it cannot be read.
// A resource whose machine the rules lack gets its status alone.
[[nodiscard]] std::optional<StateStore> try_load_snapshot(std::string_view bytes,
                                                          const Rules& rules);

// Whatever rules it was taken under. Throws DamageError, and VersionError if one of these machines
// cannot take its states or its data.
[[nodiscard]] StateStore read_snapshot(std::string_view bytes, const Rules& rules);
[[nodiscard]] Ruleset ruleset_in(std::string_view snapshot);

[[nodiscard]] bool is_same_state(const StateStore& left, const StateStore& right);

// XXH3, 128 bits, in hexadecimal.
[[nodiscard]] std::string digest(const StateStore& state_store);

}  // namespace recount::core
