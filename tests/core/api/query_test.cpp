// Pages, counts, indexes, and the names that a query or a status accepts.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <recount/upkeep.hpp>

#include "tests/support/host.hpp"
#include "tests/support/hosting.hpp"
#include "tests/support/random.hpp"
#include "tests/support/storage.hpp"

namespace recount::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

class Queries : public testing::Test {
 protected:
  std::vector<std::string> listed(const Filter& filter) {
    std::vector<std::string> names;
    for (const View<Server>& view : host->list<Server>(filter))
      names.push_back(view.name.space + '/' + view.name.name);
    return names;
  }
  std::vector<std::string> on_vm(const std::string& vm) {
    return listed({.index = "vm", .value = vm});
  }
  void change_a_server(Random& random) {
    const auto server =
        host->ensure<Server>(random.one_of({"", "a", "b"}), std::to_string(random.below(12)));
    switch (random.below(4)) {
      case 0: server.remove().check(); break;
      case 1: server.send(Heartbeat{}).check(); break;
      default: std::ignore = server.send(Placed{random.one_of({"", "east", "west"}), ""});
    }
  }
  void expect_agreement_with_the_whole_list() {
    std::map<std::string, std::uint64_t, std::less<>> states{
        {"Silent", 0}, {"Alive", 0}, {"Lost", 0}};
    std::vector<std::string> in_east;
    std::uint64_t unplaced = 0;
    const std::vector<View<Server>> all = host->list<Server>();
    for (const View<Server>& view : all) {
      ++states.at(view.status.states[0]);
      if (view.data.zone.empty()) ++unplaced;
      if (view.data.zone == "east") in_east.push_back(view.name.space + '/' + view.name.name);
    }
    const ResourceCounts counts = host->counts<Server>();
    ASSERT_EQ(counts.total, host->counters().resources);
    ASSERT_EQ(counts.total, all.size());
    ASSERT_EQ(counts.states, states);
    ASSERT_EQ(counts.conditions.at("Ready").at(Truth::yes), states["Alive"]);
    ASSERT_EQ(counts.conditions.at("Placed").at(Truth::unknown), unplaced);
    ASSERT_EQ(listed({.index = "zone", .value = "east"}), in_east);
  }

  Host host{Rules::of<Server>()};
};

TEST_F(Queries, PagesContinueAfterANameThatIsGone) {
  for (const char* space : {"b", "a"}) {
    for (const char* name : {"3", "1", "2"}) host->create<Server>(space, name, Placed{"east"});
  }
  const std::vector<View<Server>> first = host->list<Server>({.limit = 2});
  EXPECT_THAT(listed({.limit = 2}), ElementsAre("a/1", "a/2"));
  first.back().handle.remove().check();
  host->create<Server>("a", "0");
  const Name last = first.back().name;
  EXPECT_THAT(listed({.after = last, .limit = 2}), ElementsAre("a/3", "b/1"));
  EXPECT_THAT(listed({.space = "a", .after = last}), ElementsAre("a/3"));
  EXPECT_THAT(listed({.space = "b", .after = last, .limit = 1}), ElementsAre("b/1"));
  EXPECT_THAT(listed({.index = "zone", .value = "east", .after = last, .limit = 2}),
              ElementsAre("a/3", "b/1"));
  EXPECT_THAT(listed({.limit = 0}), IsEmpty());
  EXPECT_EQ(host->at(host->head()).list<Server>({.after = last, .limit = 1}).at(0).name.name, "3");
}

TEST_F(Queries, CountsAndIndexesFollowSendsTimersRollbacksAndRestarts) {
  Random random(1);
  for (int step = 0; step < 300 && !HasFatalFailure(); ++step) {
    change_a_server(random);
    if (random.one_in(10)) host.advance(4s);
    if (random.one_in(100)) host.reopen(Rules::of<Server>());
    if (random.one_in(5)) {
      EXPECT_THROW(host->batch([&] {
        for (int change = 0; change < 5; ++change) change_a_server(random);
        expect_agreement_with_the_whole_list();
        throw std::domain_error("rolled back");
      }),
                   std::domain_error);
    }
    expect_agreement_with_the_whole_list();
  }
}

TEST_F(Queries, AUniqueIndexRefusesADuplicateWhenItWouldCommit) {
  const auto first = host->create<Server>("", "1", Placed{.vm = "x"});
  const auto second = host->create<Server>("", "2", Placed{.vm = "y"});
  const Sequence head = host->head();
  const Outcome refusal = second.send(Placed{.vm = "x"});
  EXPECT_EQ(refusal, Outcome::refused);
  EXPECT_THAT(refusal.why, HasSubstr(R"(the unique index "vm")"));
  EXPECT_EQ(second.post(Placed{.vm = "x"}).get(), Outcome::refused);
  EXPECT_THROW(host->create<Server>("", "3", Placed{.vm = "x"}), OutcomeError);
  EXPECT_THROW(host->batch([&] { second.send(Placed{.vm = "x"}).check(); }), OutcomeError);
  EXPECT_EQ(host->head(), head);

  host->batch([&] {
    second.send(Placed{.vm = "x"}).check();
    first.send(Placed{.vm = "y"}).check();
  });
  EXPECT_THAT(on_vm("x"), ElementsAre("/2"));
  second.remove().check();
  host.reopen(Rules::of<Server>());
  EXPECT_THROW(host->create<Server>("", "3", Placed{.vm = "y"}), OutcomeError);
  host->create<Server>("", "3", Placed{.vm = "x"});
  EXPECT_TRUE(verify(host.folder(), Rules::of<Server>()).is_sound());
}

