// Tests that questions about the past show what was true then, whichever build asks.
#include "tests/core/deploy/deployed_host.hpp"

namespace recount::test::builds {
namespace {

// Under the first build, the VM "a" came up after 45 seconds, and had Add{1} at records 4 to 6.
struct PastOfAHost : DeployedHost {
  PastOfAHost() {
    const Handle<First> vm = host->create<First>("", "a");
    host.advance(45s);
    vm.send(Up{}).check();
    host->batch([&] {
      for (int round = 0; round < 3; ++round) vm.send(Add{1}).check();
    });
    host.close();
  }

  std::string state_at(const Rules& rules, const std::string& time) {
    return run_tool_json({"status", "-f", host.folder(), "--at", time},
                         rules)["resources"][0]["state"][0];
  }
};

TEST_F(PastOfAHost, GivesTypedDataOnlyIfItsReplayVerifies) {
  open<Expiring>();
  EXPECT_TRUE(host->at(Sequence{3}).find<Expiring>("", "a")->status.is_in("Running"));
  EXPECT_EQ(host->at(Sequence{3}).find<Expiring>("", "a")->status.count("size"), std::nullopt);
  // The batch went on to overwrite this value, so no checksum covers it.
  EXPECT_THROW(std::ignore = host->at(Sequence{5}), VersionError);

  open<First>();
  open<Second>().send(Add{1}).check();
  EXPECT_THROW(std::ignore = host->at(Sequence{5}), VersionError);
  EXPECT_THROW(std::ignore = host->at(start + 40s), VersionError);
  EXPECT_EQ(host->at(Sequence{6}).find<Second>("", "a")->data.n, 3);
  EXPECT_EQ(host->at(host->head()).find<Second>("", "a")->data.n, 103);
}

TEST_F(DeployedHost, ARecordInsideACommitIsVerifiedToo) {
  const Handle<First> vm = host->create<First>("", "a", Up{});
  host->snapshot();
  host->batch([&] {
    for (int round = 0; round < 3; ++round) vm.send(Add{1}).check();
  });
  EXPECT_EQ(host->at(Sequence{5}).find<First>("", "a")->data.n, 2);
  host.reopen(Rules::of<Fleet<Forgotten>>());
  EXPECT_THROW(std::ignore = host->at(Sequence{5}), VersionError);
}

TEST_F(PastOfAHost, IsWhatTheHostsToolShows) {
  for (const Rules& rules : {Rules::of<First>(), Rules::of<Second>(), Rules::of<Forgotten>()}) {
    EXPECT_EQ(state_at(rules, "2026-01-01T00:00:40Z"), "Provisioning");
    EXPECT_EQ(state_at(rules, "@3"), "Running");
    EXPECT_THAT(run_tool({"timeline", "-f", host.folder()}, rules).out,
                AllOf(HasSubstr("Running"), Not(HasSubstr("Failed"))));
  }
}

TEST_F(PastOfAHost, LetsOnlyTheRulesThatWroteItFireTimers) {
  open<Expiring>();
  host.close();
  EXPECT_EQ(state_at(Rules::of<Expiring>(), "2026-01-02T00:00:00Z"), "Failed");
  EXPECT_THAT(
      run_tool({"status", "-f", host.folder(), "--at", "2026-01-02"}, Rules::of<First>()).err,
      HasSubstr("no timer was fired"));
}

TEST_F(PastOfAHost, IsCheckedUnderItsOwnRulesAndComparedUnderOthers) {
  open<Second>().send(Add{1}).check();
  const std::string digest = host->digest();
  host.close();
  const Verification verified = verify(host.folder(), Rules::of<Second>());
  EXPECT_TRUE(verified.is_sound());
  EXPECT_EQ(verified.digest, digest);
  ASSERT_EQ(verified.unchecked.size(), 1);
  EXPECT_EQ(verified.unchecked[0].last, Sequence{6});

  const auto replayed = run_tool_json({"replay", "-f", host.folder()}, Rules::of<Second>());
  EXPECT_EQ(replayed["deterministic"], true);
  EXPECT_EQ(replayed["digest"], digest);
  EXPECT_EQ(replayed["unchecked"].dump(),
            R"([{"first":1,"last":6,"machines":["test.example/Vm"]}])");
  EXPECT_EQ(replayed["differences"][0]["sameRules"], false);
  EXPECT_EQ(
      run_tool_json({"verify", "-f", host.folder()}, Rules::of<First>())["unchecked"][0]["first"],
      7);
}

TEST_F(PastOfAHost, FailsAReplayWithNoneOfItsMachines) {
  EXPECT_EQ(run_tool({"replay", "-f", host.folder()}).exit, 1);
  EXPECT_EQ(run_tool_json({"replay", "-f", host.folder()})["deterministic"], false);
  EXPECT_EQ(run_tool({"verify", "-f", host.folder()}).exit, 0);
  // That journal also has resources of the built-in kinds.
  EXPECT_EQ(run_tool({"replay", "-f", "tests/frozen/format-1/host.tar.gz"}).exit, 1);
}

TEST_F(PastOfAHost, DoesNotCallChangedCodeDamage) {
  const Verification::Fault fault = verify(host.folder(), Rules::of<Forgotten>()).faults.at(0);
  EXPECT_TRUE(fault.is_in_rules);
  EXPECT_THAT(fault.message, Not(HasSubstr("damage")));
  backup(host.folder(), host.scratch / "backup", Rules::of<Forgotten>());
  EXPECT_TRUE(verify(host.scratch / "backup", Rules::of<First>()).is_sound());
}

}  // namespace
}  // namespace recount::test::builds
