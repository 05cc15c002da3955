#pragma once

// Recovers the state that a host really had at a record: it loads the newest snapshot, whichever
// rules wrote it, and replays and verifies the records after that snapshot.

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include <recount/deploy_report.hpp>

#include "engine/core/replay/replay.hpp"

namespace recount::core {

struct RecoveryOptions {
  Sequence until = Sequence::last;
  Sequence latest_snapshot = Sequence::last;  // no later snapshot is used
  // The state is going to be carried into the build's rules, and not only read.
  bool is_for_deploy = false;
};

// What `recover` found, besides the state.
struct Recovered {
  Sequence snapshot{};                     // the snapshot that it started from, or `none`
  std::optional<Sequence> last_permanent;  // of that snapshot; see SnapshotHeader
  // Whether the records after the snapshot gave exactly their recorded transitions.
  bool is_exact = false;
  // The records that were replayed, if they have no checksums. They are then of format 1, or an
  // erasure has taken their checksums.
  std::uint64_t records_without_checksums = 0;
  DataLayouts data_layouts;  // as far as they are known; empty if `is_exact`

  // The machines that could not read their stored state, and were rebuilt and checked instead.
  std::set<const Definition*> checked;
  // The machines that the host has asked to rebuild. Their state is not yet right.
  std::set<const Definition*> to_rebuild;
  // What remains to be done to carry the state into the build's machines. `changed` has those that
  // differ from the journal's in more than their profiles.
  CarryPlan plan;
  // For a deploy, the resources in which an `upgrade` has changed an existing field, or whose
  // latest records may have given other data under a trusted machine.
  std::set<Incarnation> changed_data;
  // The latest events that a revised built-in kind no longer applies.
  std::vector<DeployReport::RefusedEvent> refused_events;
  // Parents whose totals may be wrong, because format 1 does not store what their children's
  // summaries were.
  std::set<const Definition*> unchecked_totals;
};

// Restarts the replay, and takes it to the record `until`, or to the head. Afterwards it has the
// machines of `rules` with the profiles that the journal had chosen at that record, and every
// resource has its recorded status.
//
// Throws VersionError if the machines cannot arrive at the recorded state, MachineError if an
// `upgrade` or a `summary` throws, and DamageError or PrunedError.
Recovered recover(Replay& replay, const Rules& rules, const RecoveryOptions& options = {});

// Throws the VersionError for a machine that an erasure keeps from being replayed.
[[noreturn]] void throw_forgotten_children(const journal::Journal& journal,
                                           std::string_view machine, Sequence record);
// Throws the DamageError for a carried state that is missing from the journal.
[[noreturn]] void throw_lost_state(const journal::Journal& journal, Sequence ruleset_record);

}  // namespace recount::core
