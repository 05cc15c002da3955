// Tests that a stored value never lands in another field unless the rename is declared.
#include "tests/core/deploy/deployed_host.hpp"

namespace recount::test::builds {
namespace {

struct InGb {
  static constexpr Tag tag{"Sized"};
  int gb = 0;
  RECOUNT_FIELDS(gb)
  bool operator==(const InGb&) const = default;
};
struct InIops {
  static constexpr Tag tag{"Sized"};
  int iops = 0;
  RECOUNT_FIELDS(iops)
  bool operator==(const InIops&) const = default;
};
struct InGigabytes {
  static constexpr Tag tag{"Sized"};
  static constexpr std::array renamed_fields{recount::RenamedField{"gb", "gigabytes"}};
  int gigabytes = 0;
  RECOUNT_FIELDS(gigabytes)
  bool operator==(const InGigabytes&) const = default;
};

// The event's only field is copied into the data's only field.
template <class Event, class ItsData = InGb, std::uint32_t its_revision = 1, bool built_in = false>
struct Disk {
  static constexpr std::string_view kind = "test.example/Disk";
  using Events = recount::Events<Event>;
  using Data = ItsData;
  static void resize(Data& disk, const Event& event) {
    const auto& [size] = event;
    disk = {built_in ? size * static_cast<int>(its_revision) : size};
  }
  struct Front : Machine<Disk> {
    static constexpr std::uint32_t revision = its_revision;
    static constexpr bool is_built_in = built_in;
    using initial_state = Regions<State<"Made">>;
    using transition_table = Table<Row<State<"Made">, Event, Stay, resize>>;
  };
  static const Definition definition;
};
template <class Event, class ItsData, std::uint32_t its_revision, bool built_in>
constinit const Definition Disk<Event, ItsData, its_revision, built_in>::definition =
    define<Front>();

struct InSeconds {
  std::chrono::seconds wait{};
  RECOUNT_FIELDS(wait)
  bool operator==(const InSeconds&) const = default;
};
struct InMilliseconds {
  std::chrono::milliseconds wait{};
  RECOUNT_FIELDS(wait)
  bool operator==(const InMilliseconds&) const = default;
};

// Up leads from the first state to the second, and then to the third. From the second revision on,
// the machine says that B was renamed to C, and C to D.
template <std::uint32_t its_revision, Literal second, Literal third, class ItsData = InSeconds,
          Literal name = "test.example/Steps">
struct Steps {
  static constexpr std::string_view kind = name.view();
  using Events = recount::Events<Up>;
  using Data = ItsData;
  struct Front : Machine<Steps> {
    static constexpr std::uint32_t revision = its_revision;
    static constexpr std::array all_renames{RenamedState{"B", "C"}, RenamedState{"C", "D"}};
    static constexpr std::span renamed_states{all_renames.data(), its_revision - 1};
    static void wait(Data& data) { data.wait += 1min; }
    using initial_state = Regions<State<"A">>;
    using transition_table =
        Table<Row<State<"A">, Up, State<second>, wait>, Row<State<second>, Up, State<third>>>;
  };
  static const Definition definition;
};
template <std::uint32_t its_revision, Literal second, Literal third, class ItsData, Literal name>
constinit const Definition Steps<its_revision, second, third, ItsData, name>::definition =
    define<Front>();
using FirstSteps = Steps<1, "B", "Z">;

struct Renames : DeployedHost {
  template <class Kind>
  void create(const auto& event) {
    host.reopen(Rules::of<Kind>());
    host->create<Kind>("", "a", event);
  }
};

TEST_F(Renames, OfAnEventsFieldMustBeDeclared) {
  create<Disk<InGb>>(InGb{500});
  EXPECT_THAT(refusal(Rules::of<Disk<InIops>>()),
              testing::EndsWith("static constexpr std::array renamed_fields{"
                                R"(recount::RenamedField{"gb", "iops"}};)"));
  EXPECT_EQ(open<Disk<InGigabytes>>().history().at(1).as<InGigabytes>(), InGigabytes{500});
  host.close();
  EXPECT_THAT(run_tool({"timeline", "--events", "-f", host.folder()}).out,
              HasSubstr("gigabytes=500"));
  EXPECT_EQ(open<Disk<InGb>>().data().gb, 500);
}

TEST_F(Renames, CanBeRolledBackOnAJournalThatNeverHadTheOldName) {
  create<Disk<InGigabytes, InGigabytes, 2>>(InGigabytes{500});
  host.close();
  prune(host.folder(), {.through = Sequence::last});
  EXPECT_EQ(open<Disk<InGb>>().data().gb, 500);
}

TEST_F(Renames, OfADataFieldMustBeDeclaredOnceItsEventsAreGone) {
  create<Disk<InGb>>(InGb{500});
  host.close();
  prune(host.folder(), {.through = Sequence::last});
  EXPECT_THAT(refusal(Rules::of<Disk<InGb, InIops, 2>>()),
              HasSubstr(R"(RenamedField{"gb", "iops"})"));
  EXPECT_EQ((open<Disk<InGb, InGigabytes, 2>>().data().gigabytes), 500);
}

TEST_F(Renames, OfAStateMayReuseTheOldName) {
  using Reusing = Steps<2, "B", "C">;
  create<FirstSteps>(Up{});
  EXPECT_THAT(open<Reusing>(), IsIn("C"));
  EXPECT_THAT(open<FirstSteps>(), IsIn("B"));
  open<Reusing>();
  host->create<Reusing>("", "b", Up{});
  EXPECT_THAT(open<Reusing>("b"), IsIn("B"));
  EXPECT_THAT(refusal(Rules::of<FirstSteps>()), HasSubstr("the state B"));
}

TEST_F(Renames, OfAStateAreFollowedAcrossASkippedRelease) {
  create<FirstSteps>(Up{});
  host.close();
  prune(host.folder(), {.through = Sequence::last});
  EXPECT_THAT((open<Steps<3, "D", "Z">>()), IsIn("D"));
}

TEST_F(Renames, AFieldMayChangeItsTypeIfARebuildGivesTheSameValue) {
  create<FirstSteps>(Up{});
  EXPECT_EQ((open<Steps<2, "C", "Z", InMilliseconds>>().data().wait), 1min);
}

TEST_F(Renames, TwoKindsMayHaveTheSameEvents) {
  using Other = Steps<1, "B", "Z", InSeconds, "test.example/Other">;
  host.reopen(Rules::of<FirstSteps, Other>());
  host->create<FirstSteps>("", "a", Up{});
  EXPECT_THAT(host->create<Other>("", "b", Up{}), IsIn("B"));
}

TEST_F(Renames, ARevisedBuiltInKindIsNeverRefused) {
  create<Disk<InGb>>(InGb{500});
  host->create<Disk<InGb>>("", "b");
  host->snapshot();
  find<Disk<InGb>>("b").send(InGb{1}).check();
  kill();
  using Revised = Disk<InGb, InGb, 2, true>;
  EXPECT_EQ(open<Revised>().data().gb, 500);
  EXPECT_EQ(find<Revised>("b").data().gb, 2);

  // The past of the host's own kinds stays readable.
  host.reopen(Rules::of<Revised, First>());
  const Past past = host->at(find<Revised>("b").version());
  EXPECT_THAT(past.list<First>(), IsEmpty());
  EXPECT_THROW(std::ignore = past.list<Revised>(), VersionError);
}

}  // namespace
}  // namespace recount::test::builds
