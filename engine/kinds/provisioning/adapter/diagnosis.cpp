// Why a request is not fulfilled: what is wrong with its input, and what it still waits for.
#include <algorithm>

#include <fmt/core.h>

#include "engine/kinds/provisioning/adapter/detail.hpp"
#include "engine/kinds/provisioning/adapter/judgement.hpp"
#include "engine/kinds/provisioning/machine/policies.hpp"

namespace recount::provisioning {
namespace {

using namespace incident;
using Data = Request::Data;

Trouble stage_trouble(const Condition& condition) {
  Trouble trouble = trouble_of(condition);
  trouble.message = fmt::format("{} is {}{}{}", condition.type, name_of(condition.status),
                                condition.message.empty() ? "." : ": ", condition.message);
  trouble.stands_alone = true;
  return trouble;
}

std::vector<Name> children_behind(const Subject& request, const Data& data,
                                  const Condition& awaited) {
  const auto is = [&](Stage stage) { return data.standing.find(stage) == &awaited; };
  if ((is(Stage::hardware) || is(Stage::hardware_config)) && data.hardware.now)
    return {data.hardware.name};
  if ((is(Stage::processing) || is(Stage::installation)) && data.instance.now)
    return {data.instance.name};
  std::vector<Name> policies;
  if (!is(Stage::configuration)) return policies;
  const std::vector<std::string> failing = survey_policies(data).non_compliant;
  for (const Subject& child : request.children()) {
    if (child.data<Policy>() != nullptr && std::ranges::count(failing, child.name().name) > 0)
      policies.push_back(child.name());
  }
  return policies;
}

void diagnose_request(const Subject& request, Diagnosis& diagnosis) {
  const Data& data = *request.data<Request>();
  diagnosis.leads = request.children();
  if (data.deleting)
    return diagnosis.troubles.push_back(slow_deletion(request, std::chrono::minutes(30)));
  if (const Condition* error = data.standing.input_error()) {
    Trouble& trouble = diagnosis.troubles.emplace_back(stage_trouble(*error));
    if (const std::string_view cause = data.seen ? cause_of_freeze(data) : ""; !cause.empty())
      trouble.remarks.push_back(fmt::format("The rest of its report may be frozen: {}.", cause));
  }
  const Condition* awaited = data.standing.awaited();
  if (awaited == nullptr) return;
  Trouble trouble = stage_trouble(*awaited);
  if (awaited->reason != "Failed" && awaited->reason != "TimedOut") trouble.weight = Weight::delay;
  // An installation takes its time, and is called TimedOut when that is up.
  if (awaited->reason == "InProgress" && diagnosis.troubles.empty() &&
      awaited != data.standing.find(Stage::configuration)) {
    trouble.patience = data.spec.installation_limit.value_or(std::chrono::minutes(90));
  }
  const std::vector<Name> children = children_behind(request, data, *awaited);
  if (children.empty()) diagnosis.troubles.push_back(trouble);
  for (const Name& child : children) {
    Trouble& of_child = diagnosis.troubles.emplace_back(trouble);
    of_child.culprit = child;
    of_child.likeness = awaited->type;
    if (const auto found = request.scene().find(child))
      found->exhibit().cite(of_child.evidence, to_string(child));
  }
  if (!data.taken_from_report.empty())
    diagnosis.limits.emplace_back(
        "some of its children are not in the capture, so it is taken at its word");
}

// Its request speaks for it.
void diagnose_child(const Subject& child, Diagnosis& diagnosis) {
  const auto is_request = [](const Subject& parent) { return parent.data<Request>() != nullptr; };
  if (std::ranges::none_of(child.parents(), is_request) ||
      child.derived().health == Health::terminating)
    diagnose_by_health(child, diagnosis);
}

}  // namespace

std::vector<Diagnoser> diagnosers() {
  return {{{&Request::definition}, diagnose_request},
          {{&Hardware::definition}, diagnose_child},
          {{&ClusterInstance::definition}, diagnose_child},
          {{&Policy::definition}, diagnose_child},
          {{&ManagedCluster::definition}, diagnose_child}};
}

}  // namespace recount::provisioning
