// Checks whole imports: their determinism, repeated and incremental imports, and the hiding of
// secrets.
#include "engine/capture/import.hpp"

#include <algorithm>
#include <cstdlib>

#include <gmock/gmock.h>

#include "engine/core/replay/replay_verifier.hpp"
#include "engine/kinds/built_in.hpp"
#include "tests/support/corpus.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/tool.hpp"

namespace recount::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

struct Import : testing::Test {
  static std::string digest(const std::vector<std::string>& sources) {
    return run_tool_json(with_sources({"replay"}, sources))["digest"];
  }

  json import(const std::vector<std::string>& sources) const {
    return run_tool_json(with_sources({"import", "--into", journal}, sources));
  }

  Scratch scratch;
  std::string journal = scratch / "journal";
  std::string audit = demo_capture + "/audit.jsonl.gz";
  std::string dump = demo_capture + "/final.yaml.gz";
  std::string pods = demo_capture + "/watch-pods.jsonl.gz";
  std::string sets = demo_capture + "/watch-replicasets.jsonl.gz";
};

TEST_F(Import, TheOrderOfTheArgumentsDoesNotAffectTheResult) {
  std::vector<std::string> sources{audit, dump, pods, sets};
  const std::string first = digest(sources);
  while (std::ranges::next_permutation(sources).found) ASSERT_EQ(digest(sources), first);
}

TEST_F(Import, TheNumberOfThreadsDoesNotAffectTheResult) {
  const auto replay = [](const char* threads) {
    return run_tool_json({"replay", "-f", demo_capture, "--threads", threads})["digest"];
  };
  const json alone = replay("1");
  EXPECT_EQ(replay("2"), alone);
  EXPECT_EQ(replay("5"), alone);
}

TEST_F(Import, AnImportOfManyRecordsEndsWithASnapshot) {
  std::string pods_of_dump;
  for (int pod = 0; pod < 1200; ++pod) {
    pods_of_dump += json({{"apiVersion", "v1"},
                          {"kind", "Pod"},
                          {"metadata", {{"namespace", "made-up"}, {"name", std::to_string(pod)}}}})
                        .dump() +
                    "\n";
  }
  import({scratch.write("dump.json", pods_of_dump)});
  const auto opened = journal::Journal::open(journal, journal::Access::read);
  const auto snapshot = opened->snapshot(Sequence::last, Sequence::none);
  ASSERT_TRUE(snapshot);
  EXPECT_EQ(snapshot.value().sequence, opened->head());
}

TEST_F(Import, SortingOnDiskGivesTheSameJournal) {
  const capture::AdapterRegistry adapters = kinds::built_in_adapters();
  journal::Journal sorted(journal::make_temp_store(), "scratch");
  capture::import({.sources = {demo_capture}, .sorted_in_memory = 7}, adapters, adapters.rules(),
                  sorted);
  EXPECT_EQ(core::verify_replay(sorted, adapters.rules()).digest, digest({demo_capture}));
}

TEST_F(Import, ImportingTwiceChangesNothing) {
  for (const std::string& recording : {demo_capture, std::string("tests/recordings/sts-forms"),
                                       std::string("tests/recordings/quota-forms")}) {
    std::filesystem::remove_all(journal);
    const json first = import({recording});
    const json second = import({recording});
    EXPECT_EQ(second["kept"], 0);
    EXPECT_EQ(second["read"], first["read"]);
    EXPECT_EQ(second["sequence"], first["sequence"]);
  }
}

TEST_F(Import, ALogThatHasGrownAddsOnlyItsNewRecords) {
  const std::string log = read_capture(audit);
  const std::size_t cut_position = log.rfind('\n', log.find("web:v3"));
  import({scratch.write("so-far.log", log.substr(0, cut_position))});
  EXPECT_GT(import({audit})["kept"], 0);
  EXPECT_EQ(digest({journal}), digest({audit}));
}

TEST_F(Import, OlderRecordsAreRefusedAndTheSuggestedCommandWorks) {
  import({dump});
  const auto before = scratch.contents();
  const ToolResult refused = run_tool({"import", "-f", audit, "--into", journal});
  EXPECT_EQ(refused.exit, 2);
  EXPECT_THAT(refused.err,
              HasSubstr("recount import -f " + journal + " -f " + audit + " --into NEW-JOURNAL"));
  EXPECT_EQ(scratch.contents(), before);
  EXPECT_EQ(digest({journal, audit}), digest({dump, audit}));
}

