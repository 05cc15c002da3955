#pragma once

// A ClusterVersion's data as release 1.0 stored it. Never change these structs.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <recount/kinds/cluster_version.hpp>

namespace recount::release::detail {

struct RefusedWriteV1 {
  Task task;
  WriteError error{};
  std::optional<Time> since;
  std::string detail;
  bool is_of_this_pass = true;
  RECOUNT_FIELDS(task, error, since, detail, is_of_this_pass)
};

struct DataV1 {
  Target target;
  Payload payload;
  PayloadPass pass;
  History history;
  std::optional<Target> requested;
  Settings settings;
  std::map<std::string, ClusterVersion::PayloadLoaded> loaded;
  std::optional<Objection> load_failure;
  std::optional<Objection> hold;
  std::string controller_error;
  std::map<std::string, ClusterOperator::Summary> operators;
  std::map<Name, Objection> broken_workloads;
  std::map<std::string, std::string> run_level_labels;
  std::optional<ReportedState> hearsay;
  Round round{};
  bool is_inferred = false;
  bool needs_writes = false;
  std::vector<WriteState> writing;
  std::vector<RefusedWriteV1> refusals;
  std::map<std::string, WaitClock> clocks;
  std::optional<Time> last_progress;
  std::optional<Time> next_limit;
  std::optional<Time> mode_since;
  std::vector<Condition> conditions;
  std::optional<Mode> next_mode;
  bool needs_pass = false;
  bool needs_conditions = false;

  RECOUNT_FIELDS(target, payload, pass, history, requested, settings, loaded, load_failure, hold,
                 controller_error, operators, broken_workloads, run_level_labels, hearsay, round,
                 is_inferred, needs_writes, writing, refusals, clocks, last_progress, next_limit,
                 mode_since, conditions, next_mode, needs_pass, needs_conditions)
};

}  // namespace recount::release::detail
