#pragma once

// Checks the value of --cluster against a journal that is read without an import.

#include <string>

#include "engine/capture/adapter/kind_adapter.hpp"
#include "journal/journal.hpp"

namespace recount::capture {

// Whether the journal holds nothing but the cluster `wanted`. It returns false if the journal also
// holds another cluster, as release 1.0 allowed. Throws ClusterError if `wanted` names no cluster
// in the journal.
[[nodiscard]] bool holds_only_cluster(const journal::Journal& journal, const std::string& wanted,
                                      const AdapterRegistry& adapters);

}  // namespace recount::capture
