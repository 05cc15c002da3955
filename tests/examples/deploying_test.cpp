// Runs the examples in docs/deploying.md. The namespace `first` is a host's first release, and each
// other namespace is a second release that the host might deploy over it.

#include <gmock/gmock.h>

#include <recount/machine.hpp>
#include <recount/matchers.hpp>
#include <recount/upkeep.hpp>

#include "tests/support/host.hpp"

namespace recount::test::deploying {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

struct Started {
  static constexpr Tag tag{"Started"};
};
struct CaughtUp {
  static constexpr Tag tag{"CaughtUp"};
};
struct Pinned {
  static constexpr Tag tag{"Pinned"};
};
struct Resized {
  static constexpr Tag tag{"Resized"};
  int gib = 0;
  RECOUNT_FIELDS(gib)
};

using Starting = State<"Starting">;
using Syncing = State<"Syncing">;
using Running = State<"Running">;
using Serving = State<"Serving">;
using Failed = State<"Failed">;
using Movable = State<"Movable">;
using Fixed = State<"Fixed">;

// Adds up the sizes of its databases.
template <class Database>
struct ClusterOf {
  static constexpr std::string_view kind = "db.example/Cluster";
  using Events = recount::Events<Child<Database>>;
  struct Data {
    std::int64_t mib = 0;
    RECOUNT_FIELDS(mib)
    bool operator==(const Data&) const = default;
  };
};

template <class Cluster, class Database>
struct SummingMachine : Machine<Cluster> {
  static void add_size(typename Cluster::Data& data, const Child<Database>& child) {
    data.mib += child.delta(&Database::Summary::mib);
  }
  using initial_state = Regions<Running>;
  using transition_table = Table<Row<Running, Child<Database>, Stay, add_size>>;
};

namespace first {

struct Database {
  static constexpr std::string_view kind = "db.example/Database";
  using Events = recount::Events<Started, Resized, Pinned>;
  struct Data {
    int mib = 0;
    RECOUNT_FIELDS(mib)
    bool operator==(const Data&) const = default;
  };
  struct Summary {
    int mib = 0;
    bool operator==(const Summary&) const = default;
  };
  static const Definition definition;
};

constexpr auto resize = [](auto& data, const Resized& event) { data.mib = event.gib * 1000; };
using TimedOut = After<"StartTimeout", [](const auto&) { return 60s; }>;

struct DatabaseMachine : Machine<Database> {
  using initial_state = Regions<Starting, Movable>;
  // clang-format off
  using transition_table = Table<
      Row<Starting,                 Started,  Running>,
      Row<Starting,                 TimedOut, Failed>,
      Row<AnyOf<Starting, Running>, Resized,  Stay, resize>,
      Row<Movable,                  Pinned,   Fixed>>;
  // clang-format on
  static Database::Summary summary(const Data& data) { return {data.mib}; }
};
constinit const Definition Database::definition = define<DatabaseMachine>();

struct Cluster : ClusterOf<Database> {
  static const Definition definition;
};
constinit const Definition Cluster::definition = define<SummingMachine<Cluster, Database>>();

}  // namespace first

// Adds a state, shortens the delay, and changes the summary.
namespace synced {

using first::resize;

struct Database : first::Database {
  using Events = recount::Events<Started, CaughtUp, Resized, Pinned>;
  static const Definition definition;
};

using TimedOut = After<"StartTimeout", [](const auto&) { return 30s; }>;

struct DatabaseMachine : Machine<Database> {
  using initial_state = Regions<Starting, Movable>;
  static constexpr std::uint32_t revision = 2;
  // clang-format off
  using transition_table = Table<
      Row<Starting,                 Started,  Syncing>,
      Row<Syncing,                  CaughtUp, Running>,
      Row<Starting,                 TimedOut, Failed>,
      Row<AnyOf<Starting, Running>, Resized,  Stay, resize>,
      Row<Movable,                  Pinned,   Fixed>>;
  // clang-format on
  static Database::Summary summary(const Data& data, States states) {
    return {states.in<Failed>() ? 0 : data.mib};
  }
};
constinit const Definition Database::definition = define<DatabaseMachine>();

struct Cluster : ClusterOf<Database> {
  static const Definition definition;
};
constinit const Definition Cluster::definition = define<SummingMachine<Cluster, Database>>();

}  // namespace synced

// Adds a field to the data and to the summary.
namespace replicated {

using DataV1 = first::Database::Data;

struct Database : first::Database {
  struct Data {
    static constexpr Tag tag{"Database", 2};
    int mib = 0;
    int replicas = 3;
    RECOUNT_FIELDS(mib, replicas)
    bool operator==(const Data&) const = default;

