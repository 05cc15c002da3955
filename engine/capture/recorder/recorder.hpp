#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include <recount/retention.hpp>

#include "engine/capture/adapter/kind_adapter.hpp"
#include "engine/capture/recorder/kubectl.hpp"
#include "journal/journal.hpp"

namespace recount::capture {

struct RecordOptions {
  std::vector<ServedKind> kinds;
  bool may_skip_forbidden = false;
  Retention retention;
  std::function<bool()> should_continue;
  std::function<void(const std::string&)> inform;
  std::function<void(const std::string&)> warn;
};

// Lists and watches those kinds until it is told to stop, through any outage. Nothing is written
// until each has been listed once: IoError and UsageError up to then touch nothing. Returns the
// titles of the kinds, or none if it was stopped before that.
std::set<std::string> record(const Kubectl& kubectl, const RecordOptions& options,
                             const AdapterRegistry& adapters, const Rules& rules,
                             journal::Journal& journal);

}  // namespace recount::capture
