// A status is changed in place, so these try each way in which one report can differ from the last.
#include <gmock/gmock.h>

#include <recount/machine.hpp>
#include <recount/test_kit.hpp>

namespace recount::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

// A capital letter writes that condition, with the digit after it as its status. A small one writes
// that count.
struct Scripted {
  static constexpr Tag tag{"Scripted"};
  std::string script;
  RECOUNT_FIELDS(script)
};

struct Parrot {
  static constexpr std::string_view kind = "test.example/Parrot";
  using Events = recount::Events<Scripted>;
  struct Data {
    std::string script;
    RECOUNT_FIELDS(script)
    bool operator==(const Data&) const = default;
  };
  static const Definition definition;
};

void learn(Parrot::Data& data, const Scripted& event) { data.script = event.script; }

struct ParrotMachine : Machine<Parrot> {
  using Perched = State<"Perched">;
  using initial_state = Regions<Perched>;
  using transition_table = Table<Row<Perched, Scripted, Stay, learn>>;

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
constinit const Definition Parrot::definition = define<ParrotMachine>();

class Reporting : public testing::Test {
 protected:
  // The fields that changed.
  std::vector<std::string> play(const std::string& script) {
    kit.advance(1s);
    parrot.send(Scripted{script}).check();
    const HistoryEntry last = parrot.history().back();
    std::vector<std::string> fields;
    fields.reserve(last.transitions.size());
    for (const auto& change : last.transitions) fields.push_back(change.field);
    return fields;
  }
  void TearDown() override { EXPECT_THAT(kit.replay_differences(), IsEmpty()); }

  TestKit kit{Rules::of<Parrot>()};
  Handle<Parrot> parrot = kit->create<Parrot>("", "polly", Scripted{"A1B0c1"});
};

TEST_F(Reporting, AnotherOrderIsNoChange) {
  const Status before = parrot.status();
  EXPECT_THAT(play("c1B0A1"), IsEmpty());
  EXPECT_EQ(parrot.status(), before);
}

TEST_F(Reporting, WhatIsWrittenTwiceKeepsTheLaterValue) {
  const Status before = parrot.status();
  EXPECT_THAT(play("A0c7B0A1c1"), IsEmpty());
  EXPECT_EQ(parrot.status(), before);
  EXPECT_THAT(play("A1B0c1c2"), ElementsAre("c"));
  EXPECT_THAT(play("A1B0c2D1D0"),
              UnorderedElementsAre("D", "D.observedGeneration", "D.lastTransitionTime"));
  EXPECT_EQ(parrot.status().conditions.back().status, Truth::no);
}

TEST_F(Reporting, WhatIsLeftOutIsAbsent) {
  EXPECT_THAT(play("B0"),
              UnorderedElementsAre("A", "A.observedGeneration", "A.lastTransitionTime", "c"));
  EXPECT_EQ(parrot.status().conditions.size(), 1U);
  EXPECT_EQ(parrot.status().count("c"), std::nullopt);
}

}  // namespace
}  // namespace recount::test
