// The rules of `recount why` for a Namespace that is being deleted.
#include <algorithm>
#include <ranges>

#include "engine/incident/query/selection.hpp"
#include "engine/incident/why/missing_objects.hpp"
#include "engine/kinds/observed/adapter/diagnosers.hpp"

namespace recount::observed {
namespace {

using namespace std::chrono_literals;
using namespace incident;

// The namespace controller cannot finish while it cannot list every kind.
Problem discovery_problem(const ResourceView& space, const Condition& failure) {
  Problem problem = problem_from_condition(failure);
  problem.message = "Its deletion is blocked. " + problem.message;
  problem.is_root_cause = true;
  problem.next = kubectl_command("", {"get", "apiservices"});
  for (const ResourceView& api : space.cluster().list("apiregistration.k8s.io/APIService")) {
    const RawObject raw = api.raw_object();
    if (mentions(failure.message,
                 raw["spec"]["group"].scalar() + '/' + raw["spec"]["version"].scalar()))
      problem.explained_by.push_back(api);
  }
  // The request to delete the Namespace only ran into an API that was down already.
  problem.blames_last_change = false;
  return problem;
}

}  // namespace

void diagnose_namespace(const ResourceView& space, Diagnosis& diagnosis) {
  if (space.derived().health != Health::terminating) return;
  const ClusterView& cluster = space.cluster();
  bool has_stopping_pod = false;
  for (const ResourceView& left : cluster.list(Selection("", space.name().name, {}))) {
    if (!cluster.archive().contains(left.name()) || left.derived().health != Health::terminating)
      continue;
    diagnosis.depends_on.push_back(left);
    has_stopping_pod |=
        is_of_kind(left.name(), "/Pod") &&
        slow_deletion_problem(left, 2min).is_within_grace_period(cluster.now.known());
  }
  Problem problem = slow_deletion_problem(space, 5min);
  problem.impact = Impact::stalled;
  problem.impact_text = kind_and_name(space.name()) + " cannot be deleted";
  const Status& status = space.reported();
  if (const auto* failure =
          condition_with_status(status, "NamespaceDeletionDiscoveryFailure", Truth::yes)) {
    Problem& discovery = diagnosis.problems.emplace_back(discovery_problem(space, *failure));
    discovery.impact = problem.impact;
    discovery.impact_text = problem.impact_text;
    if (diagnosis.depends_on.empty()) return;
  }
  // Once its Pods have stopped, the finalizers of what is left have had all that they need.
  if (status.is_true("NamespaceFinalizersRemaining") && !has_stopping_pod)
    problem.grace_period = 2min;
  if (status.is_true("NamespaceDeletionContentFailure") ||
      (!has_stopping_pod && !problem.is_within_grace_period(cluster.now.known())))
    problem.grace_period = {};
  diagnosis.problems.push_back(std::move(problem));
}

}  // namespace recount::observed
