// Timers that count only the time in which an engine was running.
#include <gmock/gmock.h>

#include <recount/upkeep.hpp>

#include "tests/support/host.hpp"
#include "tests/support/hosting.hpp"
#include "tests/support/storage.hpp"

namespace recount::test {
namespace {

using namespace std::chrono_literals;

TEST(Uptime, ADowntimeMovesOnlyTheUptimeTimers) {
  const Rules rules = Rules::of<Server, Volume>();
  Host host(rules);
  host->create<Server>("", "s", Heartbeat{});
  host->create<Volume>("", "v", Requested{"n"});
  host.advance(4s);
  for (int restart = 0; restart < 2; ++restart) {
    host.close();
    host.now += 1h;
    host.reopen(restart == 0 ? Rules::of<Group, Volume>() : rules);
  }
  EXPECT_THAT(host.logged("downtime"),
              testing::ElementsAre(
                  testing::HasSubstr("from 2026-01-01T00:00:04Z to 2026-01-01T01:00:04Z"),
                  testing::HasSubstr("from 2026-01-01T01:00:04Z to 2026-01-01T02:00:04Z")));
  EXPECT_TRUE(host->find<Volume>("", "v").value().status().is_in("Stuck"));
  const auto server = host->find<Server>("", "s").value();
  host.advance(6s - 1ms);
  EXPECT_TRUE(server.status().is_in("Alive"));
  host.advance(1ms);
  EXPECT_TRUE(server.status().is_in("Lost"));
  EXPECT_TRUE(host->at(start + 90min).find<Server>("", "s").value().status.is_in("Alive"));
  const Verification checked = verify(host.folder(), rules);
  EXPECT_TRUE(checked.is_sound());
  EXPECT_EQ(checked.digest, host->digest());
}

// A backup of an open journal is what a crash would leave.
TEST(Uptime, RepeatedCrashesDelayATimerButDoNotPreventIt) {
  const Rules rules = Rules::of<Server>();
  Host host(rules);
  host->create<Server>("", "s", Heartbeat{});
  int seconds_up = 0;
  while (seconds_up < 30 && host->counts<Server>().states.at("Alive") == 1) {
    host.advance(1s);
    if (++seconds_up % 3 != 0) continue;
    backup(host.folder(), host.scratch / "crashed");
    host.close();
    std::filesystem::remove_all(host.folder());
    std::filesystem::rename(host.scratch / "crashed", host.folder());
    host.now += 1min;
    host.reopen(rules);
  }
  EXPECT_THAT(seconds_up, testing::AllOf(testing::Ge(10), testing::Le(13)));
}

TEST(Uptime, CostsNoRecordUnderRulesWithoutSuchATimer) {
  Host host(Rules::of<Volume>());
  host->create<Volume>("", "v", Requested{"n"});
  const Sequence head = host->head();
  host.advance(10s);
  host.close();
  host.now += 10s;
  host.reopen(Rules::of<Volume>());
  EXPECT_EQ(host->head(), head);
}

}  // namespace
}  // namespace recount::test