TEST_F(Import, SecretsNeverReachTheJournal) {
  const std::string file = scratch.write("secrets.yaml", R"(
- {apiVersion: v1, kind: Secret, metadata: {name: s}, data: {key: hunter1}, stringData: {key: hunter2}}
- {apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfig, metadata: {name: m}, spec: {config: {files: [hunter3]}}}
- apiVersion: v1
  kind: Pod
  metadata: {name: p, annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter4}}
  spec: {containers: [{env: [{name: PASSWORD, value: hunter5}]}]}
)");
  const std::string partial = scratch.write("partial.json", R"(
{"auditID": "a", "stage": "ResponseComplete", "verb": "patch", "stageTimestamp": "2026-01-01T10:00:00Z",
 "objectRef": {"resource": "secrets", "name": "s"},
 "responseObject": {"kind": "PartialObjectMetadata", "metadata": {"name": "s", "annotations": {"copy": "hunter"}}}}
)");
  ASSERT_EQ(import({file, partial})["kept"], 4);
  std::string stored;
  const auto opened = journal::Journal::open(journal, journal::Access::read);
  opened->read_attachments(
      Sequence::none, [&](Sequence, std::string_view bytes) { return !(stored += bytes).empty(); });
  opened->read(Sequence::none,
               [&](const journal::Frame& frame) { return !(stored += frame.events).empty(); });
  EXPECT_THAT(stored, HasSubstr(R"({"name":"PASSWORD","value":"<hidden>"})"));
  EXPECT_THAT(stored, Not(HasSubstr("hunter")));
}

TEST_F(Import, WhatAJournalRemembersDoesNotDependOnHiddenValues) {
  const auto remembered = [&](const std::string& password) {
    const std::string file = scratch.write("list.yaml",
                                           "- {kind: ConfigMap, metadata: {name: c, uid: c, "
                                           "resourceVersion: '1', labels: {db: 'postgres://a:" +
                                               password + "@db'}}, data: {password: " + password +
                                               "}}\n- {kind: Pod}\n");
    const std::string kept = scratch / (password + "-kept");
    run_tool_json({"import", "-f", file, "--into", kept, "--keep-values"});
    run_tool_json({"import", "-f", file, "--into", scratch / password});
    std::string stored = journal::Journal::open(kept, journal::Access::read)->import_note();
    EXPECT_THAT(stored, HasSubstr("list.yaml"));
    journal::Journal::open(scratch / password, journal::Access::read)
        ->read_attachments(Sequence::none, [&](Sequence, std::string_view bytes) {
          return !(stored += bytes).empty();
        });
    return stored;
  };
  EXPECT_EQ(remembered("MadeUp1"), remembered("MadeUp2"));
}

TEST_F(PublicCorpus, EveryFolderReplaysAsItWasRecorded) {
  for (const char* folder :
       {"antrea-audit", "argocd-health", "capi-eks-anywhere", "crossplane-giantswarm",
        "gitops-reverser", "insights-archive", "khi-audit", "kubeclient", "kubectl-status", "sbctl",
        "troubleshoot-pods"}) {
    const json replay = run_tool_json({"replay", "-f", root + folder});
    EXPECT_GT(replay["records"], 1) << folder;
    EXPECT_EQ(replay["differences"], json::array()) << folder;
  }
}

TEST_F(PublicCorpus, AFolderOfUnrelatedCapturesIsRefusedAndEachFileReplays) {
  for (const char* folder : {"oc-upgrade-status", "pulumi-recordings"}) {
    EXPECT_THAT(run_tool({"replay", "-f", root + folder}).err, HasSubstr("more than one cluster"));
    int replayed = 0;
    for (const auto& file : std::filesystem::recursive_directory_iterator(root + folder)) {
      if (file.path().extension() != ".json" && file.path().extension() != ".yaml") continue;
      const ToolResult result = run_tool({"replay", "-f", file.path()});
      if (result.err.find("not a capture") != std::string::npos) continue;
      EXPECT_EQ(result.exit, 0) << result.err;
      ++replayed;
    }
    EXPECT_GT(replayed, 5) << folder;
  }
}

TEST_F(PublicCorpus, ASecondPodOfTheSameNameReplacesTheFirst) {
  const json status =
      run_tool_json({"status", "-f", root + "pulumi-recordings/pod/imagePullErrorResolved.json"});
  ASSERT_EQ(status["resources"].size(), 1);
  EXPECT_THAT(status["resources"][0]["uid"], testing::StartsWith("bf876747"));
  EXPECT_EQ(status["resources"][0]["health"], "Current");
}

TEST_F(PublicCorpus, HeartbeatsSetTheTimeOfADump) {
  const std::string stem = root + "oc-upgrade-status/ocpbugs-60768";
  EXPECT_THAT(run_tool_json({"status", "-f", stem + "-cv.yaml", "-f", stem + "-node.yaml"})["at"],
              HasSubstr("T22:17:"));
}

TEST_F(PublicCorpus, NodesOfTwoApiGroupsAreSeparateKinds) {
  EXPECT_THAT(run_tool({"status", "node", "-f", root + "sbctl"}).err,
              HasSubstr("write node.core or node.longhorn.io"));
  EXPECT_EQ(
      run_tool_json({"status", "nodes.longhorn.io", "-f", root + "sbctl"})["resources"].size(), 3);
}

}  // namespace
}  // namespace recount::test
