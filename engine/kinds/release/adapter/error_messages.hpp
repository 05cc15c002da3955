#pragma once

// Parses the errors that the cluster-version operator writes in its log and in its conditions.

#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include <recount/kinds/cluster_version.hpp>

#include "engine/kinds/release/adapter/scanner.hpp"

namespace recount::release {

using ManifestError = std::variant<ClusterVersion::ManifestFailed, detail::FailureLogged>;

// Reads `kind "namespace/name" (41 of 190)`. Logs from before February 2019 have an apiVersion in
// front of the 41.
[[nodiscard]] std::optional<Task> read_task(Scanner& scanner);

// Parses what follows "Update error" in a log message. It has one of three forms:
//
//    41 of 190: <reason> <message> (<Go type>: <underlying error>)
//   : <reason> <message> (<Go type>: <underlying error>)
//   : <Go type>: <error>
[[nodiscard]] std::vector<ManifestError> parse_update_error(std::string_view text);

// Returns the errors that name a manifest in the summary of a failed pass, or in the message of
// Failing.
[[nodiscard]] std::vector<ManifestError> parse_error_summary(std::string_view summary);

// Returns the fault that the error stands for. The fault has no time.
[[nodiscard]] Fault fault_from_error(const ManifestError& error);

}  // namespace recount::release
