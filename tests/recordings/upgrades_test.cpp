// The examples of `oc adm upgrade status`, and the graph that the cluster-version operator draws.
#include <map>
#include <set>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "engine/kinds/release/machine/inference.hpp"
#include "tests/support/corpus.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/tool.hpp"

namespace recount::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using Words = std::vector<std::string>;

struct Upgrades : PublicCorpus {
  [[nodiscard]] json version_in(const Words& cases) const {
    Words files;
    for (const std::string& name : cases) {
      for (const char* kind : {"cv", "co"})
        files.push_back(fmt::format("{}oc-upgrade-status/{}-{}.yaml", root, name, kind));
    }
    return run_tool_json(with_sources({"status", "clusterversion"}, files))["resources"][0];
  }
};

TEST_F(Upgrades, HaveTheirModeCountsAndHolders) {
  struct Case {
    std::string name;
    std::string mode;
    int updated;
    int operators;
    Words holders;
    Words named;
    std::string remark;
  };
  const Words both{"etcd", "kube-apiserver"};
  const Words victims{"authentication", "openshift-apiserver"};
  const Words machines{"machine-config"};
  for (const Case& one : std::vector<Case>{
           {"not-upgrading", "Reconciling", 33, 33},
           {"4.15.0-ec2-early", "Updating", 1, 33, both, both},
           {"4.14.1-paused-worker-pool", "Updating", 4, 33, {"kube-scheduler"}, {"kube-scheduler"}},
           {"4.14.1-workers-started-updating-multiple-pools",
            "Updating",
            32,
            33,
            {"kube-storage-version-migrator"},
            machines,
            "the trouble is only 1 s old"},
           {"4.16.0-compact",
            "Updating",
            30,
            33,
            {"dns", "network"},
            {"openshift-apiserver"},
            "its operand openshift-apiserver is still at 4.16.0"},
           {"to-multi-arch", "Updating", 33, 33, {}, machines, "changes only the image"},
           {"4.14.1-degraded", "Updating", 32, 33, both, both},
           {"ocpbugs-60768", "Updating", 33, 34, victims, victims},
           {"4.16.0-ec2-control-plane-updated-pdb-prohibits-draining", "Reconciling", 36, 36,
            machines, machines}}) {
    SCOPED_TRACE(one.name);
    const json version = version_in({one.name});
    EXPECT_EQ(version["state"][0], one.mode);
    EXPECT_EQ(version["derived"]["counts"]["operators"], one.operators);
    EXPECT_EQ(version["derived"]["counts"]["updatedOperators"], one.updated);
    EXPECT_FALSE(version["derived"]["counts"].contains("done"));
    EXPECT_EQ(version["detail"]["holders"], one.holders);
    EXPECT_EQ(version["detail"]["reportedHolders"], one.named);
    EXPECT_THAT(version["detail"]["remarks"].dump(), HasSubstr(one.remark));
  }
}

TEST_F(Upgrades, TwoDumpsOfOneClusterAreOneUpgrade) {
  const json version =
      version_in({"4.14.1-paused-worker-pool", "4.14.1-workers-started-updating-multiple-pools"});
  EXPECT_EQ(version["state"][0], "Updating");
  EXPECT_EQ(version["derived"]["counts"]["updatedOperators"], 32);
}

using Order = std::set<std::pair<std::string, std::string>>;  // the first passes before the second

// Adds the operators to `passed`, and orders each of them after the operators that it already had.
void pass_in_turn(const json& tasks, std::set<std::string>& passed, Order& order) {
  constexpr std::string_view lead = "clusteroperator ";
  for (const std::string task : tasks) {
    if (!task.starts_with(lead)) continue;
    const std::string name = task.substr(lead.size(), task.find(" (") - lead.size());
    for (const std::string& earlier : passed) order.emplace(earlier, name);
    passed.insert(name);
  }
}

Order order_of(const release::Payload& payload) {
  const auto name_at = [&](std::size_t position) {
    return payload.manifests()[position].object.name;
  };
  Order order;
  for (const release::Stage& stage : payload.plan(release::Mode::updating)) {
    for (const release::Lane& lane : stage) {
      for (std::size_t later = lane.first; later < lane.end; ++later) {
        for (std::size_t first = 0; first < later; ++first) {
          if (first < stage.front().first || first >= lane.first)
            order.emplace(name_at(first), name_at(later));
        }
      }
    }
  }
  return order;
}

TEST_F(Upgrades, InferredLevelsGiveTheOrderOfTheRealGraph) {
  const json graph = json::parse(read_file(root + "cvo-task-graph/task-graph.json"));
  std::map<int, std::set<std::string>> passed;
  Order real;
  // The nodes are in no particular order, so repeat until a round adds nothing.
  for (std::size_t round = 0; round < graph["nodes"].size(); ++round) {
    for (const json& node : graph["nodes"]) {
      std::set<std::string> before;
      for (const json& edge : graph["edges"]) {
        if (edge[1] == node["id"]) before.insert(passed[edge[0]].begin(), passed[edge[0]].end());
      }
      pass_in_turn(node["tasks"], before, real);
      passed[node["id"]] = before;
    }
  }
  std::map<std::string, release::ClusterOperator::Summary> operators;
  for (const auto& [node, names] : passed) {
    for (const std::string& name : names) operators[name];
  }
  ASSERT_EQ(operators.size(), 33);

  EXPECT_EQ(order_of(release::infer_payload(operators, {})), real);
}

}  // namespace
}  // namespace recount::test
