#include "engine/kinds/provisioning/adapter/status_detail.hpp"

#include <fmt/format.h>

#include "engine/kinds/provisioning/machine/policies.hpp"
#include "engine/kinds/provisioning/machine/tracker.hpp"

namespace recount::provisioning {
namespace {

using Data = Request::Data;
using incident::Detail;
using enum Stage;

// Returns the types of the conditions that follow a child, and whose reported value differs from
// the derived one.
std::vector<std::string_view> outdated_conditions(const Data& data) {
  std::vector<std::string_view> types;
  for (const Stage stage : {hardware, processing, installation, configuration}) {
    const Condition* derived = data.standing.find(stage);
    const Condition* reported = data.seen->reported.find(stage);
    if (derived == nullptr) continue;
    if (reported == nullptr || reported->status != derived->status ||
        reported->reason != derived->reason)
      types.push_back(derived->type);
  }
  return types;
}

void explain_report(const Data& data, Detail& detail) {
  const std::vector<std::string_view> outdated = outdated_conditions(data);
  const std::string_view cause = why_tracking_stopped(data);
  if (!outdated.empty() && !cause.empty()) {
    detail.remarks.push_back(fmt::format("The report is frozen: {}.", cause));
    detail.remarks.push_back(fmt::format("Its children have moved on, which shows in {}.",
                                         fmt::join(outdated, " and ")));
  } else if (!cause.empty() && !data.taken_from_report.empty() &&
             data.standing.awaited() != nullptr) {
    detail.remarks.emplace_back(
        "The report may be frozen. Only a capture of its children can tell.");
  }
  if (const Standing& reported = data.seen->reported;
      reported.phase == Phase::failed && data.standing.phase != Phase::failed) {
    detail.remarks.push_back(fmt::format("It reports that it has failed{}{}",
                                         reported.details.empty() ? "." : ": ", reported.details));
  }
  const Condition* rendered = data.seen->reported.find(hardware_rendering);
  if (data.edition == Edition::of_2026 && rendered != nullptr &&
      rendered->type != name_of(hardware_rendering)) {
    detail.remarks.emplace_back(
        "It is from an earlier release than these rules, so it may rightly report otherwise.");
  }
}

void add_phase(const Data& data, Detail& detail) {
  const auto add = [&](const char* key, const Standing& standing) {
    if (standing.phase != Phase::none)
      detail.facts.emplace_back(key, std::string(name_of(standing.phase)));
  };
  add("phase", data.standing);
  if (data.seen) add("reportedPhase", data.seen->reported);
}

void add_limit(const Data& data, Detail& detail) {
  const Stage stage = data.standing.is_true(installation) ? configuration : installation;
  const std::optional<Time> deadline = deadline_of(data, stage);
  if (deadline && !data.deleting && !data.taken_from_report.contains(stage) &&
      data.standing.reason(stage) == "InProgress")
    detail.facts.emplace_back("timesOut",
                              format_time(std::chrono::floor<std::chrono::seconds>(*deadline)));
}

template <class Kind>
void add_child(const detail::LinkedChild<Kind>& child, Detail::Table& table) {
  if (!child.was_seen()) return;
  std::string state = "gone";
  if constexpr (std::is_same_v<Kind, ManagedCluster>) {
    if (child.now) state = child.now->is_ready() ? "ready" : "not ready";
  } else if (child.now) {
    const Condition* provisioned = find_condition(child.now->conditions, "Provisioned");
    state = provisioned == nullptr ? "nothing yet"
                                   : fmt::format("Provisioned={} ({})",
                                                 name_of(provisioned->status), provisioned->reason);
  }
  if (child.now && child.now->deleting) state += ", being deleted";
  table.rows.push_back({to_string(child.name), state});
}

Detail::Table policy_table(const Data& data) {
  Detail::Table table{"policies", {"policy", "remediation", "compliance", "source"}};
  for (const auto& [name, policy] : counted_policies(data)) {
    table.rows.push_back({name, std::string(name_of(policy.remediation)),
                          std::string(name_of(policy.compliance)),
                          data.policies.contains(name) ? "" : "the report"});
  }
  if (!are_policies_known(data)) return table;
  for (const std::string& name : summarize_policies(data).missing) {
    table.rows.push_back(
        {name, std::string(name_of(data.root_policies.at(name).remediation)), "missing", ""});
  }
  return table;
}

}  // namespace

std::string_view why_tracking_stopped(const Data& data) {
  const Request::Observed& seen = *data.seen;
  const Standing& reported = seen.reported;
  const Condition* error = reported.input_error();
  if (reported.phase == Phase::failed && seen.observed_generation >= seen.generation &&
      reported.details.find("timed out") != std::string::npos)
    return "after a timeout, the controller does nothing until the spec changes";
  if (error == nullptr) return "";
  if (data.edition == Edition::of_2026 && error == reported.find(hardware_rendering))
    return "the controller tracks nothing while it cannot render the hardware object";
  if (data.edition == Edition::of_2026 && !reported.is_true(rendering) &&
      reported.find(rendering) != nullptr &&
      reported.find(rendering)->message.find("Required value") != std::string::npos)
    return "the controller tracks nothing while the ClusterInstance lacks a required value";
  return "the controller seems to have stopped tracking when its preparation failed";
}

std::optional<Detail> request_detail(const Data& data, const incident::DetailContext& /*context*/) {
  const Standing& standing = data.standing;
  Detail detail{.facts = {{"rules", std::string(name_of(data.edition))}}};
  add_phase(data, detail);
  if (const Condition* error = standing.input_error())
    detail.facts.emplace_back("failedStep", error->type);
  if (const Condition* awaited = standing.awaited();
      awaited != nullptr && standing.phase != Phase::fulfilled)
    detail.facts.emplace_back("waitsFor", awaited->type);
  add_limit(data, detail);
  if (standing.is_ztp_done)
    detail.facts.emplace_back("ztpStatus", *standing.is_ztp_done ? "ZTP Done" : "ZTP Not Done");
  if (data.deleting) {
    detail.facts.emplace_back("nextStep", std::string(name_of(orders(data).front())));
    detail.remarks.emplace_back("Its conditions are frozen, since it is being deleted.");
  } else if (data.seen) {
    explain_report(data, detail);
  }

  Detail::Table children{"children", {"child", "says"}};
  add_child(data.hardware, children);
  add_child(data.instance, children);
  add_child(data.cluster, children);
  detail.tables = {children, policy_table(data)};
  return detail;
}

}  // namespace recount::provisioning