    using Previous = DataV1;
    static Data upgrade(const DataV1& old) { return {.mib = old.mib, .replicas = 1}; }
  };
  struct Summary {
    int mib = 0;
    int replicas = 0;
    bool operator==(const Summary&) const = default;
  };
  static const Definition definition;
};

struct DatabaseMachine : Machine<Database> {
  static constexpr std::uint32_t revision = 2;
  using initial_state = first::DatabaseMachine::initial_state;
  using transition_table = first::DatabaseMachine::transition_table;
  static Database::Summary summary(const Data& data) {
    return {data.mib * data.replicas, data.replicas};
  }
};
constinit const Definition Database::definition = define<DatabaseMachine>();

struct Cluster : ClusterOf<Database> {
  static const Definition definition;
};
struct ClusterMachine : SummingMachine<Cluster, Database> {
  static void retally(Data& data, const Context& context) {
    data.mib = 0;
    context.each_child<Database>(
        [&](const Name& /*name*/, const Database::Summary& child) { data.mib += child.mib; });
  }
};
constinit const Definition Cluster::definition = define<ClusterMachine>();

}  // namespace replicated

// Retires an event with its region, and renames a state and a field.
namespace trimmed {

struct Database {
  static constexpr std::string_view kind = first::Database::kind;
  using Events = recount::Events<Started, Resized>;
  struct Data {
    int size_in_mib = 0;
    RECOUNT_FIELDS(size_in_mib)
    static constexpr std::array renamed_fields{RenamedField{"mib", "size_in_mib"}};
    bool operator==(const Data&) const = default;
  };
  static const Definition definition;
};

void resize(Database::Data& data, const Resized& event) { data.size_in_mib = event.gib * 1000; }

struct DatabaseMachine : Machine<Database> {
  static constexpr std::uint32_t revision = 2;
  static constexpr std::array renamed_states{
      RenamedState{"Running", "Serving"}, RenamedState{"Movable", ""}, RenamedState{"Fixed", ""}};
  using initial_state = Regions<Starting>;
  using transition_table =
      Table<Row<Starting, Started, Serving>, Row<Starting, first::TimedOut, Failed>,
            Row<AnyOf<Starting, Serving>, Resized, Stay, resize>>;
};
constinit const Definition Database::definition = define<DatabaseMachine>();

}  // namespace trimmed

constexpr auto resize = [](auto& data, const Resized& event) { data.mib = event.gib * 1024; };
constexpr auto is_within_limit = [](const auto&, const Resized& event) { return event.gib <= 100; };

template <class Database>
struct CorrectedMachine : Machine<Database> {
  static constexpr std::uint32_t revision = 2;
  using initial_state = Regions<Starting, Movable>;
  using transition_table =
      Table<Row<Starting, Started, Running>, Row<Starting, first::TimedOut, Failed>,
            Row<AnyOf<Starting, Running>, Resized, Stay, resize, is_within_limit>,
            Row<Movable, Pinned, Fixed>>;
  static first::Database::Summary summary(const typename Database::Data& data) {
    return {data.mib};
  }
};

// Corrects `resize`, and limits the size.
namespace corrected {

struct Database : first::Database {
  static const Definition definition;
};
constinit const Definition Database::definition = define<CorrectedMachine<Database>>();

}  // namespace corrected

// Also corrects the sizes that are stored.
namespace upgraded {

using DataV1 = first::Database::Data;

struct Database : first::Database {
  struct Data {
    static constexpr Tag tag{"Database", 2};
    int mib = 0;
    RECOUNT_FIELDS(mib)
    bool operator==(const Data&) const = default;

    using Previous = DataV1;
    static Data upgrade(const DataV1& old) { return {.mib = old.mib / 1000 * 1024}; }
  };
  static const Definition definition;
};
constinit const Definition Database::definition = define<CorrectedMachine<Database>>();

}  // namespace upgraded

// The first release has run a database of 10 GiB for a day. It took 45 seconds to start.
class Deploying : public testing::Test {
 protected:
  Deploying() {
    const auto orders = host->create<first::Database>("shop", "orders", Resized{10});
    host.advance(45s);
    orders.send(Started{}).check();
    host.advance(24h);
  }

  template <class Kind>
  Handle<Kind> get(std::string_view name) {
    return host->find<Kind>("shop", name).value();
  }

