#pragma once

// The ClusterVersion kind: its events and its data. docs/kinds/release.md describes its rules.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <recount/kinds/cluster_operator.hpp>
#include <recount/kinds/detail/cluster_version_data.hpp>
#include <recount/kinds/release.hpp>

namespace recount::release {

// Installs or upgrades a cluster by applying the payload of a release. The machine's state is its
// Mode. After each change, it computes a whole pass through the payload and stores the result in
// `Data::pass`.
struct ClusterVersion {
  static constexpr std::string_view kind = "config.openshift.io/ClusterVersion";

  // Requests a release. The request stays pending until its payload is loaded and the checks before
  // an upgrade pass. The first request starts the install.
  struct UpdateRequested {
    static constexpr Tag tag{"UpdateRequested"};
    static constexpr bool changes_spec = true;
    Target target;
    RECOUNT_FIELDS(target)
  };
  // Replaces the settings. If they differ from the old ones, the payload is applied again.
  struct SettingsChanged {
    static constexpr Tag tag{"SettingsChanged"};
    static constexpr bool changes_spec = true;
    Settings settings;
    RECOUNT_FIELDS(settings)
  };
  // Supplies the payload of a release. It may come before or after the request for that release.
  struct PayloadLoaded {
    static constexpr Tag tag{"PayloadLoaded"};
    std::string version;  // if empty, the payload is used for any version that has none of its own
    Payload payload;
    // Whether the payload's signature was verified. Only a forced request accepts an unverified
    // payload.
    bool is_verified = true;
    // If true, each manifest waits for a ManifestApplied. If false, each write is assumed to
    // succeed unless a ManifestFailed arrives.
    bool needs_writes = true;
    RECOUNT_FIELDS(version, payload, is_verified, needs_writes)
    bool operator==(const PayloadLoaded&) const = default;
  };
  // The requested payload could not be loaded. The objection's reason is the step that failed:
  // RetrievePayload, LoadPayload or VerifyPayloadVersion.
  struct PayloadRejected {
    static constexpr Tag tag{"PayloadRejected"};
    Objection objection;
    RECOUNT_FIELDS(objection)
  };
  // Blocks updates to another minor version, for example until an administrator acknowledges a
  // change or a deletion finishes. Send it without an objection to lift the block.
  struct UpgradeHeld {
    static constexpr Tag tag{"UpgradeHeld"};
    std::optional<Objection> objection;
    RECOUNT_FIELDS(objection)
  };

  // Starts a new pass. When a host sends it, every manifest becomes due to be written again. The
  // fields are used only when the event comes from a captured log.
  struct PassStarted {
    static constexpr Tag tag{"PassStarted"};
    std::string version;
    Mode mode{};
    RECOUNT_FIELDS(version, mode)
  };
  // A manifest was written or skipped. From a host, the event is refused unless the pass has
  // reached that write.
  struct ManifestApplied {
    static constexpr Tag tag{"ManifestApplied"};
    Write write;
    bool was_skipped = false;
    RECOUNT_FIELDS(write, was_skipped)
  };
  // A write failed, and stays due. From a host, the event is refused unless the pass has reached
  // that write.
  struct ManifestFailed {
    static constexpr Tag tag{"ManifestFailed"};
    Write write;
    WriteError error{};
    std::string detail;  // the API server's error message
    RECOUNT_FIELDS(write, error, detail)
  };
  // Reports the conditions of a Deployment or a Job in the payload.
  struct WorkloadObserved {
    static constexpr Tag tag{"WorkloadObserved"};
    Name workload;
    std::vector<Condition> conditions;
    RECOUNT_FIELDS(workload, conditions)
  };
  // Reports a namespace's openshift.io/run-level label, which the `namespace_gate` profile uses.
  struct NamespaceObserved {
    static constexpr Tag tag{"NamespaceObserved"};
    std::string name;
    std::string run_level_label;
    RECOUNT_FIELDS(name, run_level_label)
  };
  // The controller itself failed. The error is reported until a pass starts or the controller
  // restarts.
  struct ControllerFailed {
    static constexpr Tag tag{"ControllerFailed"};
    std::string error;
    RECOUNT_FIELDS(error)
  };
  // The controller restarted. The wait clocks start again, and the mode is derived from the
  // history.
  struct ControllerRestarted {
    static constexpr Tag tag{"ControllerRestarted"};
  };

  // Only an import sends the events in `detail`.
  using Events =
      recount::Events<UpdateRequested, SettingsChanged, PayloadLoaded, PayloadRejected, UpgradeHeld,
                      PassStarted, ManifestApplied, ManifestFailed, WorkloadObserved,
                      NamespaceObserved, ControllerFailed, ControllerRestarted,
                      detail::VersionObserved, detail::PassEnded, detail::LevelsGiven,
                      detail::FailureLogged, Child<ClusterOperator>>;

  struct Data {
    static constexpr Tag tag{"ClusterVersion", 2};
    using Previous = detail::DataV1;
    static Data upgrade(const detail::DataV1& old);

    Target target;     // the release that is being applied
    Payload payload;   // the payload of that release
    PayloadPass pass;  // the result of the latest pass
    History history;

    // The remaining fields are not public. Their names are stored in journals.
    std::optional<Target> requested;  // the latest request, whether or not it was accepted
    Settings settings;
    std::map<std::string, PayloadLoaded> loaded;  // by version
    std::optional<Objection> load_failure;        // from PayloadRejected or the reported status
    std::optional<Objection> hold;                // from UpgradeHeld or the reported status
    std::string controller_error;
    std::map<std::string, ClusterOperator::Summary> operators;
    std::map<Name, Objection> broken_workloads;
    std::map<std::string, std::string> run_level_labels;  // by namespace
    // What the real controller claims. It is set if and only if the data comes from a capture.
    std::optional<detail::ReportedState> hearsay;

    Round round{};
    bool is_inferred = false;  // the payload was inferred from the operators
    bool needs_writes = false;
    std::vector<detail::WriteState> writing;  // one entry per manifest
    std::vector<detail::RefusedWrite> refusals;
    std::map<std::string, detail::WaitClock> clocks;  // by operator name
    std::optional<Time> last_progress;                // when the number of done manifests last grew
    std::optional<Time> next_limit;                   // when the next grace period runs out
    std::optional<Time> mode_since;  // when the mode changed, until the conditions record that time
    std::vector<Condition> conditions;
    std::vector<detail::Hold> holds;

    // An event's action sets these fields, and the `Then` rows that follow it clear them.
    std::optional<Mode> next_mode;
    bool needs_pass = false;
    bool needs_conditions = false;

    RECOUNT_FIELDS(target, payload, pass, history, requested, settings, loaded, load_failure, hold,
                   controller_error, operators, broken_workloads, run_level_labels, hearsay, round,
                   is_inferred, needs_writes, writing, refusals, clocks, last_progress, next_limit,
                   mode_since, conditions, holds, next_mode, needs_pass, needs_conditions)
    bool operator==(const Data&) const = default;
  };

  static const Definition definition;
};

}  // namespace recount::release
