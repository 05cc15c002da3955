// Tests what happens when a later release of a host opens a journal with a changed machine.
#include <gmock/gmock.h>

#include <recount/machine.hpp>
#include <recount/upkeep.hpp>

#include "journal/journal.hpp"
#include "tests/support/host.hpp"
#include "tests/support/ledger.hpp"
#include "tests/support/tool.hpp"

namespace recount::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

struct HeatedV1 {
  static constexpr Tag tag{"Heated", 1};
  int degrees = 0;
  RECOUNT_FIELDS(degrees)
};

struct Heated {
  static constexpr Tag tag{"Heated", 2};
  int degrees = 0;
  std::string by;
  RECOUNT_FIELDS(degrees, by)

  using Previous = HeatedV1;
  static Heated upgrade(const HeatedV1& old) { return {old.degrees, "someone"}; }
};

// Adds the same field as Heated, but by mistake keeps version 1.
struct HeatedWithoutNewVersion {
  static constexpr Tag tag{"Heated", 1};
  int degrees = 0;
  std::string by;
  RECOUNT_FIELDS(degrees, by)
};

struct Water {
  int degrees = 0;
  RECOUNT_FIELDS(degrees)
  bool operator==(const Water&) const = default;
};

struct CountedWater {
  int heatings = 0;
  int degrees = 0;
  RECOUNT_FIELDS(heatings, degrees)
  bool operator==(const CountedWater&) const = default;
};

struct UpgradedWater {
  static constexpr Tag tag{"Water", 2};
  int heatings = 0;
  int degrees = 0;
  RECOUNT_FIELDS(heatings, degrees)
  bool operator==(const UpgradedWater&) const = default;

  using Previous = Water;
  static UpgradedWater upgrade(const Water& old) { return {.degrees = old.degrees}; }
};

template <class Event, std::uint32_t its_revision, int boiling_point, Literal cool = "Cool",
          class ItsData = Water>
// One kind, whose event, revision, guard, state name and data each release can vary.
struct Kettle {
  static constexpr std::string_view kind = "test.example/Kettle";
  using Events = recount::Events<Event>;
  using Data = ItsData;

  static void heat(Data& data, const Event& event) {
    data.degrees += event.degrees;
    if constexpr (requires { data.heatings; }) ++data.heatings;
  }
  static bool boils(const Data& data) { return data.degrees >= boiling_point; }

  struct Front : Machine<Kettle> {
    static constexpr std::uint32_t revision = its_revision;
    static constexpr std::array renamed_states{RenamedState{"Cool", "Mild"}};
    using initial_state = Regions<State<cool>>;
    using transition_table = Table<Row<State<cool>, Event, Stay, heat>,
                                   Row<State<cool>, Then, State<"Boiling">, none, boils>>;
  };
  static const Definition definition;
};

template <class Event, std::uint32_t its_revision, int boiling_point, Literal cool, class ItsData>
constinit const Definition Kettle<Event, its_revision, boiling_point, cool, ItsData>::definition =
    define<Front>();

using First = Kettle<HeatedV1, 1, 100>;
using AtAltitude = Kettle<Heated, 2, 90>;
using RenamedAtSameRevision = Kettle<HeatedV1, 1, 100, "Tepid">;
using Renamed = Kettle<HeatedV1, 2, 100, "Tepid">;
using Counting = Kettle<HeatedV1, 2, 100, "Cool", CountedWater>;
using CountingAtSameRevision = Kettle<HeatedV1, 1, 100, "Cool", CountedWater>;
using Upgraded = Kettle<HeatedV1, 2, 90, "Mild", UpgradedWater>;
using SameEventVersion = Kettle<HeatedWithoutNewVersion, 2, 100>;

// A release that adds a timer.
struct Cooling {
  static constexpr std::string_view kind = First::kind;
  using Events = First::Events;
  using Data = Water;
  using Stood = After<"Stood", [](const Water&) { return std::chrono::hours(1); }>;

  struct Front : Machine<Cooling> {
    static constexpr std::uint32_t revision = 2;
    using initial_state = Regions<State<"Cool">>;
    using transition_table = Table<Row<State<"Cool">, HeatedV1, Stay, First::heat>,
                                   Row<State<"Cool">, Stood, State<"Cold">>>;
  };
  static const Definition definition;
};
constinit const Definition Cooling::definition = define<Front>();

struct Evolution : testing::Test {
  Evolution() {
    const Handle<First> kettle = host->create<First>("", "k");
    EXPECT_EQ(kettle.send(HeatedV1{95}), Outcome::applied);
    EXPECT_EQ(kettle.send(HeatedV1{1}), Outcome::applied);
    host->snapshot();
    host.close();
  }

