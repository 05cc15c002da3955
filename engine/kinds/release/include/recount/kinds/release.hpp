#pragma once

// The parts of a ClusterVersion's events and data.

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

struct Target {
  std::string version;
  std::string image;
  bool force = false;  // goes ahead despite the checks before an upgrade. It opens no gate.

  RECOUNT_FIELDS(version, image, force)
  bool operator==(const Target&) const = default;
};

// An entry of the history: an install or an upgrade that was begun.
struct Update {
  std::string version;
  std::string image;
  bool is_completed = false;  // or else Partial
  std::optional<Time> started;
  std::optional<Time> ended;  // also of one that was given up for the next
  std::string accepted_risks;

  RECOUNT_FIELDS(version, image, is_completed, started, ended, accepted_risks)
  bool operator==(const Update&) const = default;
};
using History = std::vector<Update>;  // newest first

struct Settings {
  std::set<Name> unmanaged;  // objects that an override leaves alone
  std::set<std::string> disabled_capabilities;

  RECOUNT_FIELDS(unmanaged, disabled_capabilities)
  bool operator==(const Settings&) const = default;
};

struct Objection {
  std::string reason;
  std::string message;

  RECOUNT_FIELDS(reason, message)
  bool operator==(const Objection&) const = default;
};

// Why a write was refused. Each name is the reason that it is reported with.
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

// Counts what a ClusterVersion has set out to apply, so that news of an earlier payload is refused.
enum class Round : std::uint32_t {};

// A manifest that a host should apply. That is `payload.manifests()[task.index - 1]`.
struct Write {
  Task task;
  Round round{};

  RECOUNT_FIELDS(task, round)
  bool operator==(const Write&) const = default;
};

// What became of a manifest in a pass. A blocked one has not been reached, or not yet written.
enum class Fate : std::uint8_t { blocked, done, failed, skipped };
constexpr auto names(Fate /*unused*/) { return std::array{"Blocked", "Done", "Failed", "Skipped"}; }

// What is wrong with a manifest.
struct Fault {
  Task task;
  std::string reason;
  std::string message;
  std::string detail;  // the facts behind it, in words
  std::optional<Time> since;
  bool blocks = true;  // an install goes on past a degraded operator

  [[nodiscard]] bool is_of_gate() const { return reason.starts_with("ClusterOperator"); }

  RECOUNT_FIELDS(task, reason, message, detail, since, blocks)
  bool operator==(const Fault&) const = default;
};

// One run through the payload, from its first manifest.
struct PayloadPass {
  Mode mode{};
  std::vector<Fate> fates;  // of each manifest
  std::vector<Fault> faults;
  std::vector<Fault> ahead;   // of the gates that it did not reach
  std::vector<Write> writes;  // at most one a lane, so they can all be made at once
  bool is_blind = false;      // the capture lacks operators that it would have to see

  [[nodiscard]] std::int64_t count(Fate fate) const;

  RECOUNT_FIELDS(mode, fates, faults, ahead, writes, is_blind)
  bool operator==(const PayloadPass&) const = default;
};

}  // namespace recount::release
