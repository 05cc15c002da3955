// Audits a request: compares its reported conditions and phase with each other, and with the
// statuses of its children.
#include <algorithm>

#include <fmt/format.h>

#include "engine/capture/kube/object.hpp"
#include "engine/kinds/provisioning/adapter/analysis.hpp"
#include "engine/kinds/provisioning/adapter/status_detail.hpp"
#include "engine/kinds/provisioning/machine/policies.hpp"
#include "engine/kinds/provisioning/machine/tracker.hpp"

namespace recount::provisioning {
namespace {

using namespace incident;
using Data = Request::Data;
using enum Stage;

// Twice the controller's longest polling interval.
constexpr std::chrono::minutes tolerance(10);

// Runs all the checks for one captured request, and records the results in the Comparison.
class RequestAudit {
 public:
  explicit RequestAudit(Comparison& comparison)
      : comparison_(&comparison),
        data_(comparison.resource().data<Request>()),
        reported_(&data_->seen->reported) {}

  void run() {
    comparison_->check_unique_conditions();
    check_reasons_match_statuses();
    // If the template is missing, the controller's time limits are 0 and it counts no policies. The
    // checks that depend on either are skipped.
    const Condition* error = reported_->input_error();
    const bool lacks_template = data_->edition == Edition::of_2026 && error != nullptr &&
                                error->message.find("ClusterTemplate") != std::string::npos &&
                                (error->message.find("not exist") != std::string::npos ||
                                 error->message.find("not found") != std::string::npos);
    check_child(hardware, data_->hardware);
    check_child(processing, data_->instance);
    if (lacks_template) return;
    check_child(installation, data_->instance);
    check_policies();
    check_unapplied_configuration();
    check_fulfilment();
    check_limits();
  }

 private:
  void check_reasons_match_statuses() {
    for (const auto& entry : reported_->conditions) {
      const auto& [stage, condition] = entry;
      if (stage == hardware || stage == hardware_config || stage == processing ||
          stage == installation)
        continue;  // the controller copies these conditions from a child
      const std::string& reason = condition.reason;
      const bool is_done = reason == "Completed";
      if (!is_done && reason != "Failed" && reason != "TimedOut" && reason != "InProgress")
        continue;
      comparison_->compare(
          condition.type + " (reason)", condition.status != truth(!is_done), [&]() -> Discrepancy {
            return {condition_value(&entry.second), std::string(name_of(truth(is_done))),
                    "Its reason is " + reason + ", which never goes with that status."};
          });
    }
  }

  // Describes a reported condition that lags behind a child. That is a contradiction only if the
  // controller should be tracking the child; otherwise it is a note.
  [[nodiscard]] Discrepancy lag_discrepancy(const Condition* reported, Truth derived,
                                            std::string facts, bool is_reached) const {
    Discrepancy discrepancy{condition_value(reported), std::string(name_of(derived)),
                            std::move(facts), tolerance};
    const std::string_view cause = why_tracking_stopped(*data_);
    if (data_->deleting) {
      discrepancy.explanation += " The status is frozen, since the request is being deleted.";
    } else if (!cause.empty()) {
      discrepancy.explanation += fmt::format(" The status is frozen: {}.", cause);
    } else if (!is_reached) {
      discrepancy.explanation += " The controller looks no further than an earlier step.";
    } else {
      discrepancy.is_suspended = data_->seen->observed_generation &&
                                 data_->seen->observed_generation != data_->seen->generation;
      return discrepancy;
    }
    discrepancy.verdict_if_persistent = Verdict::note;
    discrepancy.verdict_if_recent = Verdict::note;
    return discrepancy;
  }

  // Returns whether the reported conditions show that the controller's pass gets as far as `stage`.
  [[nodiscard]] bool is_reached(Stage stage) const {
    return std::ranges::all_of(reported_->conditions, [&](const auto& entry) {
      return entry.first >= stage || entry.second.status == Truth::yes ||
             entry.first == hardware_config;
    });
  }

  template <class Kind>
  void check_child(Stage stage, const detail::LinkedChild<Kind>& linked) {
    const std::optional<ResourceView> child = comparison_->resource().cluster().find(linked.name);
    if (!linked.now || !child || child->may_be_stale()) return;
    comparison_->add_dependency(linked.name);
    const Condition* reported = reported_->find(stage);
    const Condition* provisioned = find_condition(linked.now->conditions, "Provisioned");
    // During a deletion the derived conditions are frozen too, so compare with the child's own
    // condition.
    const Condition* derived =
        data_->deleting && stage != processing ? provisioned : data_->standing.find(stage);
    if (derived == nullptr || derived->reason == "TimedOut" ||
        (reported != nullptr &&
         (reported->reason == "TimedOut" || reported->message.starts_with("Scale-"))))
      return;
    // An absent condition is a discrepancy only if the child is done and no later stage is reported
    // either.
    const bool stops_short =
        reported_->conditions.upper_bound(stage) == reported_->conditions.end();
    const bool agrees = reported != nullptr ? reported->status == derived->status
                                            : derived->status != Truth::yes || !stops_short;
    const Condition* type_source = reported != nullptr ? reported : data_->standing.find(stage);
    comparison_->compare(
        type_source != nullptr ? type_source->type : std::string(name_of(stage)), agrees, [&] {
          const bool is_copy = provisioned != nullptr && stage != processing;
          Discrepancy discrepancy = lag_discrepancy(
              reported, derived->status,
              is_copy
                  ? fmt::format("{} has Provisioned={} ({}).", to_string(linked.name),
                                name_of(provisioned->status), provisioned->reason)
                  : fmt::format("That follows from the conditions of {}.", to_string(linked.name)),
              is_reached(stage));
          for (const Condition& condition : linked.now->conditions) {
            if (!is_copy || &condition == provisioned)
              discrepancy.began = std::max(discrepancy.began, condition.last_transition);
          }
          discrepancy.related_resources = {*child};
          return discrepancy;
        });
  }

