// What a subscription tells a subscriber that keeps a copy of the resources.
#include <gmock/gmock.h>

#include "tests/support/host.hpp"
#include "tests/support/hosting.hpp"
#include "tests/support/ledger.hpp"

namespace recount::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string> names_in(const std::vector<JournalEntry::Resource>& resources) {
  std::vector<std::string> names;
  names.reserve(resources.size());
  for (const JournalEntry::Resource& resource : resources) names.push_back(resource.name.name);
  return names;
}

TEST(Copy, HearsOfDataThatATimerAChildOrADeployChanges) {
  Host host(Rules::of<Group>());
  const auto group = host->create<Group>("", "g");
  const auto server = host->create<Server>("", "s", MoveScheduled{"x"});
  Subscription records = host->subscribe(host->head());
  host.advance(1h);
  const JournalEntry tick = records.next().value();
  EXPECT_THAT(tick.transitions, IsEmpty());
  EXPECT_THAT(names_in(tick.changed), ElementsAre("s"));
  EXPECT_EQ(tick.event, "Move");
  server.link(group).check();
  EXPECT_THAT(names_in(records.next().value().changed), ElementsAre("g", "s"));

  const Sequence head = host->head();
  host.reopen(Rules::of<Group, Ledger>());
  std::vector<std::string> deployed;
  for (Subscription later = host->subscribe(head); const auto entry = later.next();) {
    if (entry->type == RecordType::ruleset) deployed = names_in(entry->changed);
  }
  EXPECT_THAT(deployed, ElementsAre("g", "s"));
}

TEST(Copy, TellsALinkFromAnUnlinkAndMarksTheEndOfABatch) {
  Host host(Rules::of<Group>());
  const auto first = host->create<Group>("", "first");
  const auto server = host->create<Server>("", "s");
  const Sequence head = host->head();
  host->batch([&] {
    server.link(first).check();
    server.link<Group>("", "second").check();
    server.unlink(first).check();
  });
  server.post(Heartbeat{});
  server.post(Placed{"east"});
  host.reopen(Rules::of<Group>());
  std::vector<std::string> seen;
  for (Subscription records = host->subscribe(head); const auto entry = records.next();) {
    std::string& text = seen.emplace_back();
    for (const std::string& name : names_in(entry->linked)) text += '+' + name;
    for (const std::string& name : names_in(entry->unlinked)) text += '-' + name;
    if (entry->ends_batch) text += '.';
  }
  seen.resize(5);
  EXPECT_THAT(seen, ElementsAre("+first", "+second", "-first.", ".", "."));
}

}  // namespace
}  // namespace recount::test
