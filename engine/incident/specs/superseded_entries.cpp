#include "engine/incident/specs/superseded_entries.hpp"

#include <algorithm>
#include <set>
#include <string>

#include "engine/capture/kube/object.hpp"

namespace recount::incident {
namespace {

struct StatusEntry {
  Generation generation = 0;  // the newest that its conditions describe, or 0 if they name none
  std::string ancestor;
  bool is_accepted = false;
};

StatusEntry read_status_entry(capture::Json value) {
  StatusEntry entry;
  if (value["ancestorRef"]) entry.ancestor = value["ancestorRef"].json();
  for (const Condition& condition : capture::read_status_conditions(value)) {
    entry.generation = std::max(entry.generation, condition.observed_generation.value_or(0));
    entry.is_accepted |= condition.type == "Accepted" && condition.status == Truth::yes;
  }
  return entry;
}

}  // namespace

std::vector<bool> superseded_entries(const std::vector<capture::Json>& entries) {
  // Only an entry that names its controller is about this object. Any other may hold a copy of a
  // child's conditions, with the child's generation.
  std::vector<StatusEntry> reports;
  Generation newest = 0;
  for (const capture::Json value : entries) {
    reports.push_back(value["controllerName"] ? read_status_entry(value) : StatusEntry());
    newest = std::max(newest, reports.back().generation);
  }
  const auto is_old = [&](const StatusEntry& entry) {
    return entry.generation > 0 && entry.generation < newest;
  };
  std::set<std::string> accepted;
  for (const StatusEntry& entry : reports) {
    if (entry.is_accepted && !entry.ancestor.empty() && !is_old(entry))
      accepted.insert(entry.ancestor);
  }
  std::vector<bool> superseded;
  superseded.reserve(reports.size());
  for (const StatusEntry& entry : reports)
    superseded.push_back(is_old(entry) ||
                         (!entry.is_accepted && accepted.contains(entry.ancestor)));
  return superseded;
}

}  // namespace recount::incident