  void check_policies() {
    const Condition* reported = reported_->find(configuration);
    if (reported == nullptr || reported->status != Truth::yes || reported->reason != "Completed")
      return;
    for (const auto& entry : data_->seen->policies) {
      const bool complies = entry.second.compliance == Policy::Compliance::compliant;
      comparison_->compare(reported->type + " (summary of " + entry.first + ')', complies, [&] {
        return Discrepancy{"True", "False",
                           "The same report lists the policy " + entry.first + " as not compliant.",
                           tolerance};
      });
    }
    const std::vector<std::string> failing = summarize_policies(*data_).non_compliant;
    for (const ResourceView& child : comparison_->resource().children()) {
      const std::string& name = child.name().name;
      if (!data_->policies.contains(name) || child.may_be_stale()) continue;
      comparison_->add_dependency(child.name());
      const auto listed = data_->seen->policies.find(name);
      const bool is_listed = listed != data_->seen->policies.end();
      if (is_listed && listed->second.compliance != Policy::Compliance::compliant) continue;
      comparison_->compare(
          reported->type + " (" + name + ')', std::ranges::count(failing, name) == 0, [&] {
            Discrepancy discrepancy =
                lag_discrepancy(reported, Truth::no, "The policy " + name + " is not compliant.",
                                is_reached(configuration));
            if (!is_listed) {
              discrepancy.explanation +=
                  " The report does not list it, and a new one need not start a pass.";
              discrepancy.verdict_if_persistent = Verdict::note;
              discrepancy.verdict_if_recent = Verdict::note;
            }
            discrepancy.related_resources = {child};
            return discrepancy;
          });
    }
  }

  // Checks a configuration that is reported as not applied. The capture may lack the policy that
  // the controller waits for, so compliant policies give only a note.
  void check_unapplied_configuration() {
    const Condition* reported = reported_->find(configuration);
    const PolicyStats stats = summarize_policies(*data_);
    if (reported == nullptr || reported->status == Truth::yes || stats.count == 0) return;
    std::vector<ResourceView> policies;
    for (const ResourceView& child : comparison_->resource().children()) {
      if (!data_->policies.contains(child.name().name)) continue;
      if (child.may_be_stale()) return;
      comparison_->add_dependency(child.name());
      policies.push_back(child);
    }
    comparison_->compare(
        reported->type + " (policies)", !stats.all_comply() || !stats.missing.empty(), [&] {
          Discrepancy discrepancy =
              lag_discrepancy(reported, Truth::yes,
                              policies.empty() ? "The same report lists every policy as compliant."
                                               : "Every policy is compliant.",
                              true);
          if (discrepancy.verdict_if_persistent != Verdict::note) {
            discrepancy.explanation +=
                " The status is frozen, unless the controller has yet to poll again or the capture "
                "lacks a policy.";
          }
          discrepancy.verdict_if_persistent = Verdict::note;
          discrepancy.verdict_if_recent = Verdict::note;
          discrepancy.related_resources = policies;
          return discrepancy;
        });
  }

  // A request may stay fulfilled whatever happens later, so check only the write that made it
  // fulfilled.
  void check_fulfilment() {
    if (data_->edition != Edition::of_2026 || reported_->phase != Phase::fulfilled) return;
    const RawObject before = comparison_->resource().raw_object(1);
    const capture::Json summary = before["status"]["provisioningStatus"];
    if (!before || before->source == capture::CaptureType::dump ||
        capture::first_present({summary["provisioningPhase"], summary["provisioningState"]})
                .text() == "fulfilled")
      return;
    std::vector<std::string_view> lacking;
    for (const Stage stage : {installation, configuration, hardware_config, upgrade}) {
      const bool may_be_absent = stage == hardware_config || stage == upgrade;
      if (!reported_->is_true(stage) && (!may_be_absent || reported_->find(stage) != nullptr))
        lacking.push_back(name_of(stage));
    }
    comparison_->compare("provisioningPhase (entry)", lacking.empty(), [&]() -> Discrepancy {
      return {
          "fulfilled", "progressing",
          fmt::format("It turned fulfilled while {} was not True.", fmt::join(lacking, " or "))};
    });
  }

  void check_limits() {
    if (data_->edition != Edition::of_2026 || data_->deleting) return;
    for (const Stage stage : {installation, configuration}) {
      const bool has_expired = data_->standing.reason(stage) == "TimedOut";
      const bool is_assumed = !(stage == installation ? data_->spec.installation_limit
                                                      : data_->spec.configuration_limit);
      comparison_->compare(fmt::format("provisioningPhase ({})", name_of(stage)),
                           !has_expired || reported_->phase == Phase::failed, [&] {
                             return Discrepancy{.reported = std::string(name_of(reported_->phase)),
                                                .derived = "failed",
                                                .explanation = fmt::format(
                                                    "The limit on {} has passed{}.", name_of(stage),
                                                    is_assumed ? ", if it is the default one" : ""),
                                                .tolerance = tolerance,
                                                .verdict_if_persistent = Verdict::note,
                                                .verdict_if_recent = std::nullopt,
                                                .began = deadline_of(*data_, stage)};
                           });
    }
  }

  Comparison* comparison_;
  const Data* data_;
  const Standing* reported_;
};

void audit_request(Comparison& comparison) {
  if (comparison.resource().data<Request>()->seen) RequestAudit(comparison).run();
}

}  // namespace

std::vector<Auditor> auditors() { return {{{&Request::definition}, audit_request}}; }

}  // namespace recount::provisioning
