#pragma once

// Checks, record by record, that a build arrives at the state that a journal recorded, even though
// its machines may differ from those that wrote the records.

#include <map>
#include <optional>
#include <set>
#include <vector>

#include <recount/deploy_report.hpp>

#include "engine/core/replay/replay.hpp"
#include "engine/core/replay/state_matcher.hpp"

namespace recount::core {

// Every record must apply, and must leave the recorded states and, where the journal has checksums,
// the recorded data, generation and timers. The rest of a status is only a report of those, so a
// changed `report` may give another. Where the journal has no checksums, the status is the only
// evidence of the data, and each recorded field of it must match too.
//
// The functions throw Divergence or UnreadableRecord.
class TailVerifier {
 public:
  // The machines that need special treatment.
  struct Machines {
    std::set<const Definition*> trusted;  // their resources are not compared with anything
    // Those of the trusted machines whose events need not apply either.
    std::set<const Definition*> may_refuse;
    // The machines that have changed, and their ancestors.
    std::set<const Definition*> changed;
  };

  // The arguments must outlive the verifier.
  TailVerifier(Replay& replay, const std::optional<HostRules>& stored, const Machines& machines)
      : replay_(&replay), stored_(&stored), machines_(&machines) {}

  [[nodiscard]] StateMatcher& matcher_of(const Definition& machine);

  // Folds the records up to `until`, and then calls `check_statuses` with `recorded`, which must be
  // at that record.
  void replay_until(Sequence until, const StateStore& recorded);
  // Compares each resource with its recorded status, and then gives the resource that status. A
  // region that the recorded status lacks goes back to its initial state.
  void check_statuses(const StateStore& recorded);
  // The machines whose data a checksum has covered, and the trusted ones among them that differed.
  [[nodiscard]] const std::set<const Definition*>& checksummed() const { return checksummed_; }
  [[nodiscard]] const std::set<const Definition*>& differing() const { return differing_; }
  // The events that the machines in `may_refuse` have refused.
  [[nodiscard]] const std::vector<DeployReport::RefusedEvent>& refused() const { return refused_; }

 private:
  void check(const Replay::Step& step);
  void note_refusal(const Replay::Step& step);
  void check_state(const Resource& resource, std::string_view recorded, std::size_t region);
  void check_status(Resource& resource, const PackedStatus& recorded);
  [[nodiscard]] bool is_checked(const Resource* resource) const {
    return resource != nullptr && resource->machine != nullptr &&
           !machines_->trusted.contains(resource->machine);
  }
  [[noreturn]] void throw_mismatch(const ChecksumVerifier::Mismatch& mismatch) const;

  Replay* replay_;
  const std::optional<HostRules>* stored_;
  const Machines* machines_;
  std::map<const Definition*, StateMatcher> matchers_;
  std::set<const Definition*> checksummed_;
  std::set<const Definition*> differing_;
  std::vector<DeployReport::RefusedEvent> refused_;
};

// Compares the checksums at the replay's position. If that is inside a commit, it folds the records
// up to the next checksums, compares there, and takes those records back. Returns the mismatch, if
// there is one, without its suspects.
//
// Those checksums say nothing about a value that the commit goes on to overwrite. Throws
// UnreadableRecord if that happens to a resource of one of the `changed` machines.
[[nodiscard]] std::optional<ChecksumVerifier::Mismatch> compare_at_next_checksums(
    Replay& replay, ChecksumVerifier& checksums, const std::set<const Definition*>& changed = {});

}  // namespace recount::core
