#pragma once

// Records a live cluster into a journal.

#include <functional>
#include <set>
#include <string>
#include <vector>

#include <recount/retention.hpp>

#include "engine/capture/adapter/kind_adapter.hpp"
#include "engine/capture/recorder/kubectl.hpp"
#include "engine/capture/redaction/redact.hpp"
#include "journal/journal.hpp"

namespace recount::capture {

struct RecordOptions {
  std::vector<ServedKind> kinds;
  // Whether to leave out a kind that the user may not list or watch, instead of failing.
  bool may_skip_forbidden = false;
  Retention retention;
  journal::AttachmentSelector kept_observations;  // what the retention keeps of pruned records
  Hiding hiding = Hiding::unless_harmless;
  // Polled regularly. The recording stops when it returns false.
  std::function<bool()> should_continue;
  std::function<void(const std::string&)> inform;
  std::function<void(const std::string&)> warn;
};

// Lists and watches the kinds until `should_continue` returns false, and keeps retrying through
// outages. Nothing is written until every kind has been listed once, so an IoError or UsageError up
// to that point leaves the journal untouched.
//
// Returns the qualified plurals of the recorded kinds. The set is empty if the recording was
// stopped before the first lists were complete.
std::set<std::string> record(const Kubectl& kubectl, const RecordOptions& options,
                             const AdapterRegistry& adapters, const Rules& rules,
                             journal::Journal& journal);

}  // namespace recount::capture