  // Puts both that database and a failed one of 5 GiB into a cluster.
  void add_cluster() {
    host.reopen(Rules::of<first::Cluster>());
    const auto cluster = host->create<first::Cluster>("shop", "main");
    get<first::Database>("orders").link(cluster).check();
    host->create<first::Database>("shop", "broken", Resized{5}).link(cluster).check();
    host.advance(60s);
  }

  // Stops the host, and previews a deploy at the time of its clock.
  DeployReport preview_of(const Rules& rules) {
    host.close();
    return preview(host.folder(), rules, {.now = host.now});
  }

  Host host{Rules::of<first::Database>()};
};

TEST_F(Deploying, AddsAState) {
  EXPECT_TRUE(preview_of(Rules::of<synced::Database>()).keeps_state());
  host.reopen(Rules::of<synced::Database>());
  EXPECT_THAT(get<synced::Database>("orders"), IsIn("Running"));
  const auto fresh = host->create<synced::Database>("shop", "fresh", Started{});
  EXPECT_THAT(fresh, IsIn("Syncing"));
  fresh.send(CaughtUp{}).check();
  EXPECT_THAT(fresh, IsIn("Running"));
}

TEST_F(Deploying, ChangesADelay) {
  host->create<first::Database>("shop", "waiting");
  host.reopen(Rules::of<synced::Database>());
  const auto fresh = host->create<synced::Database>("shop", "fresh");
  host.advance(30s);
  EXPECT_THAT(fresh, IsIn("Failed"));
  host.advance(29s);
  EXPECT_THAT(get<synced::Database>("waiting"), IsIn("Starting"));
  host.advance(1s);
  EXPECT_THAT(get<synced::Database>("waiting"), IsIn("Failed"));
  EXPECT_THAT(get<synced::Database>("orders"), IsIn("Running"));
}

TEST_F(Deploying, AddsAField) {
  using replicated::Database;
  host.reopen(Rules::of<Database>());
  EXPECT_EQ(get<Database>("orders").data(), (Database::Data{.mib = 10'000, .replicas = 1}));
  EXPECT_EQ(host->create<Database>("shop", "fresh").data().replicas, 3);
}

TEST_F(Deploying, RetiresAnEventAndRenames) {
  using trimmed::Database;
  get<first::Database>("orders").send(Pinned{}).check();
  EXPECT_THAT(preview_of(Rules::of<Database>().rebuild<Database>(2)).refusal,
              HasSubstr("the event Pinned of db.example/Database, which this build lacks"));

  host.reopen(Rules::of<Database>());
  const auto orders = get<Database>("orders");
  EXPECT_THAT(orders.status().states, ElementsAre("Serving"));
  EXPECT_EQ(orders.data().size_in_mib, 10'000);
  const std::vector<HistoryEntry> history = orders.history();
  ASSERT_EQ(history.size(), 5U);
  EXPECT_EQ(history[3].event, "Pinned");
  EXPECT_THAT(history[3].status.states, ElementsAre("Running", "Fixed"));
  EXPECT_EQ(history[4].type, RecordType::ruleset);
}

TEST_F(Deploying, CorrectsDataWithAnEvent) {
  host.reopen(Rules::of<corrected::Database>());
  const auto orders = get<corrected::Database>("orders");
  EXPECT_EQ(orders.data().mib, 10'000);
  orders.send(Resized{10}).check();
  EXPECT_EQ(orders.data().mib, 10'240);
}

TEST_F(Deploying, CorrectsDataWithAnUpgrade) {
  host.reopen(Rules::of<upgraded::Database>());
  EXPECT_EQ(get<upgraded::Database>("orders").data().mib, 10'240);
  host.reopen(Rules::of<upgraded::Database>());
  EXPECT_EQ(get<upgraded::Database>("orders").data().mib, 10'240);
}

TEST_F(Deploying, CorrectsDataWithARebuild) {
  using corrected::Database;
  host->create<first::Database>("shop", "huge", Resized{500}, Started{});
  const Rules rules = Rules::of<Database>().rebuild<Database>(2);
  const DeployReport report = preview_of(rules);
  EXPECT_FALSE(report.keeps_state());
  ASSERT_EQ(report.refused_events.size(), 1U);
  EXPECT_EQ(report.refused_events[0].name.name, "huge");

  host.reopen(rules);
  EXPECT_EQ(get<Database>("orders").data().mib, 10'240);
  EXPECT_EQ(get<Database>("huge").data().mib, 0);
  host.reopen(rules);
  EXPECT_THAT(host->deploy_report().kinds, IsEmpty());
}

TEST_F(Deploying, RollsBackAField) {
  host.reopen(Rules::of<replicated::Database>());
  get<replicated::Database>("orders").send(Resized{20}).check();
  const DeployReport report = preview_of(Rules::of<first::Database>());
  ASSERT_EQ(report.kinds.size(), 1U);
  EXPECT_THAT(report.kinds[0].dropped_fields, ElementsAre("replicas"));

  host.reopen(Rules::of<first::Database>());
  EXPECT_EQ(get<first::Database>("orders").data().mib, 20'000);
}

TEST_F(Deploying, RollsBackRenames) {
  host.reopen(Rules::of<trimmed::Database>());
  host.reopen(Rules::of<first::Database>());
  EXPECT_THAT(get<first::Database>("orders").status().states, ElementsAre("Running", "Movable"));
  EXPECT_EQ(get<first::Database>("orders").data().mib, 10'000);
}

TEST_F(Deploying, RollsBackOnceNoResourceIsInTheNewState) {
  host.reopen(Rules::of<synced::Database>());
  host->create<synced::Database>("shop", "fresh", Started{});
  EXPECT_THAT([&] { host.reopen(Rules::of<first::Database>()); },
              ThrowsMessage<VersionError>(HasSubstr("Syncing")));

  host.reopen(Rules::of<synced::Database>());
  for (const auto& view : host->list<synced::Database>({.state = "Syncing"}))
    view.handle.send(CaughtUp{}).check();
  host.reopen(Rules::of<first::Database>());
  EXPECT_THAT(get<first::Database>("fresh"), IsIn("Running"));
}

TEST_F(Deploying, TellsAParentOfAChangedSummary) {
  add_cluster();
  EXPECT_EQ(get<first::Cluster>("main").data().mib, 15'000);
  host.reopen(Rules::of<synced::Cluster>());
  EXPECT_EQ(get<synced::Cluster>("main").data().mib, 10'000);
}

TEST_F(Deploying, RetalliesAfterASummaryChangesType) {
  add_cluster();
  host.reopen(Rules::of<replicated::Cluster>());
  const auto cluster = get<replicated::Cluster>("main");
  EXPECT_EQ(cluster.data().mib, 15'000);
  host->create<replicated::Database>("shop", "fresh", Resized{1}).link(cluster).check();
  EXPECT_EQ(cluster.data().mib, 18'000);
}

TEST_F(Deploying, PreviewsABackupAfterACheckpoint) {
  const Rules old_rules = Rules::of<first::Database>();
  const Rules new_rules = Rules::of<synced::Database>();
  const std::string folder = host.folder();
  const std::string copy = host.scratch / "copy";

  // The batch keeps the idle engine from taking a snapshot, as if it were busy.
  host->batch([&] { backup(folder, copy); });
  EXPECT_THAT(preview(copy, new_rules).refusal, HasSubstr("run `checkpoint`"));
  EXPECT_THROW(checkpoint(copy, new_rules), VersionError);

  checkpoint(copy, old_rules);
  const DeployReport report = preview(copy, new_rules);
  EXPECT_TRUE(report.keeps_state()) << report.refusal;
}

TEST_F(Deploying, KeepsThePast) {
  const Sequence started = host->head();
  host->create<first::Database>("shop", "later");
  host.reopen(Rules::of<synced::Database>());
  EXPECT_THROW(static_cast<void>(host->at(started)), VersionError);
  EXPECT_TRUE(get<synced::Database>("orders").history().back().status.is_in("Running"));

  const Verification verification = verify(host.folder(), Rules::of<synced::Database>());
  EXPECT_TRUE(verification.is_sound());
  ASSERT_EQ(verification.unchecked.size(), 1U);
  EXPECT_EQ(verification.unchecked[0].last, host->head() - 1);
}

TEST_F(Deploying, GivesSubscribersOneRecord) {
  const Sequence before = host->head();
  host.reopen(Rules::of<trimmed::Database>());
  EXPECT_EQ(host->head(), before + 1);
  const JournalEntry entry = host->subscribe(before).next(0s).value();
  EXPECT_EQ(entry.type, RecordType::ruleset);
  EXPECT_EQ(entry.time, host.now);
  ASSERT_FALSE(entry.transitions.empty());
  EXPECT_EQ(entry.transitions[0].field, "state");
  EXPECT_EQ(std::get<std::string>(entry.transitions[0].value), "Serving");
}

}  // namespace recount::test::deploying
