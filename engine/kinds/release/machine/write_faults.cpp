#include "engine/kinds/release/machine/write_faults.hpp"

#include <array>

#include <fmt/core.h>

namespace recount::release {

std::string_view describe_write_error(WriteError error) {
  constexpr std::array<std::string_view, names(WriteError{}).size()> causes{
      "",
      "the server has forbidden updates to this resource",
      "resource may have been deleted",
      "someone else is updating this resource",
      "the object is invalid, possibly due to local cluster configuration",
      "the server does not recognize this resource, check extension API servers",
      "the server is down or not responding",
      "the server is reporting an internal error",
      "could not authenticate to the server",
      "the server is overloaded and is not accepting updates"};
  return causes.at(static_cast<std::size_t>(error));
}

Fault make_write_fault(const Task& task, WriteError error, std::optional<Time> since) {
  const std::string_view cause = describe_write_error(error);
  return {.task = task,
          .reason = std::string(name_of(error)),
          .message = fmt::format("Could not update {}{}{}", to_string(task),
                                 cause.empty() ? "" : ": ", cause),
          .detail = std::string(cause),
          .since = since};
}

Fault fault_from_refusal(const detail::RefusedWrite& refusal) {
  Fault fault = make_write_fault(refusal.task, refusal.error, refusal.since);
  if (refusal.logged) {
    fault.reason = refusal.logged->reason;
    fault.message = fault.detail = refusal.logged->message;
  }
  if (!refusal.detail.empty()) fault.detail = refusal.detail;
  return fault;
}

bool is_same_manifest(const Task& one, const Task& other) {
  if (one.name.empty() || other.name.empty())
    return one.index == other.index && (one.index != 0 || one.name == other.name);
  return one.kind == other.kind && one.space == other.space && one.name == other.name &&
         (one.index == other.index || one.index == 0 || other.index == 0);
}

std::optional<Objection> check_workload(const Name& workload,
                                        const std::vector<Condition>& conditions) {
  const auto has = [&](std::string_view type, Truth status) {
    const Condition* condition = find_condition(conditions, type);
    return condition != nullptr && condition->status == status;
  };
  const auto objection = [&](std::string_view reason, std::string_view what) {
    return Objection{std::string(reason), fmt::format("{} {}", recount::to_string(workload), what)};
  };
  if (workload.kind == "Job") {
    if (has("Failed", Truth::yes)) return objection(name_of(WriteError::other), "has failed");
  } else if (has("ReplicaFailure", Truth::yes)) {
    return objection("WorkloadNotProgressing", "cannot create its Pods");
  } else if (has("Progressing", Truth::no)) {
    if (has("Available", Truth::no))
      return objection("WorkloadNotAvailable", "is neither available nor progressing");
    if (find_condition(conditions, "Progressing")->reason == "ProgressDeadlineExceeded")
      return objection("WorkloadNotProgressing", "has passed its progress deadline");
  }
  return std::nullopt;
}

}  // namespace recount::release
