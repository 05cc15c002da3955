#include <gmock/gmock.h>

#include <recount/kinds/claim.hpp>
#include <recount/kinds/cluster_version.hpp>
#include <recount/kinds/control_plane.hpp>
#include <recount/kinds/generic.hpp>
#include <recount/kinds/provider.hpp>
#include <recount/kinds/provisioning_request.hpp>
#include <recount/kinds/readiness_check.hpp>
#include <recount/kinds/rollout.hpp>
#include <recount/matchers.hpp>
#include <recount/test_kit.hpp>

#include "kinds.hpp"

namespace frozen {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

Condition holding(std::string type, std::string reason = {}) {
  return {.type = std::move(type), .status = Truth::yes, .reason = std::move(reason)};
}

void drive_workloads(Engine& engine) {
  using namespace workload;
  const Labels labels{{"app", "web"}, {StatefulSet::revision_label, "r1"}};
  const Selector selector{
      .labels = Labels(Labels::Map{{"app", "web"}}),
      .requirements = {{.key = "old", .test = Selector::Operator::does_not_exist, .values = {}}}};
  EXPECT_TRUE(selector.matches(labels) && labels.includes(selector.labels));
  EXPECT_EQ(labels.find("app"), labels.to_map().at("app"));
  const Pod::Observed running{
      .phase = Pod::Phase::running, .ready = holding("Ready"), .deleting = false, .labels = labels};

  const Deployment::Spec spec{.replicas = 1,
                              .pod_template = TemplateId{1},
                              .selector = selector,
                              .recreate = false,
                              .max_surge = {.value = 1, .percent = false},
                              .max_unavailable = {.value = 0, .percent = true},
                              .progress_deadline = 30s,
                              .paused = false};
  EXPECT_EQ(spec.surge() - spec.allowance(), 1);
  const auto web = engine.create<Deployment>("shop", "web", Deployment::Observed{.spec = spec},
                                             CreateFailed{.error = "quota"}, Scaled{.replicas = 2});
  const RolloutStep rollout = next_step(web.data(), members(web.children<ReplicaSet>()));
  EXPECT_TRUE(rollout.create == 2 && rollout.resizes.empty() && rollout.waiting_for.empty());
  const auto set =
      engine.create<ReplicaSet>("shop", "web-1",
                                ReplicaSet::Observed{.spec = {.replicas = 2,
                                                              .min_ready = 0s,
                                                              .selector = selector,
                                                              .template_labels = labels,
                                                              .pod_template = TemplateId{1}},
                                                     .labels = labels});
  set.link(web).check();
  engine.create<Pod>("shop", "web-1-a", running).link(set).check();
  const auto broken = engine.create<Pod>(
      "shop", "web-1-b",
      Pod::Observed{.phase = Pod::Phase::pending,
                    .labels = labels,
                    .obstacles = {{.reason = "ImagePullBackOff", .message = "no such image"}}});
  broken.link(set).check();
  broken.send(DeletionStarted{}).check();
  const std::vector<Member<Pod>> pods = members(set.children<Pod>());
  EXPECT_TRUE(pods[0].name == "web-1-a" && pods[0].summary.ready && !pods[0].summary.is_terminal());
  const ScalingStep scaling = next_step(set.data(), pods);
  EXPECT_TRUE(scaling.create == 1 && scaling.remove.empty());
  EXPECT_EQ(set.view()->summary.available, 1);
  EXPECT_THAT(web, HasCount("readyReplicas", 1));
  set.send(Scaled{0}).check();
  set.send(DeleteFailed{.error = "forbidden"}).check();
  EXPECT_EQ(set.data().spec.replicas, 0);

  const auto db = engine.create<StatefulSet>("shop", "db",
                                             StatefulSet::Observed{.spec = {.replicas = 2,
                                                                            .min_ready = 0s,
                                                                            .selector = selector,
                                                                            .on_delete = false,
                                                                            .partition = 0,
                                                                            .first_ordinal = 0,
                                                                            .parallel = false},
                                                                   .current_revision = "r1",
                                                                   .update_revision = "r1"});
  engine.create<Pod>("shop", "db-0", running).link(db).check();
  const OrdinalStep step = next_step("db", db.data(), members(db.children<Pod>()), engine.now());
  EXPECT_TRUE(step.create.at(0).revision == "r1" && step.remove.empty() &&
              step.waiting_for.empty());
  EXPECT_EQ(StatefulSet::ordinal_of(step.create.at(0).pod, "db"), Replicas{1});
}

void drive_crossplane(Engine& engine) {
  using namespace crossplane;
  const Parameters parameters{{"region", "eu"}};
  const auto bucket = engine.create<Managed>(
      make_name("s3.example/Bucket", "", "logs"),
      Managed::Specified{.parameters = parameters,
                         .external_name = "logs",
                         .paused = false,
                         .policies = {"*"},
                         .deletion_policy = Managed::DeletionPolicy::remove},
      Managed::Finalizers{.others = {"backup"}},
      Managed::CreateMarks{.pending = engine.now(), .succeeded = engine.now(), .failed = {}});
  const Managed::Observation found{
      .exists = true, .up_to_date = true, .verdict = Managed::Verdict::available(), .defaults = {}};
  const Managed::Data data = bucket.data();
  EXPECT_TRUE(data.external_name() == "logs" && !data.marks.is_incomplete());
  EXPECT_EQ(course_of(data, {}), Managed::Course::observe);
  bucket
      .send(Managed::Reconciled{.course = course_of(data, {}, found, engine.now()),
                                .observation = found,
                                .failure = {},
                                .created_name = {},
                                .generation = {}})
      .check();
  const std::vector<ReadinessCheck> checks{
      AlwaysReady{}, NonEmpty{.path = "arn"},
      MatchField{.path = "size", .value = FieldValue(std::int64_t{3})},
      MatchCondition{.type = "Ready", .status = Truth::yes}};
  const bool ready =
      is_ready(checks, Fields{{"arn", "a"}, {"size", std::int64_t{3}}}, bucket.status());

  const auto store = engine.create<Composite>(
      "", "store", Composite::Specified{.parameters = parameters, .paused = false});
  bucket.link(store).check();
  engine
      .create<generic::Object>(
          make_name("ConfigMap", "", "settings"),
          generic::Object::Observed{.phase = "Active",
                                    .conditions = {{.type = "Ready", .status = Truth::yes}}},
          generic::Object::DeletionStarted{})
      .link(store)
      .check();
  store
      .send(Composite::Reconciled{
          .children =
              {{{.role = "logs", .resource = bucket.name(), .ready = ready, .applied = true}}},
          .ready = {},
          .conditions = {{.condition = holding("Backed"), .for_claim = true}},
          .responsive = true,
          .failure = {}})
      .check();
  const auto claim = engine.create<Claim>(
      "shop", "store",
      Claim::Specified{.parameters = parameters, .paused = false, .foreground = true});
  store.link(claim).check();
  claim.send(Claim::Reconciled{.deleted_composite = false, .failure = {}}).check();
  EXPECT_THAT(claim, testing::AllOf(HasCondition("Ready", true), HasCondition("Backed", true)));
  claim.send(DeletionStarted{}).check();
  claim
      .send(Claim::Reconciled{
          .failure = Failure{.stage = Stage::delete_composite, .error = "no", .conflict = false}})
      .check();
  EXPECT_THAT(claim, HasCondition("Synced", false));
  EXPECT_TRUE(claim.data().common.deleting && store.data().spec.parameters == parameters);
}

void drive_release(Engine& engine) {
  using namespace release;
  using CV = ClusterVersion;
  const Manifest map{.file = "0000_20_db_00.yaml",
                     .object = make_name("ConfigMap", "db", "settings"),
                     .versions = {},
                     .capabilities = {},
                     .run_level_label = {},
                     .deletes = false};
  const Payload payload({map, gate("0000_20_db_01.yaml", "db")});
  EXPECT_TRUE(payload.manifests()[1].is_gate() && !map.is_job() &&
              task_at(payload, 0).is_of(map.object));
  EXPECT_EQ(payload.manifests()[1].versions.at("operator"), version_of_release);
  EXPECT_EQ(place_of(map.file)->level + place_of(map.file)->component, "20db");
  const Lane lane = payload.plan(Mode::updating).at(0).at(0);
  EXPECT_EQ(lane.end - lane.first, 2);

  const auto version = engine.create<CV>(
      "", "version",
      CV::SettingsChanged{.settings = {.unmanaged = {}, .disabled_capabilities = {"Console"}}},
      CV::PayloadLoaded{
          .version = "2.0.0", .payload = payload, .is_verified = true, .needs_writes = true},
      CV::UpdateRequested{.target = {.version = "2.0.0", .image = "release:2", .force = false}},
      CV::NamespaceObserved{.name = "db", .run_level_label = "1"},
      CV::WorkloadObserved{.workload = make_name("apps/Deployment", "db", "db"), .conditions = {}},
      CV::ControllerFailed{.error = "no lease"}, CV::ControllerRestarted{}, CV::PassStarted{});
  const Write write = version.data().pass.writes.at(0);
  EXPECT_EQ(to_string(write.task), R"(configmap "db/settings" (1 of 2))");
  version.send(CV::ManifestFailed{.write = write, .error = WriteError::forbidden, .detail = "no"})
      .check();
  const Fault fault = version.data().pass.faults.at(0);
  EXPECT_TRUE(fault.blocks && !fault.is_of_gate() && fault.task.index == 1 &&
              fault.reason == name_of(WriteError::forbidden));
  EXPECT_THAT(fault.message, testing::HasSubstr("forbidden"));
  version.send(CV::ManifestApplied{.write = write, .was_skipped = false}).check();
  const auto db = engine.create<ClusterOperator>("", "db", ClusterOperator::healthy_at("2.0.0"));
  db.link(version).check();
  EXPECT_TRUE(db.view()->summary.has("Available", Truth::yes) &&
              db.view()->summary.version() == "2.0.0");
  const CV::Data data = version.data();
  EXPECT_TRUE(data.history.at(0).is_completed && data.target.version == data.history.at(0).version);
  EXPECT_TRUE(data.pass.mode == Mode::reconciling && data.payload == payload &&
              data.pass.count(Fate::failed) == 0);
  version
      .send(CV::UpgradeHeld{.objection = Objection{.reason = "AdminAckRequired", .message = "ack"}})
      .check();
  version.send(CV::UpdateRequested{{"3.0.0"}}).check();
  version.send(CV::PayloadRejected{.objection = {"RetrievePayload", "no such image"}}).check();
  EXPECT_THAT(version, HasCondition("ReleaseAccepted", false, "RetrievePayload"));
}

void drive_control_plane(Engine& engine) {
  using namespace control_plane;
  const Recipe recipe{.version = "v1.30.4",
                      .server_config = ConfigId{1},
                      .bootstrap_config = ConfigId{2},
                      .infrastructure = "Template.example/small"};
  const ControlPlane::Spec spec{.recipe = recipe,
                                .replicas = 1,
                                .max_surge = 1,
                                .cluster = {},
                                .failure_domains = {{"a"}},
                                .has_external_etcd = false,
                                .paused = false,
                                .rollout_after = {},
                                .renew_before = {}};
  for (const std::string_view kind : {ControlPlane::kind, ControlPlane::kubeadm_kind}) {
    const auto plane = engine.create<ControlPlane>(
        make_name(kind, "fleet", "edge"), ControlPlane::Specified{.spec = spec},
        ControlPlane::Probed{.initialized = true, .has_kubeconfig = true, .ready_nodes = 1});
    const Step step = next_step(plane.data());
    EXPECT_TRUE(step.is_due() && step.action == Step::Action::create && step.machine.empty() &&
                step.waits_for.empty());
    EXPECT_EQ(to_string(step), "create a Machine in " + step.failure_domain);
    ClusterMachine::Observed healthy = ClusterMachine::Observed::healthy(recipe);
    healthy.failure_domain = step.failure_domain;
    EXPECT_TRUE(healthy.phase == ClusterMachine::Phase::running && healthy.is_true("Ready"));
    const auto machine = engine.create<ClusterMachine>("fleet", plane.name().kind, healthy);
    machine.link(plane).check();
    EXPECT_THAT(plane, HasCount("readyReplicas", 1));
    plane.send(ControlPlane::Scaled{.replicas = 3}).check();
    machine.send(DeletionStarted{}).check();
    EXPECT_EQ(plane.data().spec.replicas, 3);
  }
}

void drive_provisioning(Engine& engine) {
  using namespace provisioning;
  const Request::Specified specified{.spec = {.input = "site",
                                              .policy_namespace = {},
                                              .installation_limit = 1h,
                                              .configuration_limit = 1h,
                                              .nodes = 1}};
  const auto request = engine.create<Request>(
      "", "site", specified, Request::Prepared{.failure = {}, .unmatched_nodes = {}});
  EXPECT_THAT(orders(request.data()), ElementsAre(Order::apply_hardware));
  EXPECT_TRUE(needs_rendering(request.data()) &&
              request.data().standing.phase == Phase::progressing);
  engine
      .create<Hardware>("hub", "site",
                        Hardware::Observed{.conditions = {holding("Provisioned", "Completed")},
                                           .transaction = 0,
                                           .observed_transaction = 0,
                                           .deleting = false})
      .link(request)
      .check();
  engine
      .create<ClusterInstance>(
          "site", "site",
          ClusterInstance::Observed{.conditions = {holding("Provisioned", "Completed")},
                                    .deleting = false})
      .link(request)
      .check();
  engine
      .create<Policy>("site", "ztp.base",
                      Policy::Observed{.compliance = Policy::Compliance::compliant,
                                       .remediation = Policy::Remediation::enforce,
                                       .is_root = false})
      .link(request)
      .check();
  engine
      .create<ManagedCluster>("", "site",
                              ManagedCluster::Observed{.is_accepted = true,
                                                       .has_joined = true,
                                                       .is_available = true,
                                                       .is_ztp_done = false,
                                                       .deleting = false})
      .link(request)
      .check();
  request.send(Request::Prepared{}).check();
  EXPECT_TRUE(request.data().standing.is_true(Stage::hardware)) << request.status();

  const auto old = engine.create<Request>(
      make_name(Request::kind_of_2024, "", "old"), specified,
      Request::Prepared{
          Request::Failure{.stage = Stage::rendering, .error = "no hosts", .is_internal = false}});
  EXPECT_THAT(orders(old.data()), IsEmpty());
  EXPECT_THAT(old, HasCondition("ClusterInstanceRendered", false));
  old.send(DeletionStarted{}).check();
  EXPECT_TRUE(old.data().deleting);
}

struct Cloud : crossplane::Provider {
  using External = crossplane::External;
  using Managed = crossplane::Managed;

