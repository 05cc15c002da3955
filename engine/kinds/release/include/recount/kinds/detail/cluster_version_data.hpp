#pragma once

// The parts of a ClusterVersion's events and data that are not public. The field names, the tags
// and the enum labels are stored in journals, so they must not change.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <recount/kinds/release.hpp>

namespace recount::release::detail {

// Event: a capture shows the ClusterVersion object, with its spec and its reported status.
struct VersionObserved {
  static constexpr Tag tag{"Observed"};
  std::optional<Generation> generation;
  std::optional<Target> requested;  // spec.desiredUpdate
  Settings settings;
  Target desired;  // status.desired
  History history;
  std::vector<Condition> conditions;
  // Every ClusterOperator that the capture shows at any time, and whether the capture shows that
  // operator's creation.
  std::map<std::string, bool> operators;
  RECOUNT_FIELDS(generation, requested, settings, desired, history, conditions, operators)
  bool operator==(const VersionObserved&) const = default;
};

// Event: the cluster-version operator's log says that a pass ended.
struct PassEnded {
  static constexpr Tag tag{"PassEnded"};
  std::string error;  // empty if the pass succeeded
  RECOUNT_FIELDS(error)
};

// Event: the cluster-version operator's log says that a manifest failed, in another way than by a
// refused write.
struct FailureLogged {
  static constexpr Tag tag{"FailureLogged"};
  Task task;  // lacks the object or the index if the log does not give it
  Objection objection;
  std::string detail;  // the underlying error
  RECOUNT_FIELDS(task, objection, detail)
};

// Event: the user gave run levels with `--level`. They apply only to an inferred payload.
struct LevelsGiven {
  static constexpr Tag tag{"LevelsGiven"};
  std::map<std::string, std::string> levels;  // by operator name
  RECOUNT_FIELDS(levels)
};

// Whether a manifest has been written in the current round.
enum class WriteState : std::uint8_t {
  awaited,  // not written yet, so its lane cannot go past it
  written,
  due_again,  // written, and offered again by a later pass. Its lane does not wait for it.
  skipped,
};
constexpr auto names(WriteState /*unused*/) {
  return std::array{"awaited", "written", "due again", "skipped"};
}

// A manifest that has failed and has not succeeded since: a write that the API server refused, or
// a FailureLogged.
struct RefusedWrite {
  Task task;
  WriteError error{};
  std::optional<Time> since;
  std::string detail;               // the server's own error message
  bool is_of_this_pass = true;      // false once a log shows the end of the pass that was refused
  std::optional<Objection> logged;  // from FailureLogged; if it is set, `error` is not used
  RECOUNT_FIELDS(task, error, since, detail, is_of_this_pass, logged)
  bool operator==(const RefusedWrite&) const = default;
};

// How long one manifest has blocked the latest install or update. It may have done so in several
// periods.
struct Hold {
  Task task;  // empty for a failure that only the reported status shows
  Objection objection;
  Time began{};                    // the start of the first period
  Time ended{};                    // the end of the latest finished period
  Duration length{};               // the sum of the finished periods
  std::optional<Time> open_since;  // set while the manifest blocks
  RECOUNT_FIELDS(task, objection, began, ended, length, open_since)
  bool operator==(const Hold&) const = default;
};

struct DataV1;

// Measures the wait for one operator, from when a pass first reaches its lane until its gate
// passes.
struct WaitClock {
  std::optional<Time> started;
  bool is_exact = true;  // false if the wait may have begun earlier, such as before the capture
  RECOUNT_FIELDS(started, is_exact)
  bool operator==(const WaitClock&) const = default;
};

// What the real cluster-version operator claims in its status and its log, and what the capture
// shows of the operators. Only a ClusterVersion from a capture has this state.
struct ReportedState {
  VersionObserved report;                // the latest observation
  std::set<std::string> operators_seen;  // the operators that have appeared so far
  // The operators that were deleted during an update. The cluster-version operator creates them
  // again, so their gates still count.
  std::set<std::string> deleted_gates;
  std::map<std::string, std::string> levels;  // from LevelsGiven
  std::optional<Update> claimed;  // set if the status or the log says that the update completed
  std::string logged_error;       // the error with which the last logged pass ended
  // A failure that the reported status names, and whose cause the capture does not contain.
  std::optional<Objection> hidden_failure;
  bool logs_passes = false;  // a log has shown the start of a pass
  // True while the first observation is processed, if what it shows began before the capture.
  bool is_first_sight = false;
  RECOUNT_FIELDS(report, operators_seen, deleted_gates, levels, claimed, logged_error,
                 hidden_failure, logs_passes, is_first_sight)
  bool operator==(const ReportedState&) const = default;
};

}  // namespace recount::release::detail
