#pragma once

// Chooses the rows of `recount status` that have nothing to say, and describes them in one line.

#include <string>
#include <vector>

#include "engine/incident/query/status.hpp"

namespace recount::cli {

struct FoldedRows {
  std::vector<const incident::ResourceStatus*> shown;  // in their original order
  std::vector<const incident::ResourceStatus*> folded;
  // For each reason, how many rows it folded, as in "3 with no status to show (3 ConfigMap)".
  std::vector<std::string> summaries;
};

// A resource is never folded unless it is Current and agrees with its report.
[[nodiscard]] FoldedRows fold_rows(const std::vector<incident::ResourceStatus>& resources);

}  // namespace recount::cli
