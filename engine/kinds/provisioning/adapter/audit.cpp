// Compares a request's conditions and phase with each other, and with its children.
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

// Two of the controller's long polls.
constexpr std::chrono::minutes tolerance(10);

class RequestAudit {
 public:
  explicit RequestAudit(Comparison& comparison)
      : review_(&comparison),
        data_(comparison.resource().data<Request>()),
        said_(&data_->seen->reported) {}

  void run() {
    review_->check_unique_conditions();
    check_pairings();
    // With no template the controller's limits are 0 and it counts no policy.
    const Condition* error = said_->input_error();
    const bool lacks_template = data_->edition == Edition::of_2026 && error != nullptr &&
                                error->message.find("ClusterTemplate") != std::string::npos &&
                                (error->message.find("not exist") != std::string::npos ||
                                 error->message.find("not found") != std::string::npos);
    check_child(hardware, data_->hardware);
    check_child(processing, data_->instance);
    if (lacks_template) return;
    check_child(installation, data_->instance);
    check_policies();
    check_fulfilment();
    check_limits();
  }

 private:
  void check_pairings() {
    for (const auto& entry : said_->conditions) {
      const auto& [stage, condition] = entry;
      if (stage == hardware || stage == hardware_config || stage == processing ||
          stage == installation)
        continue;  // copied from a child
      const std::string& reason = condition.reason;
      const bool is_done = reason == "Completed";
      if (!is_done && reason != "Failed" && reason != "TimedOut" && reason != "InProgress")
        continue;
      review_->compare(
          condition.type + " (reason)", condition.status != truth(!is_done), [&]() -> Discrepancy {
            return {condition_value(&entry.second), std::string(name_of(truth(is_done))),
                    "Its reason is " + reason + ", which never goes with that status."};
          });
    }
  }

  // It is a contradiction only if the controller should be looking.
  [[nodiscard]] Discrepancy lagging(const Condition* said, Truth derived, std::string facts,
                                    bool is_reached) const {
    Discrepancy found{condition_value(said), std::string(name_of(derived)), std::move(facts),
                      tolerance};
    const std::string_view cause = cause_of_freeze(*data_);
    if (data_->deleting) {
      found.explanation += " The status is frozen, since the request is being deleted.";
    } else if (!cause.empty()) {
      found.explanation += fmt::format(
          " {}: {}.", said_->input_error() ? "Its tracking has stopped" : "The status is frozen",
          cause);
    } else if (!is_reached) {
      found.explanation += " The controller looks no further than an earlier step.";
    } else {
      found.is_suspended = data_->seen->observed_generation &&
                           data_->seen->observed_generation != data_->seen->generation;
      return found;
    }
    found.verdict_if_persistent = Verdict::note;
    found.verdict_if_recent = Verdict::note;
    return found;
  }

  [[nodiscard]] bool is_reached(Stage stage) const {
    return std::ranges::all_of(said_->conditions, [&](const auto& entry) {
      return entry.first >= stage || entry.second.status == Truth::yes ||
             entry.first == hardware_config;
    });
  }