TEST_F(Queries, ADuplicateThatATimerMakesIsLoggedAndBlocksNoRestart) {
  host->create<Server>("", "1", Placed{.vm = "x"});
  host->create<Server>("", "2", MoveScheduled{"x"});
  host.advance(1h);
  EXPECT_THAT(host.logged("duplicate_value"), ElementsAre(HasSubstr(R"(the value "x")")));
  host.reopen(Rules::of<Server>());
  EXPECT_THAT(on_vm("x"), ElementsAre("/1", "/2"));
  EXPECT_EQ(host->find<Server>("", "2").value().send(Heartbeat{}), Outcome::applied);
}

// The kind as an earlier release had it.
struct UnindexedServer : Server {
  static constexpr const Definition& definition = Server::without_indexes;
};

TEST(UniqueIndex, CannotBeDeployedOverDuplicates) {
  Host host(Rules::of<UnindexedServer>());
  for (const char* name : {"1", "2"}) host->create<UnindexedServer>("", name, Placed{.vm = "x"});
  EXPECT_THAT(preview(host.folder(), Rules::of<Server>()).refusal, HasSubstr("Server/2"));
  EXPECT_THAT(
      [&] { host.reopen(Rules::of<Server>()); },
      ThrowsMessage<VersionError>(testing::AllOf(HasSubstr("Server/1"), HasSubstr("Server/2"))));
  host.reopen(Rules::of<UnindexedServer>());
  host->find<UnindexedServer>("", "2").value().send(Placed{.vm = "y"}).check();
  host.reopen(Rules::of<Server>());
  EXPECT_THAT(host->list<Server>({.index = "vm", .value = "y"}), testing::SizeIs(1));
}

TEST_F(Queries, AMisspeltNameThrows) {
  const auto server = host->create<Server>("", "1");
  const Status status = server.status();
  EXPECT_FALSE(status.is_in("Alive"));
  EXPECT_FALSE(status.is_true("Placed"));
  EXPECT_THAT([&] { std::ignore = status.is_in("Alife"); },
              ThrowsMessage<UsageError>(testing::AllOf(HasSubstr("Alife"), HasSubstr("Alive"))));
  EXPECT_THROW(std::ignore = status.is_true("Redy"), UsageError);
  EXPECT_THROW(std::ignore = server.wait_for("Redy", 1h), UsageError);
  EXPECT_THROW(listed({.condition = "Redy"}), UsageError);
  EXPECT_THROW(listed({.index = "zoen", .value = "east"}), UsageError);
  EXPECT_THROW(listed({.value = "east"}), UsageError);
  EXPECT_THROW(std::ignore = server.history().back().status.is_in("Alife"), UsageError);
  EXPECT_THAT([&] { std::ignore = server.send(Placed{"typo"}); },
              ThrowsMessage<MachineError>(HasSubstr("Plased")));

  host.reopen(Rules::of<Server, Volume>());
  EXPECT_FALSE(host->create<Volume>("", "v").status().is_true("NotListed"));
}

// The journal is so long that `find` replays only one resource and its descendants.
TEST(SinglePast, AgreesWithAReplayOfEverything) {
  Host host(Rules::of<Group>());
  host.reopen(Rules::of<Group>(), 3000);
  Random random(2);
  const auto name = [&] { return std::to_string(random.below(30)); };
  for (int round = 0; round < 70; ++round) {
    host->batch([&] {
      for (int change = 0; change < 200; ++change) {
        const auto server = host->ensure<Server>("", name());
        const auto group = host->ensure<Group>("", name());
        switch (random.below(40)) {
          case 0: server.remove().check(); break;
          case 1: group.remove().check(); break;
          case 2: server.link(group).check(); break;
          case 3: server.link<Group>("", name()).check(); break;
          case 4: std::ignore = group.link<Group>("", name()); break;
          case 5: server.unlink<Group>().check(); break;
          case 6: server.send(Heartbeat{}).check(); break;
          default: server.send(Placed{name()}).check();
        }
      }
    });
    host.advance(3s);
    if (round % 30 == 29) host.reopen(Rules::of<Group>(), 3000);
  }
  ASSERT_GT(host->head(), Sequence{12'000});
  const auto compare = [&]<class Kind>(Sequence record) {
    const Past single = host->at(record);
    const Past whole = host->at(record);
    std::ignore = whole.list<Kind>();
    for (int index = 0; index < 30; index += 3) {
      SCOPED_TRACE(fmt::format("{} {} at {}", Kind::kind, index, number(record)));
      const auto found = single.find<Kind>("", std::to_string(index));
      const auto expected = whole.find<Kind>("", std::to_string(index));
      ASSERT_EQ(found.has_value(), expected.has_value());
      if (!found || !expected) continue;
      EXPECT_EQ(found->status, expected->status);
      EXPECT_TRUE(found->data == expected->data && found->version == expected->version &&
                  found->handle == expected->handle);
    }
  };
  for (const Sequence record : {Sequence{10'100}, Sequence{11'777}, host->head()}) {
    compare.operator()<Server>(record);
    compare.operator()<Group>(record);
  }
}

}  // namespace
}  // namespace recount::test
