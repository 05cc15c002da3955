// Checks that `forget` erases removed resources, and nothing else.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <recount/replica.hpp>
#include <recount/upkeep.hpp>

#include "tests/support/decompressed.hpp"
#include "tests/support/frozen_journal.hpp"
#include "tests/support/host.hpp"
#include "tests/support/hosting.hpp"
#include "tests/support/journals.hpp"
#include "tests/support/memory_database.hpp"
#include "tests/support/tool.hpp"

namespace recount::test {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

const std::string customer = "personal-7c1f";
const ForgetOptions whole_customer{.spaces = {customer}};

Rules hosting_rules() { return Rules::of<Group, Ledger>(); }

// Leaves the customer's name in every place that can hold it. Returns a record at which the
// customer's server was alive, under the group "region".
Sequence serve_a_customer(Engine& engine) {
  const auto region = engine.create<Group>("", "region");
  region.create<Server>("other", {.key = "kept", .actor = "api"}, Placed{"west", "kept-vm"});
  const auto group = engine.create<Group>(customer, "g", {.key = "1" + customer, .actor = customer},
                                          Renamed{customer});
  group.link(region).check();
  const auto server = group.create<Server>(customer, Placed{customer, customer});
  engine.batch({.key = "2" + customer, .trace = customer},
               [&] { server.send(Heartbeat{}).check(); });
  const Sequence alive = engine.head();
  add_entries(engine, 4500);
  engine.snapshot();
  server.send(MoveScheduled{customer}, {.key = "3" + customer}).check();
  group.terminate({.key = "4" + customer}).check();
  server.remove({.actor = customer}).check();
  add_entries(engine, 3);
  return alive;
}

class Forget : public testing::Test {
 protected:
  void expect_erased() {
    EXPECT_THAT(places_holding(host.folder(), customer), IsEmpty());
    EXPECT_THAT(places_holding(host.folder(), "kept-vm"), Contains("packed"));
    const Verification checked = verify(host.folder(), hosting_rules());
    EXPECT_TRUE(checked.is_sound()) << checked.faults.at(0).message;
    ASSERT_THAT(checked.erasures, testing::SizeIs(1));
    EXPECT_THAT(checked.erasures[0].trusted_machines, ElementsAre(Group::kind));
    EXPECT_TRUE(verify(host.folder()).is_sound());
  }
  void expect_the_rest_kept() {
    const auto found = host->find<Group>("", "region").value();
    EXPECT_TRUE(found.data() == region);
    EXPECT_EQ(found.history().size(), changes_of_region);
    EXPECT_TRUE(std::ranges::any_of(found.history(), [](const HistoryEntry& entry) {
      return entry.type == RecordType::tombstone && entry.status.count("alive") == 1;
    }));
    EXPECT_EQ(host->ensure<Ledger>("", "l").history().size(), 4504);
    const Sequence head = host->head();
    found.create<Server>("other", {.key = "kept"}, Placed{"west", "kept-vm"});
    EXPECT_EQ(host->head(), head);

    const Past past = host->at(alive);
    EXPECT_THAT(past.list<Server>(), testing::SizeIs(1));
    EXPECT_THAT([&] { std::ignore = past.find<Group>("", "region"); },
                ThrowsMessage<VersionError>(HasSubstr("forgotten")));
    EXPECT_TRUE(host->at(head).find<Group>("", "region").value().data == region);
  }

