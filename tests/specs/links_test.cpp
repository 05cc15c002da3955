// Relations, followed in made-up dumps as an import stores them.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "engine/incident/query/links.hpp"
#include "engine/kinds/built_in.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/tool.hpp"

namespace recount::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Imports objects in the namespace "a", each given as "group/Kind/name" and its YAML.
class LinkedCluster {
 public:
  using Objects = std::initializer_list<std::pair<std::string, std::string>>;

  LinkedCluster(Objects objects, const std::string& specs = "")
      : journal_(import(objects)),
        reader_(*journal_, kinds::built_in_adapters().rules()),
        archive_(*journal_, Sequence::last),
        cluster_(reader_, archive_,
                 kinds::built_in_kinds().with(std::array{incident::SpecFile{"specs", specs}})) {
    reader_.seek(journal_->head());
  }

  [[nodiscard]] incident::ResourceView at(const std::string& id) const {
    return cluster_.find(name_in(id)).value();
  }

  // "?" marks an optional link, and "+" a target that is in the capture.
  [[nodiscard]] std::vector<std::string> links(const std::string& id) const {
    std::vector<std::string> lines;
    for (const incident::Link& link : incident::links_from(at(id))) {
      lines.push_back(fmt::format("{}{} {}/{}{} {}", name_of(link.meaning),
                                  link.is_optional ? "?" : "", link.target.group,
                                  to_string(link.target), link.resource ? "+" : "", link.path));
    }
    return lines;
  }

 private:
  static Name name_in(const std::string& id) {
    return make_name(id.substr(0, id.rfind('/')), "a", id.substr(id.rfind('/') + 1));
  }

  [[nodiscard]] std::unique_ptr<journal::Journal> import(Objects objects) const {
    std::string dump;
    for (const auto& [id, body] : objects) {
      const Name name = name_in(id);
      dump += fmt::format(
          "---\napiVersion: {}v1\nkind: {}\nmetadata:\n  namespace: a\n  name: {}\n  uid: {}\n{}\n",
          name.group.empty() ? "" : name.group + '/', name.kind, name.name, name.kind + name.name,
          body);
    }
    run_tool_json(
        {"import", "-f", scratch_.write("dump.yaml", dump), "--into", scratch_ / "journal"});
    return journal::Journal::open(scratch_ / "journal", journal::Access::read);
  }

  Scratch scratch_;
  std::unique_ptr<journal::Journal> journal_;
  core::HistoryReader reader_;
  incident::ObjectArchive archive_;
  incident::ClusterView cluster_;
};

TEST(Links, AWorkloadHasThoseOfItsPodTemplate) {
  const LinkedCluster cluster({{"/ConfigMap/settings", ""}, {"apps/Deployment/web", R"(
spec:
  template:
    spec:
      priorityClassName: high
      imagePullSecrets: [{name: registry}]
      volumes:
      - {name: tls, secret: {secretName: web-tls, optional: true}}
      - {name: all, projected: {sources: [{configMap: {name: settings}}]}}
      containers:
      - name: app
        env: [{name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}])"}});
  const std::string pod = " spec.template.spec.";
  EXPECT_THAT(
      cluster.links("apps/Deployment/web"),
      ElementsAre(
          "needs /ConfigMap/a/settings+" + pod + "volumes[all].projected.sources[0].configMap",
          "needs? /Secret/a/web-tls" + pod + "volumes[tls].secret.secretName",
          "needs /Secret/a/db" + pod + "containers[app].env[DB_PASSWORD].valueFrom.secretKeyRef",
          "needs /Secret/a/registry" + pod + "imagePullSecrets[registry]",
          "needs scheduling.k8s.io/PriorityClass/high" + pod + "priorityClassName"));
}

TEST(Links, SelectorsFollowKubernetes) {
  const LinkedCluster cluster({
      {"/Pod/one", "  labels: {app: web, tier: front}"},
      {"/Pod/three", "  labels: {app: db}"},
      {"/Pod/two", "  labels: {app: web}"},
      {"/Service/web", "spec: {selector: {app: web, tier: front}}"},
      {"/Service/manual", "spec: {selector: {}}"},
      {"discovery.k8s.io/EndpointSlice/web-x", "  labels: {kubernetes.io/service-name: web}"},
      {"policy/PodDisruptionBudget/all", "spec: {selector: {}}"},
      {"policy/PodDisruptionBudget/none", "spec: {}"},
      {"policy/PodDisruptionBudget/some", R"(spec: {selector: {matchExpressions: [
  {key: app, operator: In, values: [web, db, web]}, {key: tier, operator: DoesNotExist}]}})"},
  });
  EXPECT_THAT(cluster.links("/Service/web"),
              ElementsAre("selects /Pod/a/one+ spec.selector",
                          "manages discovery.k8s.io/EndpointSlice/a/web-x+ metadata.name"));
  EXPECT_THAT(cluster.links("/Service/manual"), IsEmpty());
  EXPECT_THAT(cluster.links("policy/PodDisruptionBudget/all"), testing::SizeIs(3));
  EXPECT_THAT(cluster.links("policy/PodDisruptionBudget/none"), IsEmpty());
  EXPECT_THAT(
      cluster.links("policy/PodDisruptionBudget/some"),
      ElementsAre("selects /Pod/a/three+ spec.selector", "selects /Pod/a/two+ spec.selector"));
}