  std::string state(const Rules& rules, const Arguments& more = {}) const {
    Arguments arguments{"status", "-f", host.folder()};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return run_tool_json(arguments, rules)["resources"][0]["state"][0];
  }

  // Opens the journal under those rules, and returns the message of the VersionError. Also checks
  // that the refusal changed no file.
  std::string open_error(const Rules& rules) {
    const auto before = host.scratch.contents();
    try {
      host.reopen(rules);
    } catch (const VersionError& error) {
      EXPECT_EQ(host.scratch.contents(), before);
      return error.what();
    }
    return "it opened";
  }

  Host host{Rules::of<First>()};
};

TEST_F(Evolution, ReplayUnderNewRulesReportsTheDifferences) {
  const Rules rules = Rules::of<AtAltitude>();
  EXPECT_EQ(state(rules), "Cool");
  const ToolResult printed = run_tool({"replay", "-f", host.folder()}, rules);
  EXPECT_EQ(printed.exit, 0);
  EXPECT_THAT(printed.out, testing::ContainsRegex("@3 +Kettle/k +state +Cool +Boiling"));
  EXPECT_THAT(printed.out,
              testing::ContainsRegex(
                  "@4 +Kettle/k +outcome +applied +refused: no row for Heated in Boiling"));
}

TEST_F(Evolution, AWriterUnderNewRulesRecordsTheDifference) {
  host.reopen(Rules::of<AtAltitude>());
  EXPECT_EQ(host->head(), Sequence{5});
  host.reopen(Rules::of<AtAltitude>());
  EXPECT_EQ(host->head(), Sequence{5});
  host.close();
  EXPECT_EQ(state({}), "Boiling");
  EXPECT_EQ(state({}, {"--at", "@4"}), "Cool");
  EXPECT_EQ(
      run_tool_json({"replay", "-f", host.folder()}, Rules::of<AtAltitude>())["deterministic"],
      true);
}

TEST_F(Evolution, AnOlderEventIsUpgraded) {
  host.reopen(Rules::of<AtAltitude>());
  const Handle<AtAltitude> kettle = host->find<AtAltitude>("", "k").value();
  EXPECT_EQ(kettle.data().degrees, 96);
  EXPECT_EQ(kettle.history().at(1).as<Heated>().value().by, "someone");
}

TEST_F(Evolution, ARetryMayComeFromTheNextRelease) {
  host.reopen(Rules::of<First>());
  const Outcome first = host->find<First>("", "k")->send(HeatedV1{1}, {.key = "k"});
  host.reopen(Rules::of<AtAltitude>());
  EXPECT_EQ(host->find<AtAltitude>("", "k")->send(Heated{1, "me"}, {.key = "k"}).sequence,
            first.sequence);
}

TEST_F(Evolution, ANewEventFieldNeedsANewVersion) {
  EXPECT_THAT(open_error(Rules::of<SameEventVersion>()),
              HasSubstr("version 1 of the event Heated of test.example/Kettle was written with "
                        "other fields (degrees: int); raise its version"));
}

TEST_F(Evolution, ANewFieldOfTheDataIsFilledFromTheEvents) {
  EXPECT_THAT(open_error(Rules::of<CountingAtSameRevision>()), HasSubstr("so raise its revision"));
  host.reopen(Rules::of<Counting>());
  EXPECT_EQ(host->find<Counting>("", "k")->data(), (CountedWater{.heatings = 2, .degrees = 96}));
}

TEST_F(Evolution, ARenamedStateKeepsItsOldNameInHistory) {
  host.reopen(Rules::of<Renamed>());
  const Handle<Renamed> kettle = host->find<Renamed>("", "k").value();
  EXPECT_TRUE(kettle.status().is_in("Tepid"));
  const std::vector<HistoryEntry> history = kettle.history();
  EXPECT_TRUE(history.front().status.is_in("Cool"));
  EXPECT_EQ(history.back().type, RecordType::ruleset);
  EXPECT_EQ(history.back().status, kettle.status());
}

TEST_F(Evolution, AnOlderBuildOpensPastANewerEventButCannotDecodeIt) {
  host.reopen(Rules::of<AtAltitude>());
  ASSERT_EQ(host->create<AtAltitude>("", "new").send(Heated{1, "me"}), Outcome::applied);
  host.reopen(Rules::of<First>());
  const Handle<First> kettle = host->find<First>("", "new").value();
  EXPECT_EQ(kettle.data().degrees, 1);
  EXPECT_THAT([&] { std::ignore = kettle.history().at(1).as<HeatedV1>(); },
              ThrowsMessage<VersionError>(HasSubstr("version 2 of the event Heated")));
}

