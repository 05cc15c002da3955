#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <recount/kinds/cluster_operator.hpp>
#include <recount/kinds/detail/cluster_version_data.hpp>
#include <recount/kinds/release.hpp>

namespace recount::release {

// Takes a cluster to a release, one payload at a time. Its state is its mode, and after each change
// it works out a whole pass.
struct ClusterVersion {
  static constexpr std::string_view kind = "config.openshift.io/ClusterVersion";

  // It stands until its payload is loaded and the checks pass. The first is the install.
  struct UpdateRequested {
    static constexpr Tag tag{"UpdateRequested"};
    static constexpr bool changes_spec = true;
    Target target;
    RECOUNT_FIELDS(target)
  };
  struct SettingsChanged {
    static constexpr Tag tag{"SettingsChanged"};
    static constexpr bool changes_spec = true;
    Settings settings;
    RECOUNT_FIELDS(settings)
  };
  // Before or after the request for it.
  struct PayloadLoaded {
    static constexpr Tag tag{"PayloadLoaded"};
    std::string version;  // empty for whichever is asked for
    Payload payload;
    bool is_verified = true;  // by its signature. Otherwise only force accepts it.
    bool needs_writes =
        true;  // otherwise every write is taken to succeed unless it is said to fail
    RECOUNT_FIELDS(version, payload, is_verified, needs_writes)
    bool operator==(const PayloadLoaded&) const = default;
  };
  // The reason is the step that failed: RetrievePayload, LoadPayload or VerifyPayloadVersion.
  struct PayloadRejected {
    static constexpr Tag tag{"PayloadRejected"};
    Objection objection;
    RECOUNT_FIELDS(objection)
  };
  // An acknowledgement or a deletion must come before the next minor version, or no longer must.
  struct UpgradeHeld {
    static constexpr Tag tag{"UpgradeHeld"};
    std::optional<Objection> objection;
    RECOUNT_FIELDS(objection)
  };

  // From a host: every manifest is due to be written again. A log also gives the fields.
  struct PassStarted {
    static constexpr Tag tag{"PassStarted"};
    std::string version;
    Mode mode{};
    RECOUNT_FIELDS(version, mode)
  };
  // A host's is refused unless the pass has reached that write.
  struct ManifestApplied {
    static constexpr Tag tag{"ManifestApplied"};
    Write write;
    bool was_skipped = false;
    RECOUNT_FIELDS(write, was_skipped)
  };
  // Likewise. The write stays due.
  struct ManifestFailed {
    static constexpr Tag tag{"ManifestFailed"};
    Write write;
    WriteError error{};
    std::string detail;  // in the server's own words
    RECOUNT_FIELDS(write, error, detail)
  };
  // A Deployment or a Job of the payload.
  struct WorkloadObserved {
    static constexpr Tag tag{"WorkloadObserved"};
    Name workload;
    std::vector<Condition> conditions;
    RECOUNT_FIELDS(workload, conditions)
  };
  struct NamespaceObserved {
    static constexpr Tag tag{"NamespaceObserved"};
    std::string name;
    std::string run_level_label;
    RECOUNT_FIELDS(name, run_level_label)
  };
  // An error of the controller's own. It lasts until a pass starts, or a restart.
  struct ControllerFailed {
    static constexpr Tag tag{"ControllerFailed"};
    std::string error;
    RECOUNT_FIELDS(error)
  };
  // The wait clocks start again, and the history decides the mode.
  struct ControllerRestarted {
    static constexpr Tag tag{"ControllerRestarted"};
  };

  // Only an import sends these three events. They are not public.
  using Observed = detail::VersionObserved;
  using PassEnded = detail::PassEnded;
  using LevelsGiven = detail::LevelsGiven;

  using Events =
      recount::Events<UpdateRequested, SettingsChanged, PayloadLoaded, PayloadRejected, UpgradeHeld,
                      PassStarted, ManifestApplied, ManifestFailed, WorkloadObserved,
                      NamespaceObserved, ControllerFailed, ControllerRestarted, Observed, PassEnded,
                      LevelsGiven, Child<ClusterOperator>>;

  struct Data {
    Target target;
    Payload payload;
    PayloadPass pass;
    History history;

    // The rest is not public.
    std::optional<Target> requested;
    Settings settings;
    std::map<std::string, PayloadLoaded> loaded;
    std::optional<Objection> load_failure;
    std::optional<Objection> hold;
    std::string controller_error;
    std::map<std::string, ClusterOperator::Summary> operators;
    std::map<Name, Objection> broken_workloads;
    std::map<std::string, std::string> run_level_labels;
    std::optional<detail::ReportedState> hearsay;

    Round round{};
    bool is_inferred = false;
    bool needs_writes = false;
    std::vector<detail::WriteState> writing;  // of each manifest
    std::vector<detail::RefusedWrite> refusals;
    std::map<std::string, detail::WaitClock> clocks;
    std::optional<Time> last_progress;
    std::optional<Time> next_limit;
    std::optional<Time> mode_since;
    std::vector<Condition> conditions;

    // These last only until the event has been worked through.
    std::optional<Mode> next_mode;
    bool needs_pass = false;
    bool needs_conditions = false;

    RECOUNT_FIELDS(target, payload, pass, history, requested, settings, loaded, load_failure, hold,
                   controller_error, operators, broken_workloads, run_level_labels, hearsay, round,
                   is_inferred, needs_writes, writing, refusals, clocks, last_progress, next_limit,
                   mode_since, conditions, next_mode, needs_pass, needs_conditions)
    bool operator==(const Data&) const = default;
  };

  static const Definition definition;
};

}  // namespace recount::release
