// Runs the code samples from the docs. Each test contains a sample word for word, with the setup
// that the sample needs. tests/incident/manual_test.py checks that the docs and the code match.

#include <iostream>

#include <gmock/gmock.h>

#include <recount/explorer.hpp>
#include <recount/kinds/cluster_version.hpp>
#include <recount/kinds/control_plane.hpp>
#include <recount/kinds/provider.hpp>
#include <recount/kinds/provisioning_request.hpp>
#include <recount/machine.hpp>
#include <recount/matchers.hpp>
#include <recount/partitioned_replica.hpp>
#include <recount/test_kit.hpp>

#include "tests/support/hosting.hpp"
#include "tests/support/memory_database.hpp"
#include "tests/support/program.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/storage.hpp"

namespace recount::test {
namespace {

using namespace std::chrono_literals;

TEST(Samples, Links) {
  TestKit kit(Rules::of<Pool>());
  const auto pool = kit->create<Pool>("team", "slow");
  const auto volume = kit->create<Volume>("team", "data");
  volume.link(pool).check();
  volume.link<Pool>("team", "fast").check();
  EXPECT_THAT(pool, HasCount("replicas", 1));
  EXPECT_THAT(kit->create<Pool>("team", "fast"), HasCount("replicas", 1));
}

TEST(Samples, SubscriptionUnderRetention) {
  const Scratch scratch;
  const std::filesystem::path folder = scratch / "journal";
  const Rules rules = Rules::of<Volume>();
  Engine engine(folder, {.rules = rules, .retention = {.age = 24h * 30, .bytes = 10'000'000'000}});
  engine.create<Volume>("team", "data", Requested{"n1"}, Attached{"n1"});
  std::stop_source billed;
  const std::stop_token stop_token = billed.get_token();
  const auto bill = [&](const Name& /*name*/, const Attached& /*event*/) { billed.request_stop(); };

  Subscription subscription = engine.subscribe("billing");
  while (const std::optional<JournalEntry> entry = subscription.next(Duration::max(), stop_token)) {
    if (const std::optional<Attached> attached = entry->as<Attached>())
      bill(entry->name, *attached);
    subscription.acknowledge();
  }
  EXPECT_EQ(engine.cursors().at("billing"), engine.head());
}

TEST(Samples, Reconciler) {
  const Scratch scratch;
  Engine engine(scratch / "journal", {.rules = Rules::of<Volume>()});
  const auto log = [](const std::string& what) { ADD_FAILURE() << what; };
  auto attach = [tries = 0](const auto&... /*how*/) mutable {
    return ++tries < 3 ? std::optional<std::string>("busy") : std::nullopt;
  };

  Runtime runtime(engine,
                  {.on_failure = [&](const Runtime::Failure& failure) { log(failure.what); }});
  runtime.reconcile<Volume>({.workers = 4}, [&](Pass<Volume>& pass) {
    if (!pass.status.is_in("Attaching")) return Next::done();
    if (const auto error = attach(pass.name, pass.data.node, pass.stop)) {
      pass.send_result(PassFailed{*error});
      return Next::backoff();
    }
    pass.send_result(Attached{pass.data.node});
    return Next::after(1min);
  });
  runtime.start();
  EXPECT_EQ(engine.create<Volume>("team", "data", Requested{"n1"}).wait_for("Ready", 5min),
            Waited::met);
}

TEST(Samples, ACustomerFromStartToEnd) {
  const Scratch scratch;
  const std::filesystem::path folder = scratch / "journal";
  const Rules rules = Rules::of<Group>();
  const auto start_vm = [](Pass<Server>& /*pass*/) { return Next::done(); };
  const auto delete_vm = [](const std::string& vm) { return vm == "vm-17"; };

  const auto log = [](const LogMessage& message) { std::cerr << message << '\n'; };
  Engine engine(folder, {.rules = rules, .log = log});
  Runtime runtime(engine);
  runtime.reconcile<Server>({}, start_vm, [&](Pass<Server>& pass) {
    return delete_vm(pass.data.vm) ? Next::done() : Next::backoff();
  });
  const Handle<Group> group = engine.create<Group>("acme", "main");
  const Handle<Server> server = group.create<Server>("db-0", Placed{"east", "vm-17"});
  group.terminate().check();
  const std::vector<View<Server>> found = engine.list<Server>({.index = "vm", .value = "vm-17"});
  EXPECT_EQ(found.at(0).handle, server);
  runtime.start();
  EXPECT_EQ(group.wait_until([](const Status&) { return false; }, 5min), Waited::gone);
  const Forgetting forgotten = engine.forget({.spaces = {"acme"}});
  EXPECT_EQ(forgotten.resources, 2);
  const std::string body = engine.metrics().add(runtime.metrics()).text();
  EXPECT_THAT(body, testing::HasSubstr("recount_queue_depth"));
}

struct BackedUp {
  static constexpr Tag tag{"BackedUp"};
};
struct Archive {
  static constexpr std::string_view kind = "test.example/Archive";
  using Events = recount::Events<BackedUp>;
  struct Data {
    std::optional<Time> next;
    RECOUNT_FIELDS(next)
    bool operator==(const Data&) const = default;
  };
  static const Definition definition;
};

std::optional<Time> next_backup(const Archive::Data& data) { return data.next; }
void plan_backup(Archive::Data& data, const BackedUp& /*event*/, const Context& context) {
  data.next = std::chrono::floor<std::chrono::days>(context.now() - 2h) + 24h + 2h;
}

struct ArchiveMachine : Machine<Archive> {
  using Due = State<"Due">;
  using Idle = State<"Idle">;
  using initial_state = Regions<Due>;
  using transition_table =
      Table<Row<Due, BackedUp, Idle, plan_backup>, Row<Idle, At<"Nightly", next_backup>, Due>>;
};
constinit const Definition Archive::definition = define<ArchiveMachine>();

TEST(Samples, NightlySchedule) {
  std::vector<Duration> backups;
  TestKit kit(Rules::of<Archive>(), [&](Runtime& runtime) {
    runtime.reconcile<Archive>([&](Pass<Archive>& pass) {
      if (!pass.status.is_in("Due")) return Next::done();
      backups.push_back(pass.engine.now() - TestKit::start);
      pass.send(BackedUp{});
      return Next::done();
    });
  });
  kit->create<Archive>("", "a");
  kit.advance(30h);
  kit.restart(7 * 24h);
  kit.advance(24h);
  EXPECT_THAT(backups, testing::ElementsAre(0h, 2h, 26h, 7 * 24h + 30h, 9 * 24h + 2h));
}

// A database in memory stands in for PostgreSQL.
class ReplicaSamples : public testing::Test {
 protected:
  SharedJournal postgres(const std::string& /*connection*/, const std::string& name) {
    return database.journal(name);
  }

  MemoryDatabase database;
  Scratch scratch;
  std::string cache = scratch / "cache";
  std::string pod_name = "storage-0";
  std::string pod_address = "storage-0:8080";
  std::stop_source stopper;
  std::stop_token stop = stopper.get_token();
};

TEST_F(ReplicaSamples, Replica) {
  const auto attach = [&](Pass<Volume>& /*pass*/) {
    stopper.request_stop();
    return Next::done();
  };
  Replica replica(cache, postgres("host=db dbname=app", "volumes"), {.rules = Rules::of<Volume>()},
                  {.name = pod_name, .create = true});
  replica.lead().value().engine().create<Volume>("team", "data");
  while (std::optional<Term> term = replica.lead(stop)) {  // follows until it leads
    try {
      Runtime runtime(term->engine());
      runtime.reconcile<Volume>(attach);
      runtime.start();
      term->wait(stop);  // until it is deposed or stopped
    } catch (const Deposed&) {
      continue;  // the term has ended during the set-up
    }
  }
  EXPECT_EQ(replica.status().epoch, 2);
}

TEST_F(ReplicaSamples, Partitions) {
  const auto attach = [&](Pass<Volume>& /*pass*/) {
    stopper.request_stop();
    return Next::done();
  };
  PartitionedReplica replica(
      cache, postgres("host=db dbname=app", "volumes"), {.rules = Rules::of<Volume>()},
      {.name = pod_name, .create = true, .address = pod_address}, {.partitions = 8});
  const auto forward_or_retry = [](const std::optional<LeaderInfo>& /*leader*/) {};
  const std::jthread requests([&] {
    ASSERT_TRUE(eventually([&] {
      try {
        const auto create = [](Engine& engine) { engine.ensure<Volume>("team", "data"); };
        if (!replica.with_engine("team", create)) forward_or_retry(replica.leader_of("team"));
      } catch (const Deposed&) {
        return true;
      }
      return stop.stop_requested();
    }));
  });
  replica.run(stop, [&](std::uint32_t /*partition*/, Term& term) {
    Runtime runtime(term.engine());
    runtime.reconcile<Volume>(attach);
    runtime.start();
    term.wait();
  });
  EXPECT_EQ(database.backup().size(), 8);
}

TEST(Samples, Tests) {
  const auto attacher = [](Pass<Volume>& /*pass*/) { return Next::done(); };
  TestKit kit(Rules::of<Volume>(), [&](Runtime& runtime) { runtime.reconcile<Volume>(attacher); });
  const Handle<Volume> volume = kit->create<Volume>("team", "data", Requested{"n1"});
  kit.run_until_idle();
  kit.restart();
  kit.advance(30s);
  EXPECT_THAT(volume, IsIn("Stuck"));
  EXPECT_THAT(volume, HasCondition("Ready", false, "AttachTimeout"));
  EXPECT_THAT(kit.replay_differences(), testing::IsEmpty());

  const auto is_sane = [](const Pool::Data& pool, const Status&) { return pool.ready >= 0; };
  const Exploration found =
      Explorer::of<Pool>().invariant<Pool>("no count is negative", is_sane).run();
  EXPECT_THAT(found.broken, testing::IsEmpty()) << found;
  EXPECT_THAT(found.rows_never_taken, testing::IsEmpty());
}

TEST(Samples, ManagedResource) {
  using namespace recount::crossplane;
  struct : Provider {
    Managed::Observation observe(const External& /*bucket*/) override {
      return {.exists = !region.empty()};
    }
    std::string create(const External& bucket) override {
      return region = bucket.parameters.at("region");
    }
    void update(const External& /*bucket*/) override {}
    void remove(const External& /*bucket*/) override {}
    std::string region;
  } buckets;
  TestKit kit(Rules::of<Managed>());
  Engine& engine = kit.engine();
  Runtime& runtime = kit.runtime();

  runtime.reconcile<Managed>({.workers = 4, .kind = "s3.example/Bucket"},
                             ManagedReconciler(buckets));
  engine.create<Managed>(make_name("s3.example/Bucket", "", "logs"),
                         Managed::Specified{.parameters = {{"region", "eu"}}});
  kit.run_until_idle();
  EXPECT_EQ(buckets.region, "eu");
}

TEST(Samples, Release) {
  using namespace recount::release;
  TestKit kit(Rules::of<ClusterVersion>());
  Engine& engine = kit.engine();
  const Manifest deployment{"0000_20_db_00.yaml", make_name("apps/Deployment", "db", "db")};
  const auto apply = [&](const Manifest& manifest) { return manifest == deployment; };

  auto release = engine.create<ClusterVersion>(
      "", "version",
      ClusterVersion::PayloadLoaded{"2.0.0",
                                    Payload({deployment, gate("0000_20_db_01.yaml", "db")})},
      ClusterVersion::UpdateRequested{{"2.0.0"}});

  const ClusterVersion::Data data = release.data();
  for (const Write& write : data.pass.writes) {
    if (apply(data.payload.manifests()[write.task.index - 1])) {
      release.send(ClusterVersion::ManifestApplied{write}).check();
    } else {
      release.send(ClusterVersion::ManifestFailed{write, WriteError::other}).check();
    }
  }
  EXPECT_EQ(release.data().pass.fates.at(0), Fate::done);
}

TEST(Samples, ControlPlane) {
  TestKit kit(Rules::of<control_plane::ControlPlane>());
  Engine& engine = kit.engine();
  const control_plane::ControlPlane::Spec spec{.recipe = {"v1.30.4"}};
  const std::string name = "edge-1";

  using namespace recount::control_plane;
  auto plane = engine.create<ControlPlane>("default", "edge", ControlPlane::Specified{spec});
  plane.send(ControlPlane::Probed{.initialized = true}).check();

  const Step step = next_step(plane.data());
  if (step.is_due() && step.action == Step::Action::create)
    engine.create<ClusterMachine>("default", name, ClusterMachine::Observed{.recipe = spec.recipe})
        .link(plane)
        .check();
  if (step.is_due() && step.action == Step::Action::remove)
    engine.ensure<ClusterMachine>("default", step.machine).send(DeletionStarted{}).check();
  EXPECT_THAT(plane, HasCount("replicas", 1));
}

TEST(Samples, Provisioning) {
  TestKit kit(Rules::of<provisioning::Request>());
  Engine& engine = kit.engine();
  const std::string id = "site";
  const std::string parameters = "{}";
  const auto prepare = [](const auto& /*data*/) { return std::nullopt; };
  std::vector<provisioning::Order> done;
  const auto carry_out = [&](provisioning::Order order) { done.push_back(order); };

  using namespace recount::provisioning;
  auto request = engine.create<Request>("", id, Request::Specified{{.input = parameters}});

  std::optional<Request::Failure> failure = prepare(request.data());
  request.send(Request::Prepared{failure}).check();
  for (const Order order : orders(request.data())) carry_out(order);
  EXPECT_THAT(done, testing::ElementsAre(Order::apply_hardware));
}

}  // namespace
}  // namespace recount::test
