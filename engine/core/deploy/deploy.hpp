#pragma once

// Opens a host's journal under a build's rules: recovers the state, and carries it into those rules
// if they are new. An engine stores the result, and `preview` only reports it.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <recount/deploy_report.hpp>

#include "engine/core/replay/recovery.hpp"

namespace recount::core {

// The ruleset record of a deploy. It must be stored atomically with a snapshot of the state after
// it, because that state cannot be computed again.
struct DeployRecord {
  Stamp stamp;
  std::string payload;
  std::string annotations;
  std::vector<std::string> timer_failures;  // see Fold::timer_failures
  std::vector<Transition> differences;      // from the recorded statuses
};

struct Deployed {
  Recovered recovered;
  std::optional<DeployRecord> record;  // the replay has already accepted it
  // The next recovery could not repeat this one exactly, so a snapshot should be stored now.
  bool needs_snapshot = false;
  DeployReport report;
};

// Leaves the replay at the journal's head, or after the new record, under `rules`. It writes
// nothing. `clock` is given the time of the last record, and returns the time of the deploy. Throws
// VersionError if the journal must not be opened under these rules, MachineError and DamageError.
[[nodiscard]] Deployed deploy(Replay& replay, const Rules& rules,
                              const std::function<Time(Time)>& clock);

// Throws VersionError if the replay's rules lack the machine of an existing resource.
void check_has_every_machine(const Replay& replay);

// Returns the transitions from each resource's recorded status at the journal's head to its status
// in the replay.
[[nodiscard]] std::vector<Transition> differences_from_recorded(Replay& replay);

}  // namespace recount::core