  template <class Kind>
  void check_child(Stage stage, const detail::LinkedChild<Kind>& linked) {
    const std::optional<ResourceView> child = review_->resource().cluster().find(linked.name);
    if (!linked.now || !child || child->may_be_stale()) return;
    review_->add_dependency(linked.name);
    const Condition* said = said_->find(stage);
    const Condition* own = find_condition(linked.now->conditions, "Provisioned");
    // The derived conditions stand still too during a deletion.
    const Condition* derived =
        data_->deleting && stage != processing ? own : data_->standing.find(stage);
    if (derived == nullptr || derived->reason == "TimedOut" ||
        (said != nullptr && (said->reason == "TimedOut" || said->message.starts_with("Scale-"))))
      return;
    // One that is absent is a finding only where the report stops short of a child that is done.
    const bool stops_short = said_->conditions.upper_bound(stage) == said_->conditions.end();
    const bool agrees = said != nullptr ? said->status == derived->status
                                        : derived->status != Truth::yes || !stops_short;
    const Condition* typed = said != nullptr ? said : data_->standing.find(stage);
    review_->compare(typed != nullptr ? typed->type : std::string(name_of(stage)), agrees, [&] {
      const bool is_copy = own != nullptr && stage != processing;
      Discrepancy found = lagging(
          said, derived->status,
          is_copy ? fmt::format("{} has Provisioned={} ({}).", to_string(linked.name),
                                name_of(own->status), own->reason)
                  : fmt::format("That follows from the conditions of {}.", to_string(linked.name)),
          is_reached(stage));
      for (const Condition& condition : linked.now->conditions) {
        if (!is_copy || &condition == own)
          found.began = std::max(found.began, condition.last_transition);
      }
      found.related_resources = {*child};
      return found;
    });
  }

  void check_policies() {
    const Condition* said = said_->find(configuration);
    if (said == nullptr || said->status != Truth::yes || said->reason != "Completed") return;
    for (const auto& entry : data_->seen->policies) {
      const bool complies = entry.second.compliance == Policy::Compliance::compliant;
      review_->compare(said->type + " (summary of " + entry.first + ')', complies, [&] {
        return Discrepancy{"True", "False",
                           "The same report lists the policy " + entry.first + " as not compliant.",
                           tolerance};
      });
    }
    const std::vector<std::string> failing = survey_policies(*data_).non_compliant;
    for (const ResourceView& child : review_->resource().children()) {
      const std::string& name = child.name().name;
      if (!data_->policies.contains(name) || child.may_be_stale()) continue;
      review_->add_dependency(child.name());
      const auto listed = data_->seen->policies.find(name);
      const bool is_listed = listed != data_->seen->policies.end();
      if (is_listed && listed->second.compliance != Policy::Compliance::compliant) continue;
      review_->compare(said->type + " (" + name + ')', std::ranges::count(failing, name) == 0, [&] {
        Discrepancy found = lagging(said, Truth::no, "The policy " + name + " is not compliant.",
                                    is_reached(configuration));
        if (!is_listed) {
          found.explanation += " The report does not list it, and a new one need not start a pass.";
          found.verdict_if_persistent = Verdict::note;
          found.verdict_if_recent = Verdict::note;
        }
        found.related_resources = {child};
        return found;
      });
    }
  }

  // It may stay fulfilled whatever happens later, so only the write that makes it so is judged.
  void check_fulfilment() {
    if (data_->edition != Edition::of_2026 || said_->phase != Phase::fulfilled) return;
    const RawObject before = review_->resource().raw_object(1);
    const capture::Json summary = before["status"]["provisioningStatus"];
    if (!before || before->source == capture::Source::dump ||
        capture::first_present({summary["provisioningPhase"], summary["provisioningState"]})
                .text() == "fulfilled")
      return;
    std::vector<std::string_view> lacking;
    for (const Stage stage : {installation, configuration, hardware_config, upgrade}) {
      const bool may_be_absent = stage == hardware_config || stage == upgrade;
      if (!said_->is_true(stage) && (!may_be_absent || said_->find(stage) != nullptr))
        lacking.push_back(name_of(stage));
    }
    review_->compare("provisioningPhase (entry)", lacking.empty(), [&]() -> Discrepancy {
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
      review_->compare(fmt::format("provisioningPhase ({})", name_of(stage)),
                       !has_expired || said_->phase == Phase::failed, [&] {
                         return Discrepancy{.reported = std::string(name_of(said_->phase)),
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

  Comparison* review_;
  const Data* data_;
  const Standing* said_;
};

void audit_request(Comparison& comparison) {
  if (comparison.resource().data<Request>()->seen) RequestAudit(comparison).run();
}

}  // namespace

std::vector<Auditor> auditors() { return {{{&Request::definition}, audit_request}}; }

}  // namespace recount::provisioning
