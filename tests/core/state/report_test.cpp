// The engine updates a status in place. These tests cover each way in which one report can differ
// from the previous one.
#include <gmock/gmock.h>

#include <recount/machine.hpp>
#include <recount/test_kit.hpp>

namespace recount::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

// Tells the machine what to report. The script consists of pairs of a letter and a digit. A capital
// letter writes a condition, which is True if the digit is 1. A small letter writes a count.
struct Scripted {
  static constexpr Tag tag{"Scripted"};
  std::string script;
  RECOUNT_FIELDS(script)
};

struct Echo {
  static constexpr std::string_view kind = "test.example/Echo";
  using Events = recount::Events<Scripted>;
  struct Data {
    std::string script;
    RECOUNT_FIELDS(script)
    bool operator==(const Data&) const = default;
  };
  static const Definition definition;
};

void set_script(Echo::Data& data, const Scripted& event) { data.script = event.script; }

struct EchoMachine : Machine<Echo> {
  using Idle = State<"Idle">;
  using initial_state = Regions<Idle>;
  using transition_table = Table<Row<Idle, Scripted, Stay, set_script>>;

  static void report(const Data& data, Report& report) {
    for (std::string_view rest = data.script; !rest.empty(); rest.remove_prefix(2)) {
      if (rest[0] >= 'a') {
        report.count(rest.substr(0, 1), rest[1] - '0');
      } else {
        report.condition(rest.substr(0, 1), rest[1] == '1');
      }
    }
  }
};
constinit const Definition Echo::definition = define<EchoMachine>();

class Reporting : public testing::Test {
 protected:
  // Sends the script, and returns the names of the status fields that changed.
  std::vector<std::string> run_script(const std::string& script) {
    kit.advance(1s);
    echo.send(Scripted{script}).check();
    const HistoryEntry last = echo.history().back();
    std::vector<std::string> fields;
    fields.reserve(last.transitions.size());
    for (const auto& change : last.transitions) fields.push_back(change.field);
    return fields;
  }
  void TearDown() override { EXPECT_THAT(kit.replay_differences(), IsEmpty()); }

  TestKit kit{Rules::of<Echo>()};
  Handle<Echo> echo = kit->create<Echo>("", "echo", Scripted{"A1B0c1"});
};

TEST_F(Reporting, ReorderingEntriesCausesNoTransition) {
  const Status before = echo.status();
  EXPECT_THAT(run_script("c1B0A1"), IsEmpty());
  EXPECT_EQ(echo.status(), before);
}

TEST_F(Reporting, AnEntryWrittenTwiceKeepsTheLaterValue) {
  const Status before = echo.status();
  EXPECT_THAT(run_script("A0c7B0A1c1"), IsEmpty());
  EXPECT_EQ(echo.status(), before);
  EXPECT_THAT(run_script("A1B0c1c2"), ElementsAre("c"));
  EXPECT_THAT(run_script("A1B0c2D1D0"),
              UnorderedElementsAre("D", "D.observedGeneration", "D.lastTransitionTime"));
  EXPECT_EQ(echo.status().conditions.back().status, Truth::no);
}

TEST_F(Reporting, AnEntryThatIsNotReportedIsRemoved) {
  EXPECT_THAT(run_script("B0"),
              UnorderedElementsAre("A", "A.observedGeneration", "A.lastTransitionTime", "c"));
  EXPECT_EQ(echo.status().conditions.size(), 1U);
  EXPECT_EQ(echo.status().count("c"), std::nullopt);
}

}  // namespace
}  // namespace recount::test
