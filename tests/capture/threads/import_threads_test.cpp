// Checks that an import gives the same result on any number of threads. All the captures are made
// up, and are large enough for several jobs. Only the generic kind is used, so that the
// ThreadSanitizer build need not compile the other machines.
#include <set>
#include <stdexcept>
#include <thread>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "engine/capture/import.hpp"
#include "engine/kinds/generic/adapter/generic_adapter.hpp"
#include "tests/support/scratch.hpp"

namespace recount::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr int object_count = 300;

std::string filler() { return std::string(1500, 'x'); }

std::string json_object(int index, std::string_view kind = R"("kind":"ConfigMap",)") {
  return fmt::format(
      R"({{"apiVersion":"v1",{0}"metadata":{{"name":"c{1}","uid":"u{1}","resourceVersion":"{2}",)"
      R"("creationTimestamp":"2026-01-01T00:00:00Z","labels":{{"a":"{3}"}}}},)"
      R"("data":{{"password":"MadeUp{4}"}}}})",
      kind, index % 1000, index + 1, filler(), index % 3);
}

std::string audit_line(int index) {
  return fmt::format(
      R"({{"auditID":"{0}","stage":"ResponseComplete","verb":"{1}",)"
      R"("stageTimestamp":"2026-01-01T10:00:00.{0:06}Z","objectRef":{{"resource":"configmaps"}},)"
      R"("responseObject":{2}}})"
      "\n",
      index, index % 5 == 0 ? "get" : "update", json_object(index));
}

std::string yaml_item(int index) {
  return fmt::format(
      "- apiVersion: v1\n  data:\n    password: MadeUp{0}\n  kind: ConfigMap\n  metadata:\n"
      "    labels:\n      a: {1}\n    name: c{0}\n    resourceVersion: '1'\n    uid: u{0}\n",
      index, filler());
}

// Joins `object_count` records. Each hundredth, from the 50th on, is replaced by `bad`.
std::string records(const std::function<std::string(int)>& record, const std::string& bad) {
  std::string text;
  for (int index = 0; index < object_count; ++index)
    text += index % 100 == 50 ? bad : record(index);
  return text;
}

struct Imported {
  std::uint64_t kept = 0;
  std::map<std::string, std::uint64_t, std::less<>> skipped;
  std::vector<std::string> warnings;
  std::string error;
  Sequence head{};
  std::size_t stored_hash = 0;  // of the frames, the attachments and the import note

  bool operator==(const Imported&) const = default;
};

struct ImportThreads : testing::Test {
  Imported import(const capture::ImportOptions& options, std::size_t threads) const {
    journal::Journal journal(journal::make_temp_store(), "the journal");
    Imported result;
    try {
      const capture::ImportStats stats =
          capture::import(options, adapters, adapters.rules().limit_threads(threads), journal);
      result = {.kept = stats.kept, .skipped = stats.skipped, .warnings = stats.warnings};
    } catch (const std::exception& error) {
      result.error = error.what();
    }
    std::string stored = journal.import_note();
    journal.read(Sequence::none, [&](const journal::Frame& frame) {
      stored.append(frame.events).append(frame.transitions);
      return true;
    });
    journal.read_attachments(Sequence::none, [&](Sequence sequence, std::string_view bytes) {
      stored.append(std::to_string(number(sequence))).append(bytes);
      return true;
    });
    result.head = journal.head();
    result.stored_hash = std::hash<std::string>()(stored);
    return result;
  }

  // Returns the result that 1, 2 and 5 threads must all give.
  Imported import(const std::string& capture) const {
    const capture::ImportOptions options{.sources = {scratch.write("capture", capture)}};
    Imported alone = import(options, 1);
    for (const std::size_t threads : {2U, 5U})
      EXPECT_TRUE(import(options, threads) == alone) << "on " << threads << " threads";
    return alone;
  }

  static auto skipped_at(int line) { return HasSubstr(fmt::format("capture:{}: skipped", line)); }

  Scratch scratch;
  capture::AdapterRegistry adapters{{}, generic::make_adapter()};
};

TEST_F(ImportThreads, AnAuditLog) {
  const Imported result = import(records(audit_line, "{\"auditID\": tru}\n"));
  EXPECT_EQ(result.kept, 240);
  EXPECT_THAT(result.warnings, ElementsAre(skipped_at(51), skipped_at(151), skipped_at(251)));
}

