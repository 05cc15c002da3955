// Tests deploys on journals that release 1.0 wrote with the machines in builds.hpp. They are in
// format-1.tar.gz, which must never be regenerated.
//
// In each, the fleet "f" has two VMs. "b" came up at once, and had Add{1}. "a" came up after 45
// seconds, and had Add{3}. `plain` has no snapshot, and `snapshot` has one at its last record. In
// `rebuilt`, the second build then opened the journal, and sent "b" another Add{1}.
#include <cstdlib>

#include "tests/core/deploy/deployed_host.hpp"

namespace recount::test::builds {
namespace {

struct Format1 : DeployedHost {
  void unpack(const std::string& name) {
    host.close();
    std::filesystem::remove_all(host.folder());
    const std::string command = "tar --no-same-owner -xzf tests/core/deploy/format-1.tar.gz -C '" +
                                host.scratch.path().string() + "' " + name;
    ASSERT_EQ(std::system(command.c_str()), 0);
    std::filesystem::rename(host.scratch / name, host.folder());
    host.now = start + 24h * 365;
  }
};

TEST_F(Format1, TheMigrationAddsNoRecordAndProtectsTheNextDeploy) {
  unpack("plain");
  const Verification before = verify(host.folder(), Rules::of<Fleet<First>>());
  EXPECT_THAT(preview_of(Rules::of<Fleet<First>>()).remarks,
              ElementsAre(HasSubstr("only by their transitions")));
  host.reopen(Rules::of<Fleet<First>>());
  EXPECT_EQ(host->head(), before.head);
  EXPECT_EQ(host->digest(), before.digest);
  kill();
  EXPECT_EQ(open<Fleet<Second>>("f").data(), (Totals{2, 1}));
  EXPECT_EQ(find<Second>().data().n, 3);
}

TEST_F(Format1, ADeployThatTheTransitionsContradictNeedsACheckpoint) {
  unpack("plain");
  EXPECT_THAT(refusal(Rules::of<Fleet<Second>>()), HasSubstr("checkpoint"));
  checkpoint(host.folder(), Rules::of<Fleet<First>>());
  EXPECT_EQ(open<Fleet<Second>>("f").data(), (Totals{2, 1}));
  EXPECT_THAT(find<Second>(), IsIn("Running"));
}

TEST_F(Format1, ANewTimerStartsAtTheDeploy) {
  unpack("plain");
  host.reopen(Rules::of<Fleet<Expiring>>());
  EXPECT_THAT(find<Expiring>(), IsIn("Running"));
  EXPECT_EQ(host->next_deadline(), host.now + 1h);
}

TEST_F(Format1, ASnapshotWithoutSummariesNeedsARetallyIfTheyHaveChanged) {
  unpack("snapshot");
  EXPECT_THAT(refusal(Rules::of<Fleet<Second>>()), HasSubstr("retally"));
  EXPECT_THAT(preview_of(Rules::of<Fleet<Expiring>>()).refusal, IsEmpty());
  EXPECT_EQ((open<Fleet<Second, Counting::with_retally>>("f").data()), (Totals{2, 1}));
  EXPECT_EQ(find<Second>().data().n, 3);
}

TEST_F(Format1, ThePastIsCheckedAgainstTheNextSnapshot) {
  using OtherAction = Vm<Options{.revision = 2, .factor = 100}>;
  unpack("snapshot");
  host.reopen(Rules::of<Fleet<Expiring>>());
  EXPECT_EQ(host->at(Sequence{7}).find<Expiring>("", "b")->data.n, 1);
  host.reopen(Rules::of<Fleet<First>>());
  host.reopen(Rules::of<Fleet<OtherAction>>());
  EXPECT_THROW(std::ignore = host->at(Sequence{7}), VersionError);
}

TEST_F(Format1, KeepsWhatARebuildGave) {
  unpack("rebuilt");
  const Rules rules = Rules::of<Fleet<Second>>();
  EXPECT_TRUE(verify(host.folder(), rules).is_sound());
  EXPECT_THAT(refusal(Rules::of<Fleet<First>>()),
              HasSubstr("ready of Fleet/f was 1, but this build gives 2"));
  host.reopen(rules);
  EXPECT_THAT(find<Second>(), IsIn("Failed"));
  EXPECT_EQ(find<Second>("b").data().n, 200);
}

TEST_F(Format1, APruneBeforeARebuildKeepsItsResult) {
  unpack("rebuilt");
  const Rules rules = Rules::of<Fleet<Second>>();
  const std::string digest = verify(host.folder(), rules).digest;
  EXPECT_EQ(prune(host.folder(), {.through = Sequence{9}, .rules = Rules::of<Fleet<First>>()}).base,
            Sequence::none);
  EXPECT_EQ(prune(host.folder(), {.through = Sequence{11}, .rules = rules}).base, Sequence{11});
  host.reopen(rules);
  EXPECT_EQ(host->digest(), digest);
}

}  // namespace
}  // namespace recount::test::builds
