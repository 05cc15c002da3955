#pragma once

// The profiles of the release rules, and the types that a ClusterVersion's events and data are made
// of.

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <recount/kind.hpp>
#include <recount/kinds/payload.hpp>

namespace recount::release {

inline constexpr Profile current{.name = "current",
                                 .about = "today's gate, checks and wait limits",
                                 .choice = "the gate",
                                 .is_default = true};
inline constexpr Profile doc2019{
    .name = "doc2019",
    .about = "the gate as documented in 2019, which also waits for Progressing=False",
    .choice = "the gate"};
inline constexpr Profile staged{.name = "staged",
                                .about = "components run side by side",
                                .choice = "the graph",
                                .is_default = true};
inline constexpr Profile serial{
    .name = "serial", .about = "one manifest after another, as in 2018", .choice = "the graph"};
inline constexpr Profile namespace_gate{
    .name = "namespace-gate",
    .about = "until openshift-apiserver is up, a write needs a run-level label on its namespace"};

// A release to install or to upgrade to.
struct Target {
  std::string version;
  std::string image;
  bool force = false;  // overrides the checks before an upgrade, but not the gates

  RECOUNT_FIELDS(version, image, force)
  bool operator==(const Target&) const = default;
};

// An entry of the history: an install or an upgrade that was started.
struct Update {
  std::string version;
  std::string image;
  bool is_completed = false;  // true for the state Completed, and false for Partial
  std::optional<Time> started;
  std::optional<Time> ended;   // also set if the update was abandoned for the next one
  std::string accepted_risks;  // the failed checks that `force` overrode

  RECOUNT_FIELDS(version, image, is_completed, started, ended, accepted_risks)
  bool operator==(const Update&) const = default;
};
using History = std::vector<Update>;  // newest first

// The settings that make a pass skip manifests.
struct Settings {
  std::set<Name> unmanaged;  // objects that an override in the spec marks as unmanaged
  std::set<std::string> disabled_capabilities;

  RECOUNT_FIELDS(unmanaged, disabled_capabilities)
  bool operator==(const Settings&) const = default;
};

// The reason and the message with which a condition explains a failure.
struct Objection {
  std::string reason;
  std::string message;

  RECOUNT_FIELDS(reason, message)
  bool operator==(const Objection&) const = default;
};

// Why the API server refused a write. The name of each value is the condition reason that reports
// it.
enum class WriteError : std::uint8_t {
  other,
  forbidden,
  not_found,  // or AlreadyExists
  conflict,
  invalid,
  unknown_kind,
  server_down,  // Timeout or ServiceUnavailable
  server_error,
  unauthorized,
  overloaded,  // ServerTimeout or TooManyRequests
};
constexpr auto names(WriteError /*unused*/) {
  return std::array{"UpdatePayloadFailed",
                    "UpdatePayloadResourceForbidden",
                    "UpdatePayloadResourceNotFound",
                    "UpdatePayloadResourceConflict",
                    "UpdatePayloadResourceInvalid",
                    "UpdatePayloadResourceTypeMissing",
                    "UpdatePayloadClusterDown",
                    "UpdatePayloadClusterError",
                    "UpdatePayloadClusterUnauthorized",
                    "UpdatePayloadClusterOverloaded"};
}

// A counter that grows whenever a ClusterVersion starts to apply a payload, or its settings change.
// Each Write carries it, so that the result of a write from an earlier round is refused.
enum class Round : std::uint32_t {};

// Tells a host to apply the manifest `payload.manifests()[task.index - 1]`.
struct Write {
  Task task;
  Round round{};

  RECOUNT_FIELDS(task, round)
  bool operator==(const Write&) const = default;
};

// The result for one manifest in a pass. A manifest is blocked if the pass has not reached it, or
// if it has not been written yet.
enum class Fate : std::uint8_t { blocked, done, failed, skipped };
constexpr auto names(Fate /*unused*/) { return std::array{"Blocked", "Done", "Failed", "Skipped"}; }

// Why a manifest failed in a pass.
struct Fault {
  Task task;
  std::string reason;
  std::string message;
  std::string detail;  // the facts behind the reason, such as "Available=False"
  std::optional<Time> since;
  bool blocks = true;  // false for a degraded operator in an install, which does not stop the pass

  [[nodiscard]] bool is_of_gate() const { return reason.starts_with("ClusterOperator"); }

  RECOUNT_FIELDS(task, reason, message, detail, since, blocks)
  bool operator==(const Fault&) const = default;
};

// The result of one run through the payload. Every pass starts from the first manifest.
struct PayloadPass {
  Mode mode{};
  std::vector<Fate> fates;  // one entry per manifest
  std::vector<Fault> faults;
  std::vector<Fault> ahead;   // the faults of the gates that the pass did not reach
  std::vector<Write> writes;  // at most one per lane, so a host may apply them in parallel
  bool is_blind = false;      // the capture lacks operators that the pass depends on

  [[nodiscard]] std::int64_t count(Fate fate) const;

  RECOUNT_FIELDS(mode, fates, faults, ahead, writes, is_blind)
  bool operator==(const PayloadPass&) const = default;
};

}  // namespace recount::release
