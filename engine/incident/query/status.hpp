#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <recount/rules.hpp>
#include <recount/status.hpp>

#include "engine/incident/query/detail.hpp"
#include "engine/incident/query/moment.hpp"
#include "engine/incident/query/selection.hpp"

namespace recount::incident {

struct ResourceStatus {
  Name name;
  std::string uid;
  std::string machine;
  std::size_t depth = 0;  // below its topmost parent, or in `descendants` below their ancestor
  Status derived;         // as it was recorded, if the rules lack the machine
  std::optional<Status> reported;
  std::optional<Detail> detail;
};

struct StatusAnswer {
  Moment moment;
  bool is_estimated = false;              // the time of the last record that counts
  std::vector<ResourceStatus> resources;  // in order of name
  // Depth first, if the question named one resource.
  std::vector<ResourceStatus> descendants;
  std::vector<std::string> warnings;
};

// What existed at that moment. Throws UsageError for a selection that is ambiguous or unknown.
[[nodiscard]] StatusAnswer status_at(const journal::Journal& journal, const Rules& rules,
                                     const Selection& selection, const Moment& moment,
                                     std::span<const Detailer> detailers = {});

}  // namespace recount::incident