  void connect(const External& resource) override { calls.push_back(resource.name.name); }
  Managed::Observation observe(const External& resource) override {
    return {.exists = !region.empty(),
            .up_to_date = region == resource.parameters.at("region"),
            .verdict = resource.stop.stop_requested() ? Managed::Verdict::unavailable("stopped")
                                                      : Managed::Verdict::creating()};
  }
  std::string create(const External& resource) override {
    if (std::exchange(times_out, false)) throw crossplane::CreationInDoubt("timeout");
    update(resource);
    return "id-" + std::to_string(number(resource.incarnation));
  }
  void update(const External& resource) override { region = resource.parameters.at("region"); }
  void remove(const External& resource) override {
    if (!resource.external_name.empty()) region.clear();
  }

  std::vector<std::string> calls;
  std::string region;
  bool times_out = true;
};

TEST(BuiltInKinds, AreDriven) {
  TestKit kit(all_rules());
  drive_built_in_kinds(kit.engine());
  EXPECT_THAT(kit.replay_differences(), IsEmpty());
}

TEST(BuiltInKinds, HaveTheirProfiles) {
  for (const Profile& profile :
       {workload::terminating_replicas, release::current, release::doc2019, release::staged,
        release::serial, release::namespace_gate, control_plane::legacy_counts,
        control_plane::fixed_counts, control_plane::v1beta2_counts, provisioning::o2ims_2024,
        provisioning::o2ims_2026}) {
    EXPECT_NO_THROW(all_rules().choose(profile.name));
  }
}

TEST(BuiltInKinds, ManageAnExternalResource) {
  using namespace crossplane;
  Cloud cloud;
  const ProviderOptions options{.management_policies = true,
                                .supported_policies = {},
                                .deterministic_names = true,
                                .creation_grace = 1s,
                                .poll_interval = 1min};
  TestKit kit(all_rules(), [&](Runtime& runtime) {
    runtime.reconcile<Managed>(ManagedReconciler(cloud, options));
  });
  const auto bucket = kit->create<Managed>("", "logs", Managed::Specified{{{"region", "eu"}}});
  kit.advance(1min);
  EXPECT_EQ(cloud.region + cloud.calls.at(0), "eulogs");
  bucket.send(DeletionStarted{}).check();
  kit.advance(1min);
  EXPECT_TRUE(cloud.region.empty() && !bucket.exists());
}

}  // namespace

Rules all_rules() {
  return Rules::of<Depot, workload::Deployment, workload::StatefulSet, crossplane::Claim,
                   release::ClusterVersion, control_plane::ControlPlane, provisioning::Request>();
}

void drive_built_in_kinds(Engine& engine) {
  drive_workloads(engine);
  drive_crossplane(engine);
  drive_release(engine);
  drive_control_plane(engine);
  drive_provisioning(engine);
}

}  // namespace frozen