TEST(Links, AReferenceMayGiveItsKindAndNamespace) {
  const LinkedCluster cluster({
      {"cert-manager.io/Certificate/web", "spec: {issuerRef: {kind: ClusterIssuer, name: acme}}"},
      {"kustomize.toolkit.fluxcd.io/Kustomization/apps", R"(
spec: {sourceRef: {kind: GitRepository, name: main, namespace: flux}}
status:
  conditions: [{type: Ready, status: "False", reason: HealthCheckFailed}]
  inventory: {entries: [{id: shop_web-api_apps_Deployment}, {id: _shop__Namespace},
                        {id: _system__x_rbac.authorization.k8s.io_ClusterRole}, {id: my_made_up_Value9}]})"},
      {"argoproj.io/Application/here",
       "status: {resources: [{kind: Service, namespace: b, name: x}]}"},
      {"argoproj.io/Application/remote",
       "spec: {destination: {name: edge}}\nstatus: {resources: [{kind: Service, name: x}]}"},
  });
  EXPECT_THAT(cluster.links("cert-manager.io/Certificate/web"),
              ElementsAre("needs cert-manager.io/ClusterIssuer/acme spec.issuerRef"));
  EXPECT_THAT(cluster.links("kustomize.toolkit.fluxcd.io/Kustomization/apps"),
              ElementsAre("needs source.toolkit.fluxcd.io/GitRepository/flux/main spec.sourceRef",
                          "manages apps/Deployment/shop/web-api status.inventory.entries[0].id",
                          "manages /Namespace/shop status.inventory.entries[1].id"));
  EXPECT_THAT(
      incident::unfollowed_links(cluster.at("kustomize.toolkit.fluxcd.io/Kustomization/apps")),
      ElementsAre(testing::HasSubstr("entries[3].id was not followed")));
  EXPECT_THAT(cluster.links("argoproj.io/Application/here"),
              ElementsAre("manages /Service/b/x status.resources[x]"));
  EXPECT_THAT(cluster.links("argoproj.io/Application/remote"), IsEmpty());
}

TEST(Links, OnlyAWorkerWithoutBootstrapDataWaitsForTheControlPlane) {
  const LinkedCluster cluster({
      {"cluster.x-k8s.io/Cluster/edge",
       "spec: {controlPlaneRef: {apiGroup: controlplane.example, kind: Plane, name: edge}}"},
      {"cluster.x-k8s.io/Machine/worker", "spec: {clusterName: edge}"},
      {"cluster.x-k8s.io/Machine/booting",
       "spec: {clusterName: edge, bootstrap: {dataSecretName: b}}"},
      {"cluster.x-k8s.io/Machine/member",
       "  labels: {cluster.x-k8s.io/control-plane: ''}\nspec: {clusterName: edge}"},
  });
  EXPECT_THAT(cluster.links("cluster.x-k8s.io/Machine/worker"),
              ElementsAre("needs controlplane.example/Plane/a/edge spec.clusterName"));
  EXPECT_THAT(cluster.links("cluster.x-k8s.io/Machine/booting"), IsEmpty());
  EXPECT_THAT(cluster.links("cluster.x-k8s.io/Machine/member"), IsEmpty());
}

TEST(Links, AFieldThatCannotBeFollowedIsNamed) {
  const LinkedCluster cluster(
      {{"other.example/Till/one", ""},
       {"example.com/Shop/north", "spec: {till: one, password: two, rest: [x]}"}},
      R"(
kind: Shop
group: example.com
relations:
- {meaning: needs, kind: Till, field: [spec.till, spec.password, spec.rest]}
- {meaning: needs, field: spec.till})");
  EXPECT_THAT(cluster.links("example.com/Shop/north"),
              ElementsAre("needs other.example/Till/a/one+ spec.till"));
  EXPECT_THAT(
      incident::unfollowed_links(cluster.at("example.com/Shop/north")),
      ElementsAre(testing::HasSubstr("spec.password was not followed, because a value is hidden"),
                  testing::HasSubstr("spec.rest is a list"),
                  testing::HasSubstr("spec.till names no kind")));
}

}  // namespace
}  // namespace recount::test