TEST_F(ImportThreads, AnExportOfALogService) {
  const auto entry = [](int index) {
    const std::string line = audit_line(index);
    return R"({"timestamp":1,"log":)" + line.substr(0, line.size() - 1) + "}\n";
  };
  const Imported result = import(records(entry, "{\"timestamp\":1,\"log\":{\"audi\n"));
  EXPECT_EQ(result.kept, 240);
  EXPECT_THAT(result.warnings, ElementsAre(skipped_at(51), skipped_at(151), skipped_at(251)));
}

TEST_F(ImportThreads, AWatch) {
  const auto event = [](int index) {
    return R"({"type":"MODIFIED","object":)" + json_object(index) + "}\n";
  };
  const Imported result = import(records(event, "{\"type\":\"LOST\",\n \"object\":{}}\n"));
  EXPECT_EQ(result.kept, 297);
  EXPECT_THAT(result.warnings, ElementsAre(skipped_at(51), skipped_at(152), skipped_at(253)));
}

TEST_F(ImportThreads, AJsonListWhoseKindComesLast) {
  const auto item = [](int index) {
    return (index % 2 == 0 ? json_object(index) : json_object(index, "")) + ",\n";
  };
  const Imported result =
      import("{\"items\":[\n" + records(item, "{\"a\":01},\n") + "],\"kind\":\"ConfigMapList\"}\n");
  EXPECT_EQ(result.kept, 297);
  EXPECT_THAT(result.warnings, ElementsAre(skipped_at(52), skipped_at(152), skipped_at(252)));
}

TEST_F(ImportThreads, AYamlListWithAnchors) {
  const Imported result =
      import("items:\n- {kind: &kind Secret, metadata: {name: first, uid: a}}\n" +
             records(yaml_item, "- a: b: c\n") +
             "- {kind: *kind, metadata: {name: last, uid: b}}\nkind: List\n");
  EXPECT_EQ(result.kept, 299);
  EXPECT_THAT(result.warnings, ElementsAre(skipped_at(503), skipped_at(1494), skipped_at(2485)));
}

TEST_F(ImportThreads, YamlDocumentsInBraces) {
  const auto document = [](int index) {
    return "---\n{ extra: 1, " + json_object(index).substr(1) + '\n';
  };
  const Imported result = import(records(document, "---\n{ kind: ] }\n"));
  EXPECT_EQ(result.kept, 297);
  EXPECT_THAT(result.warnings, ElementsAre(skipped_at(102), skipped_at(302), skipped_at(502)));
}

// A worker finds the first error, when it converts the item. The splitter finds the second.
TEST_F(ImportThreads, TheFirstErrorInAFileEndsTheImport) {
  const std::string head = "items:\n" + records(yaml_item, "");
  const std::string coloured = "- a: \x1B[31mb\n";
  const std::string old_line_ends = "- a: b\rkind: c\n";
  const Imported both = import(head + coloured + yaml_item(400) + old_line_ends);
  EXPECT_THAT(both.error, HasSubstr("line 2972: it has terminal colours"));
  EXPECT_EQ(both.head, Sequence::none);
  EXPECT_THAT(import(head + old_line_ends).error, HasSubstr("line 2972: its lines end in CR"));
}

struct ImportThreadsOfSeveralCommits : ImportThreads {
  ImportThreadsOfSeveralCommits() {
    for (int index = 0; index < 1800; ++index) log += audit_line(index);
  }

  std::string log;
};

TEST_F(ImportThreadsOfSeveralCommits, TheJournalIsTheSame) { EXPECT_EQ(import(log).kept, 1440); }

TEST_F(ImportThreadsOfSeveralCommits, AnErrorInAnyStageReachesTheCallerAndUndoesTheImport) {
  const std::string file = scratch.write("capture", log);
  for (const std::string_view failing : {"reading", "writing"}) {
    const auto progress = [&](std::string_view phase, std::uint64_t done, std::uint64_t total) {
      if (phase == failing && done > total / 4) throw std::runtime_error("stopped");
    };
    const Imported result = import({.sources = {file}, .progress = progress}, 5);
    EXPECT_EQ(result.error, "stopped");
    EXPECT_EQ(result.head, Sequence::none);
  }
}

TEST_F(ImportThreadsOfSeveralCommits, OneThreadMeansTheCallersThread) {
  std::set<std::thread::id> threads;
  const auto progress = [&](auto... /*unused*/) { threads.insert(std::this_thread::get_id()); };
  import({.sources = {scratch.write("capture", log)}, .progress = progress}, 1);
  EXPECT_THAT(threads, ElementsAre(std::this_thread::get_id()));
}

}  // namespace
}  // namespace recount::test
