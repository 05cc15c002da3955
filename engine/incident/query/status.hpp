#pragma once

// The `status` question: which resources existed at a moment, and what their statuses were.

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
  // The number of levels below the topmost ancestor. In `StatusAnswer::descendants`, the number of
  // levels below the selected resource.
  std::size_t depth = 0;
  Status derived;  // the recorded status, if the rules lack the machine
  std::optional<Status> reported;
  std::optional<Detail> detail;
  bool is_unschedulable = false;  // a Node is cordoned, whatever its health
};

struct StatusAnswer {
  Moment moment;
  bool is_estimated = false;  // whether the time of the moment's last record is an estimate
  std::vector<ResourceStatus> resources;  // in order of name
  // In depth-first order. Filled in only if the question named one resource.
  std::vector<ResourceStatus> descendants;
  std::vector<std::string> unread;  // see CaptureGaps::unread_kinds
  std::vector<std::string> warnings;
};

// Throws UsageError if the selection is ambiguous or unknown.
[[nodiscard]] StatusAnswer status_at(const journal::Journal& journal, const Rules& rules,
                                     const Selection& selection, const Moment& moment,
                                     std::span<const Detailer> detailers = {});

}  // namespace recount::incident
