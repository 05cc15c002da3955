// Incremental backups of a running host, and restores to an earlier point.
#include <gmock/gmock.h>

#include <recount/upkeep.hpp>

#include "tests/support/host.hpp"
#include "tests/support/journals.hpp"
#include "tests/support/tool.hpp"

namespace recount::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class IncrementalBackup : public testing::Test {
 protected:
  CopiedRecords update() const { return incremental_backup(host.folder(), copy); }
  std::string digest_on_opening(const std::string& folder, Time time) const {
    return Engine(folder, {.rules = ledger_rules(), .clock = [time] { return time; }}).digest();
  }

  Host host{ledger_rules()};
  std::string copy = host.scratch / "copy";
};

TEST_F(IncrementalBackup, AddsOnlyNewRecordsAndRestoresToAnyOfThem) {
  std::map<Time, std::string> digests;
  Sequence copied{};
  for (const int entries : {3, 5000, 0, 250}) {
    host.advance(1h);
    add_entries(*host, entries);
    if (entries == 250) host.reopen(ledger_rules());
    digests[host.now] = host->digest();
    const CopiedRecords added = update();
    EXPECT_EQ(std::pair(added.after, added.head), std::pair(copied, host->head()));
    copied = added.head;
  }
  EXPECT_EQ(verify(copy, ledger_rules()).digest, host->digest());
  for (int index = 0; const auto& [time, digest] : digests) {
    const std::string restored = host.scratch / std::to_string(++index);
    restore(copy, restored, time + 1min);
    EXPECT_EQ(digest_on_opening(restored, time), digest) << index;
  }
  EXPECT_EQ(restore(copy, host.scratch / "inside a batch", Sequence{150}).head, Sequence{105});
  EXPECT_THROW(restore(copy, host.scratch / "early", start - 1h), Error);

  const ToolResult result = run_tool(
      {"restore", "-f", copy, "--into", host.scratch / "tool", "--at", "2026-01-01T01:30:00Z"});
  EXPECT_EQ(result.exit, 0) << result.err;
  EXPECT_EQ(digest_at(host.scratch / "tool"), digests.begin()->second);
}

TEST_F(IncrementalBackup, KeepsWhatTheJournalPrunesButCannotBridgeAGap) {
  const auto grow_and_prune = [&](std::uint64_t further) {
    const Sequence head = host->head();
    add_entries(*host, 500);
    host.close();
    prune(host.folder(), {.through = head + further, .rules = ledger_rules()});
    host.reopen(ledger_rules());
  };
  add_entries(*host, 500);
  update();
  grow_and_prune(0);
  EXPECT_EQ(run_tool({"backup", "--incremental", "-f", host.folder(), "--into", copy}).exit, 0);
  const Verification checked = verify(copy, ledger_rules());
  EXPECT_TRUE(checked.is_sound());
  EXPECT_EQ(std::pair(checked.base, checked.digest), std::pair(Sequence::none, host->digest()));
  grow_and_prune(100);
  EXPECT_THROW(update(), PrunedError);
}

TEST_F(IncrementalBackup, RefusesAnotherHistoryOrOneThatWasErased) {
  const auto volume = host->create<Volume>("", "v");
  update();
  const Host other(ledger_rules());
  other->create<Volume>("", "w", Requested{"n"});
  EXPECT_THROW(incremental_backup(other.folder(), copy), WrongJournal);
  EXPECT_THROW(incremental_backup(host.folder(), host.folder()), Error);
  const Name name = volume.name();
  volume.remove().check();
  host->forget({.names = {name}});
  EXPECT_THAT([&] { update(); }, testing::ThrowsMessage<UsageError>(HasSubstr("new backup")));
}

}  // namespace
}  // namespace recount::test
