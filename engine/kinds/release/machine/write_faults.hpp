#pragma once

// The faults of manifests that are written, as opposed to gates: refused writes, and Deployments or
// Jobs that fail after they are written.

#include <optional>
#include <string_view>
#include <vector>

#include <recount/kinds/cluster_version.hpp>

namespace recount::release {

// Returns the text with which the cluster-version operator ends its "Could not update" message for
// this error. The text is empty for `WriteError::other`.
[[nodiscard]] std::string_view describe_write_error(WriteError error);

// Returns the fault of a refused write, with the message that the cluster-version operator gives.
[[nodiscard]] Fault make_write_fault(const Task& task, WriteError error, std::optional<Time> since);
// Returns the fault of a failed manifest. Its detail is the underlying error, if that is known.
[[nodiscard]] Fault fault_from_refusal(const detail::RefusedWrite& refusal);

// Returns whether the tasks stand for one manifest. A task from a log may lack its object or its
// index.
[[nodiscard]] bool is_same_manifest(const Task& one, const Task& other);

// Returns why a Deployment or a Job with these conditions blocks its lane, or nothing if the
// workload does not block it.
[[nodiscard]] std::optional<Objection> check_workload(const Name& workload,
                                                      const std::vector<Condition>& conditions);

}  // namespace recount::release
