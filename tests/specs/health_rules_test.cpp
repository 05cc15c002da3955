// Health rules, applied to made-up objects.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "engine/incident/specs/kind_spec.hpp"
#include "engine/kinds/built_in.hpp"

namespace recount::test {
namespace {

// The object is JSON with single quotes.
std::string verdict_by(const incident::KindSpec* spec, std::string object) {
  if (spec == nullptr) return "no spec";
  std::ranges::replace(object, '\'', '"');
  capture::JsonParser parser;
  const capture::Json json = parser.parse(object);
  if (!json) return "bad JSON";
  const auto verdict = incident::health_by_spec(*spec, json);
  if (!verdict) return "no rule";
  return fmt::format("{}{}{}{}{}", name_of(verdict->health), verdict->reason.empty() ? "" : " ",
                     verdict->reason, verdict->message.empty() ? "" : ": ", verdict->message);
}

TEST(HealthRules, Tests) {
  const auto verdict = [](const std::string& test, const std::string& value) {
    const auto catalog = incident::KindCatalog().with(std::array{
        incident::SpecFile{"", "kind: A\ngroup: a\nhealth:\n- is: Current\n  when:\n    " + test}});
    const std::string text = verdict_by(catalog.find("a", "A"), "{'b': 2, 'a': " + value + '}');
    return text.substr(0, text.find(':'));
  };
  const std::vector<std::array<std::string, 3>> cases{
      {"a: True", "true", "Current"},
      {"a: [x, y]", "'z'", "no rule"},
      {"a: [x, null]", "null", "Current"},
      {"a: [null]", "''", "no rule"},
      {"a: {not: x}", "null", "Current"},
      {"a[*]: {not: x}", "['y', 'x']", "no rule"},
      {"a[n].v: 1", "[{'name': 'm', 'v': 0}, {'name': 'n', 'v': 1}]", "Current"},
      {"a: {present: true}", "[]", "no rule"},
      {"a: {present: true}", "0", "Current"},
      {"a: {contains: out}", "'a Timeout'", "Current"},
      {"a: {contains: out}", "'password <hidden> is wrong'", "no rule"},
      {"a: {lessThan: b}", "null", "Current"},
      {"a: {lessThan: b}", "'2'", "no rule"},
      {"a: {greaterThan: 1, lessThan: 3}", "2", "Current"},
      {"a: {lessThan: b}", "'few'", "Unknown Malformed"},
      {"a: {sameAs: b}", "'2'", "Current"},
      {"a: {differsFrom: b}", "3", "Current"},
      {"a: x", "'<hidden>'", "Unknown HiddenValue"},
      {"a: {differsFrom: b}", "'<hidden>'", "Unknown HiddenValue"},
      {"{a: x, b: 3}", "'<hidden>'", "no rule"},
  };
  for (const auto& [test, value, expected] : cases)
    EXPECT_EQ(verdict(test, value), expected) << test << " on " << value;
}

TEST(HealthRules, OfBuiltInKinds) {
  const auto has = [](const std::string& type, const std::string& status,
                      const std::string& reason) {
    return fmt::format("'conditions': [{{'type': '{}', 'status': '{}', 'reason': '{}'}}]", type,
                       status, reason);
  };
  const std::string ready = has("Ready", "True", "Fine");
  // The kind, the members of its spec and of its status, and the verdict.
  const std::vector<std::array<std::string, 4>> cases{
      {"batch/Job", "'suspend': true", "", "Current Suspended"},
      {"batch/Job", "", has("FailureTarget", "True", "Limit"), "Failed Limit"},
      {"batch/Job", "", "'active': 1", "InProgress NotComplete"},
      {"apps/DaemonSet", "", "'desiredNumberScheduled': 2, 'updatedNumberScheduled': 2",
       "InProgress PodsOutstanding: Of 2 Pods, 2 are updated and 0 available."},
      {"apps/DaemonSet", "'updateStrategy': {'type': 'OnDelete'}",
       "'desiredNumberScheduled': 2, 'numberAvailable': 2", "Current"},
      {"/Node", "", has("Ready", "Unknown", "NodeStatusUnknown"), "Failed NodeStatusUnknown"},
      {"/Node", "'unschedulable': true", ready, "Current Cordoned: No new Pod is scheduled on it."},
      {"/PersistentVolumeClaim", "'volumeName': 'v'", "'phase': 'Lost'",
       "Failed Lost: Its volume v no longer exists."},
      {"/Service", "'type': 'LoadBalancer'", "'loadBalancer': {}",
       "InProgress NoAddress: Its load balancer has no address."},
      {"/Service", "'type': 'ClusterIP'", "'loadBalancer': {}", "Current"},
      {"autoscaling/HorizontalPodAutoscaler", "", has("ScalingActive", "False", "ScalingDisabled"),
       "Current ScalingDisabled"},
      {"gateway.networking.k8s.io/GRPCRoute", "",
       "'parents': [{" + has("Accepted", "True", "Fine") + "}, {" +
           has("ResolvedRefs", "False", "BackendNotFound") + "}]",
       "Failed BackendNotFound"},
      {"route.openshift.io/Route", "", "'ingress': [{" + has("Admitted", "False", "Taken") + "}]",
       "Failed Taken"},
      {"argoproj.io/Application", "",
       "'health': {'status': 'Healthy'}, 'conditions': [{'type': 'SyncError', 'message': 'no'}]",
       "Failed SyncError: no"},
      {"argoproj.io/Application", "",
       "'health': {'status': 'Healthy'}, 'sync': {'status': 'Synced'}, 'operationState': {'phase': "
       "'Failed'}",
       "Current"},
      {"argoproj.io/Rollout", "", "'phase': 'Paused'", "Current Paused"},
      {"source.toolkit.fluxcd.io/HelmRepository", "'type': 'oci'", "", "Current"},
      {"acme.cert-manager.io/Challenge", "", "'state': 'pending', 'reason': 'no zone'",
       "Failed NotPresented: no zone"},
      {"operators.coreos.com/ClusterServiceVersion", "", "'phase': 'Failed', 'reason': 'Copied'",
       "Current Copied"},
      {"karpenter.sh/NodeClaim", "", has("Launched", "Unknown", "LaunchFailed"),
       "Failed LaunchFailed"},
      {"karpenter.sh/NodeClaim", "", has("Launched", "Unknown", "AwaitingReconciliation"),
       "InProgress AwaitingReconciliation"},
      {"machine.openshift.io/Machine", "",
       "'phase': 'Running', " + has("Drainable", "False", "Hook"), "Current"},
      {"pkg.crossplane.io/ProviderRevision", "'desiredState': 'Inactive'",
       has("Healthy", "False", "Old"), "Current Inactive"},
      {"cluster.x-k8s.io/MachineDeployment", "'replicas': 1", "'replicas': 2, 'readyReplicas': 1",
       "InProgress SurplusMachines: It has 2 Machines, and wants 1."},
  };
  for (const auto& [kind, spec, status, expected] : cases) {
    EXPECT_EQ(verdict_by(kinds::built_in_kinds().find(make_name(kind, "", "")),
                         "{'spec': {" + spec + "}, 'status': {" + status + "}}"),
              expected)
        << kind;
  }
}

}  // namespace
}  // namespace recount::test
