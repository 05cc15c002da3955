// Captures of Cluster API, and what is known to be true of them.
#include <map>
#include <set>

#include <gmock/gmock.h>

#include "tests/support/corpus.hpp"
#include "tests/support/tool.hpp"

namespace recount::test {
namespace {

using nlohmann::json;

TEST(Rke2Rollout, OnlyTheLegacyRulesGiveEveryReport) {
  const std::string log = "docs/examples/rke2-rollout/audit.jsonl";
  const json changes = run_tool_json({"timeline", "-f", log, "rke2controlplane"})["transitions"];
  std::set<int> reports;
  for (const json& change : changes) {
    if (change["view"] == "reported") reports.insert(change["sequence"].get<int>());
  }
  std::map<std::string, std::vector<int>> differing;
  for (const int report : reports) {
    for (const char* rules : {"legacy", "fixed"}) {
      const json plane = run_tool_json({"status", "-f", log, "rke2controlplane", "--rules", rules,
                                        "--at", '@' + std::to_string(report)})["resources"][0];
      if (plane["derived"]["counts"] != plane["reported"]["counts"])
        differing[rules].push_back(report);
    }
  }
  EXPECT_THAT(differing["legacy"], testing::IsEmpty());
  EXPECT_THAT(differing["fixed"], testing::SizeIs(3));
}

TEST_F(PublicCorpus, AControlPlaneWithNoMachinesOfItsOwnHasUnknownCounts) {
  // The folder has other Machines in the same namespace.
  for (const char* source : {"capi-eks-anywhere/kubectl_kubeadmcps.json", "capi-eks-anywhere"}) {
    const json planes = run_tool_json({"status", "kcp", "-f", root + source})["resources"];
    ASSERT_EQ(planes.size(), 2);
    for (const json& plane : planes) {
      EXPECT_EQ(plane["health"], "Current");
      EXPECT_EQ(plane["derived"]["counts"], json::object());
      EXPECT_EQ(plane["reported"]["counts"]["readyReplicas"], 3);
    }
  }
}

TEST_F(PublicCorpus, MachinesNeedNoOwnerInTheCapture) {
  const ToolResult printed =
      run_tool({"status", "-f", root + "capi-eks-anywhere/kubectl_machines_with_node_ref.json"});
  EXPECT_THAT(printed.out, testing::ContainsRegex("(.*Running,Ready +Current){2}"));
  EXPECT_EQ(printed.err, "");
}

TEST_F(PublicCorpus, ClusterApiHealthAgreesWithArgoCd) {
  for (const auto& [file, health] : std::initializer_list<std::pair<std::string, const char*>>{
           {"Machine/testdata/degraded_failed", "Failed"},
           {"Machine/testdata/healthy_running", "Current"},
           {"Machine/testdata/progressing_boot", "InProgress"},
           {"MachineDeployment/testdata/degraded_failed", "Failed"},
           {"MachineDeployment/testdata/healthy_provisioned", "Current"},
           {"MachineDeployment/testdata/progressing_ScalingDown", "InProgress"},
           {"MachineDeployment/testdata/progressing_ScalingUp", "InProgress"},
           {"Cluster/testdata/degraded_failed", "Failed"},
           {"Cluster/testdata/degraded_provisioning_error", "Failed"},
           {"Cluster/testdata/error_provisioned", "Failed"},
           {"Cluster/testdata/healthy_provisioned", "Current"},
           {"Cluster/testdata/progressing_not_ready", "InProgress"},
           {"Cluster/testdata/progressing_provisioning", "InProgress"}}) {
    const std::string path = root + "argocd-health/cluster.x-k8s.io/" + file + ".yaml";
    EXPECT_EQ(run_tool_json({"status", "-f", path})["resources"][0]["health"], health) << file;
  }
  for (const char* kind : {"Cluster", "MachineDeployment"}) {
    const std::string path =
        root + "argocd-health/cluster.x-k8s.io/" + kind + "/testdata/suspended_paused.yaml";
    EXPECT_THAT(run_tool({"status", "-f", path}).out, testing::HasSubstr("it is paused")) << kind;
  }
}

}  // namespace
}  // namespace recount::test