  Host host{hosting_rules()};
  Sequence alive = serve_a_customer(*host);
  Group::Data region = host->find<Group>("", "region").value().data();
  std::size_t changes_of_region = host->find<Group>("", "region").value().history().size();
};

TEST_F(Forget, ErasesFromARunningEngine) {
  EXPECT_THAT(places_holding(host.folder(), customer), Contains("snapshots"));
  Subscription behind = host->subscribe(Sequence::none);
  std::ignore = behind.next();
  const Forgetting forgotten = host->forget(whole_customer);
  EXPECT_EQ(forgotten.resources, 2);
  EXPECT_THAT(forgotten.ancestors, ElementsAre(make_name(Group::kind, "", "region")));
  expect_erased();
  expect_the_rest_kept();

  std::uint64_t tombstones = 0;
  for (Sequence next{2}; const auto entry = behind.next(); next = next + 1) {
    ASSERT_EQ(std::pair(entry->sequence, entry->time), std::pair(next, start));
    ASSERT_NE(entry->name.space, customer);
    if (entry->type == RecordType::tombstone) ++tombstones;
  }
  EXPECT_EQ(tombstones, forgotten.tombstones);
  EXPECT_EQ(host->forget(whole_customer).resources, 0);

  const std::string digest = host->digest();
  EXPECT_EQ(backup(host.folder(), host.scratch / "backup", hosting_rules()).digest, digest);
  host.reopen(hosting_rules());
  EXPECT_EQ(host->digest(), digest);
  expect_the_rest_kept();
  host->create<Server>("", "new", {.key = "1" + customer});
  host.close();
  EXPECT_TRUE(repair(host.folder(), host.scratch / "repaired").is_whole());
  prune(host.folder(), {.through = Sequence::last, .rules = hosting_rules()});
  EXPECT_TRUE(verify(host.folder(), hosting_rules()).is_sound());
}

TEST_F(Forget, TheStockCommandErasesWithoutTheMachines) {
  const Arguments command{"forget", "--all", "-n", customer, "-f", host.folder()};
  EXPECT_EQ(run_tool(command).exit, 2);
  host.close();
  const ToolResult result = run_tool(command);
  EXPECT_THAT(result.out, HasSubstr("Forgot 2 resources")) << result.err;
  expect_erased();
  EXPECT_EQ(run_tool(command).exit, 1);
  EXPECT_THAT(run_tool({"verify", "-f", host.folder()}, hosting_rules()).out,
              HasSubstr("on trust"));
  for (const char* question : {"status", "timeline", "replay", "info"}) {
    const ToolResult answer = run_tool({question, "-f", host.folder()}, hosting_rules());
    EXPECT_EQ(answer.exit, 0) << question << answer.out << answer.err;
  }
  host.reopen(hosting_rules());
  expect_the_rest_kept();

  // The snapshot of the close must outlast the later ones.
  add_entries(*host, 1);
  const Sequence later = host->head();
  add_entries(*host, 1);
  host.close();
  EXPECT_LT(verify(host.folder(), hosting_rules()).unchecked.at(0).last, later);
  EXPECT_EQ(restore(host.folder(), host.scratch / "restored", later).head, later);
}

TEST(ForgetByName, TakesOwnedChildrenAndLeavesNothingInOtherCustomersKeys) {
  Host host(hosting_rules());
  const auto other = host->create<Server>("", "other");
  const auto group = host->create<Group>("", "g");
  const auto server = group.create<Group>("inner").create<Server>(customer, Placed{.vm = customer});
  const auto beat_both = [&] {
    return host->batch({.key = customer}, [&] {
      other.send(Heartbeat{}).check();
      server.send(Heartbeat{}).check();
    });
  };
  EXPECT_TRUE(beat_both());
  EXPECT_EQ(other.send(Placed{.vm = customer}, {.key = "k"}), Outcome::refused);
  const Name name = group.name();
  group.terminate().check();
  server.remove().check();
  EXPECT_EQ(host->forget({.names = {name}}).resources, 3);
  EXPECT_THAT(places_holding(host.folder(), customer), IsEmpty());
  EXPECT_FALSE(beat_both());
  EXPECT_TRUE(verify(host.folder(), hosting_rules()).is_sound());
}

TEST_F(Forget, ErasesFromTheBaseOfAPrunedJournal) {
  host.close();
  prune(host.folder(), {.through = alive, .rules = hosting_rules()});
  EXPECT_EQ(forget(host.folder(), whole_customer).resources, 2);
  EXPECT_THAT(places_holding(host.folder(), customer), IsEmpty());
  EXPECT_TRUE(verify(host.folder(), hosting_rules()).is_sound());
  host.reopen(hosting_rules());
  EXPECT_TRUE(host->find<Group>("", "region").value().data() == region);
}

TEST_F(Forget, RefusesWhatExistsOrWhatASubscriberHasNotSeenRemoved) {
  std::ignore = host->subscribe("mirror", alive);
  const Sequence head = host->head();
  EXPECT_THAT([&] { host->forget(whole_customer); },
              ThrowsMessage<UsageError>(HasSubstr("mirror")));
  host->drop_cursor("mirror");
  EXPECT_THAT(
      [&] {
        host->forget({.names = {make_name(Group::kind, "", "region")}, .spaces = {customer}});
      },
      ThrowsMessage<UsageError>(HasSubstr("Group/region still exists")));
  EXPECT_THROW(host->forget({}), UsageError);
  EXPECT_EQ(host->head(), head);
}

TEST_F(Forget, LeavesAResourceThatHasTakenTheName) {
  const auto successor = host->create<Group>(customer, "g", Renamed{"new"});
  successor.create<Server>("short-lived").remove().check();
  EXPECT_EQ(host->forget({.names = {successor.name()}}).resources, 2);
  EXPECT_THAT(successor.history(), testing::SizeIs(4));
  EXPECT_TRUE(verify(host.folder(), hosting_rules()).is_sound());
}

TEST(ForgetShared, ErasesFromTheLogAndFromEveryCache) {
  for (const bool by_leader : {true, false}) {
    const Scratch scratch;
    MemoryDatabase database;
    const SharedJournal shared = database.journal("hosting");
    const auto lead = [&](const std::string& name, const std::function<void(Engine&)>& work) {
      Replica replica(scratch / name, shared,
                      {.rules = hosting_rules(), .clock = [] { return start; }},
                      {.name = name, .create = true});
      work(replica.lead().value().engine());
    };
    lead("a", serve_a_customer);
    ASSERT_TRUE(database_holds(database, customer));
    if (by_leader) {
      lead("b", [](Engine& engine) { EXPECT_EQ(engine.forget(whole_customer).resources, 2); });
      EXPECT_THAT(places_holding(scratch / "b", customer), IsEmpty());
    } else {
      EXPECT_EQ(forget(shared, whole_customer).resources, 2);
    }
    EXPECT_FALSE(database_holds(database, customer));
    EXPECT_TRUE(database_holds(database, "kept-vm"));
    lead("a", [](Engine& engine) {
      EXPECT_EQ(engine.ensure<Ledger>("", "l").history().size(), 4504);
      add_entries(engine, 1);
    });
    EXPECT_THAT(places_holding(scratch / "a", customer), IsEmpty());
    const Verification checked = verify(shared, hosting_rules());
    EXPECT_TRUE(checked.is_sound());
    EXPECT_LT(checked.unchecked.at(0).last, checked.erasures.at(0).record);
  }
}

TEST(ForgetCaptured, ErasesAnObjectsPayloads) {
  const Scratch scratch;
  const auto watch_event = [](const char* type, const std::string& name, int version) {
    return fmt::format(
        R"({{"type":"{0}","object":{{"apiVersion":"v1","kind":"Pod","metadata":{{"name":"{1}","namespace":"n",)"
        R"("uid":"u-{1}","resourceVersion":"{2}","creationTimestamp":"2026-01-01T00:00:0{2}Z"}}}}}})"
        "\n",
        type, name, version);
  };
  const std::string capture = scratch.write(
      "made-up.jsonl", watch_event("ADDED", customer, 1) + watch_event("ADDED", "kept", 2) +
                           watch_event("DELETED", customer, 3));
  const std::string folder = scratch / "journal";
  ASSERT_EQ(run_tool({"import", "-f", capture, "--into", folder}).exit, 0);
  ASSERT_THAT(places_holding(folder, customer), Contains("attachments"));
  const std::string kept = run_tool({"get", "pod/kept", "-f", folder}).out;
  const ToolResult result = run_tool({"forget", "pod/" + customer, "-f", folder});
  EXPECT_EQ(result.exit, 0) << result.err;
  EXPECT_THAT(places_holding(folder, customer), IsEmpty());
  EXPECT_EQ(run_tool({"verify", "-f", folder}).exit, 0);
  EXPECT_EQ(run_tool({"get", "pod/kept", "-f", folder}).out, kept);
  EXPECT_THAT(kept, HasSubstr("u-kept"));
}

}  // namespace
}  // namespace recount::test