TEST_F(Evolution, AChangedTableNeedsANewRevision) {
  EXPECT_THAT(open_error(Rules::of<RenamedAtSameRevision>()),
              HasSubstr("the table or the data of test.example/Kettle has changed"));
  const ToolResult printed =
      run_tool({"replay", "-f", host.folder()}, Rules::of<RenamedAtSameRevision>());
  EXPECT_EQ(printed.exit, 1);
  EXPECT_THAT(printed.out, HasSubstr("changed, at the same revision"));
}

TEST_F(Evolution, OnlyAWriterNeedsTheMachine) {
  EXPECT_THAT(open_error(Rules::of<Ledger>()),
              HasSubstr("writing needs the machine test.example/Kettle"));
  EXPECT_EQ(state({}), "Cool");
  EXPECT_THAT(run_tool({"replay", "-f", host.folder()}).err,
              HasSubstr("lacks the machine test.example/Kettle"));
}

TEST_F(Evolution, AnUnreadableSnapshotCostsOnlyALongerReplay) {
  host.reopen(Rules::of<First>());
  const std::string digest = host->digest();
  host.close();
  journal::Journal::open(host.folder(), journal::Access::write)
      ->put_snapshot({Sequence{4}, "nonsense"});
  host.reopen(Rules::of<First>());
  EXPECT_EQ(host->digest(), digest);
}

TEST(Rules, TwoMachinesCannotShareAName) {
  EXPECT_THAT(([] { std::ignore = Rules::of<First, AtAltitude>(); }),
              ThrowsMessage<UsageError>(HasSubstr("Kettle")));
}

// The events that heated the kettle "k" have been pruned, so only the base snapshot has their
// effect.
struct PrunedEvolution : Evolution {
  PrunedEvolution() {
    host.reopen(Rules::of<First>());
    add_records_and_snapshot<First>();
    host.close();
    EXPECT_EQ(prune(host.folder(), {.through = Sequence{100}, .rules = Rules::of<First>()}).base,
              Sequence{100});
  }

  template <class Kind>
  void add_records_and_snapshot() {
    const auto other = host->ensure<Kind>("", "other");
    for (int round = 0; round < 5000; ++round) other.post(HeatedV1{round % 2 == 0 ? 1 : -1});
    host->snapshot();
  }
};

TEST_F(PrunedEvolution, ABaseThatAMachineCannotReadIsRefused) {
  EXPECT_THAT(open_error(Rules::of<Counting>()),
              HasSubstr("its base has version 1 of the data of test.example/Kettle"));
  EXPECT_THAT(open_error(Rules::of<Renamed>()), HasSubstr("list it in renamed_states"));
}

TEST_F(PrunedEvolution, ABaseIsUpgradedAndReevaluatedUnderTheNewRules) {
  const Rules rules = Rules::of<Upgraded>();
  host.reopen(rules);
  EXPECT_EQ(host->ensure<Upgraded>("", "k").data().degrees, 96);
  EXPECT_TRUE(host->ensure<Upgraded>("", "k").status().is_in("Boiling"));
  EXPECT_TRUE(host->ensure<Upgraded>("", "other").status().is_in("Mild"));
  EXPECT_EQ(state({}), "Boiling");
  const std::string digest = host->digest();
  host.close();
  EXPECT_EQ(verify(host.folder(), rules).digest, digest);
  EXPECT_TRUE(verify(host.folder(), rules).is_sound());
}

TEST_F(PrunedEvolution, ANewCountdownStartsAtTheDeploy) {
  host.reopen(Rules::of<Cooling>());
  host.advance(std::chrono::minutes(59));
  EXPECT_TRUE(host->ensure<Cooling>("", "k").status().is_in("Cool"));
  host.advance(std::chrono::minutes(1));
  EXPECT_TRUE(host->ensure<Cooling>("", "k").status().is_in("Cold"));
}

TEST_F(PrunedEvolution, ASnapshotOfEarlierRulesCanBecomeTheBase) {
  const Rules rules = Rules::of<Upgraded>();
  host.reopen(rules);
  add_records_and_snapshot<Upgraded>();
  const std::string digest = host->digest();
  host.close();
  const Pruning pruned = prune(host.folder(), {.through = Sequence{5005}, .rules = rules});
  EXPECT_EQ(pruned.base, Sequence{5005});
  EXPECT_EQ(prune(host.folder(), {.through = Sequence{6000}, .rules = rules}).base, Sequence{6000});
  EXPECT_EQ(verify(host.folder(), rules).digest, digest);
}

}  // namespace
}  // namespace recount::test
