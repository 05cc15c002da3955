// Checks that a capture gives the same state however it is saved, and that damage to a file loses
// only the damaged records.
#include <sstream>

#include <gmock/gmock.h>

#include "tests/support/scratch.hpp"
#include "tests/support/tool.hpp"

namespace recount::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = text.find(from); at != std::string::npos;
       at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string utf16(const std::string& ascii) {
  std::string wide = "\xFF\xFE";
  for (const char character : ascii) wide += {character, '\0'};
  return wide;
}

std::string joined(const json& values, int indent, const std::string& between) {
  std::string text;
  for (const json& value : values) text += value.dump(indent) + between;
  return text;
}

struct Syntax : testing::Test {
  Syntax() {
    std::istringstream lines(audit);
    for (std::string line; std::getline(lines, line);) records.push_back(json::parse(line));
  }

  std::string digest(const std::string& content) const {
    return run_tool_json({"replay", "-f", scratch.write("capture.txt", content)})["digest"];
  }

  json import(const std::string& content) {
    return run_tool_json({"import", "-f", scratch.write("capture.txt", content), "--into",
                          scratch / std::to_string(++journals)});
  }

  Scratch scratch;
  std::string audit = read_capture(demo_capture + "/audit.jsonl.gz");
  std::string dump = read_capture(demo_capture + "/final.yaml.gz");
  json records;
  int journals = 0;
};

TEST_F(Syntax, AnAuditLogGivesTheSameStateInAnyLayout) {
  const std::string clean =
      run_tool_json({"replay", "-f", demo_capture + "/audit.jsonl.gz"})["digest"];
  const json list{{"apiVersion", "audit.k8s.io/v1"}, {"items", records}, {"kind", "EventList"}};
  EXPECT_EQ(digest(audit), clean);
  EXPECT_EQ(digest("\xEF\xBB\xBF" + replaced(audit, "\n", "\r\n\r\n")), clean);
  EXPECT_EQ(digest(utf16(audit)), clean);
  EXPECT_EQ(digest(std::string(5000, '\0') + audit), clean);
  EXPECT_EQ(digest(audit + audit), clean);
  EXPECT_EQ(digest(joined(records, -1, "")), clean);
  EXPECT_EQ(digest(joined(records, 4, "\n")), clean);
  EXPECT_EQ(digest(joined(records, 0, "\n---\n")), clean);
  EXPECT_EQ(digest(records.dump()), clean);
  EXPECT_EQ(digest(records.dump(2)), clean);
  EXPECT_EQ(digest(list.dump()), clean);
  EXPECT_EQ(digest(list.dump(4)), clean);
  EXPECT_EQ(digest(joined(json::array_t(records.rbegin(), records.rend()), -1, "\n")), clean);
}

TEST_F(Syntax, ADumpGivesTheSameStateInAnyLayout) {
  const std::string clean = digest(dump);
  const std::size_t first = dump.find("\n- ") + 1;
  const std::string items = dump.substr(first, dump.rfind("kind: List") - first);
  EXPECT_EQ(digest("\xEF\xBB\xBF" + replaced(dump, "\n", "\r\n")), clean);
  EXPECT_EQ(digest(utf16(replaced(dump, "\n", "\r\n"))), clean);
  EXPECT_EQ(digest("# saved on call\n---\n" + dump + "...\n"), clean);
  EXPECT_EQ(digest("$ kubectl get all -o yaml\nWarning: v1 is old: really\n" + dump), clean);
  EXPECT_EQ(digest(dump + dump), clean);
  EXPECT_EQ(digest(replaced(replaced(dump, ": true", ": True"), "eplicas: 3", "eplicas: '3'")),
            clean);
  EXPECT_EQ(digest(items), clean);
  EXPECT_EQ(digest("kind: List\nitems:" + replaced('\n' + items, "\n", "\n  ")), clean);
  EXPECT_EQ(digest(replaced('\n' + dump, "\n", "\n    ")), clean);
  EXPECT_EQ(
      digest(replaced(replaced('\n' + items, "\n  ", "\n"), "\n- apiVersion", "\n---\napiVersion")),
      clean);
}

TEST_F(Syntax, ABadRecordDoesNotAffectItsNeighbours) {
  const std::string clean = digest(audit);
  const std::string half = records[0].dump().substr(0, 100);
  for (const std::string& bad :
       {half, half + "\"a\":", std::string("{\"a\":\"\xFF\"}"), std::string("W0101 throttled"),
        std::string("{\"a\":[}"), std::string("[warning] slow"), std::string("{\"neither\":1}"),
        "{\"a\":" + std::string(5000, '[') + std::string(5000, ']') + '}'}) {
    const std::string damaged = bad + '\n' + audit + bad + '\n' + records[0].dump() + '\n' + bad;
    EXPECT_EQ(digest(damaged), clean) << bad;
    const json summary = import(damaged);
    EXPECT_EQ(summary["skipped"]["a bad record"], 3) << bad;
    EXPECT_THAT(summary["warnings"][1],
                HasSubstr("capture.txt:" + std::to_string(records.size() + 2) + ": skipped: "));
  }
}

TEST_F(Syntax, ATruncatedFileKeepsItsCompleteRecords) {
  const int objects = import(dump)["kept"];
  const json cut_dump = import(dump.substr(0, dump.rfind("  status:")));
  EXPECT_EQ(cut_dump["kept"], objects - 1);
  EXPECT_THAT(cut_dump["warnings"][0], HasSubstr("probably cut short"));

  const std::string list = json{{"items", records}}.dump(2);
  const json cut_list = import(list.substr(0, list.size() - 40));
  EXPECT_EQ(cut_list["read"], records.size());
  EXPECT_EQ(cut_list["skipped"]["a bad record"], 1);

  const std::string gzip = read_file(demo_capture + "/audit.jsonl.gz");
  const json cut_gzip = import(gzip.substr(0, gzip.size() - 100));
  EXPECT_GT(cut_gzip["read"], records.size() * 3 / 4);
  EXPECT_THAT(cut_gzip["warnings"].back(), HasSubstr("the rest of the file cannot be read"));
}

TEST_F(Syntax, GzipFilesMayBeConcatenatedAndTheirChecksumIsVerified) {
  std::string gzip = read_file(demo_capture + "/audit.jsonl.gz");
  EXPECT_EQ(import(gzip + gzip)["read"], 2 * records.size());
  gzip.at(gzip.size() - 8) ^= 1;  // flips a bit of the checksum
  EXPECT_THAT(import(gzip)["warnings"].back(), HasSubstr("the gzip data is damaged"));
}

TEST_F(Syntax, YamlAliasesWorkAcrossItemsAndTheirExpansionIsLimited) {
  const std::string shared =
      "- &pod {kind: Pod, metadata: {name: a}, status: {phase: Running}}\n"
      "- {<<: *pod, metadata: {name: b}}\n";
  EXPECT_EQ(run_tool_json({"status", "pod/b", "-f",
                           scratch.write("shared.yaml", shared)})["resources"][0]["state"][0],
            "Running");

  std::string bomb = shared + "- a0: &a0 [lol, lol]\n";
  for (int level = 1; level < 40; ++level) {
    bomb += replaced(replaced("  aN: &aN [*aM, *aM]\n", "N", std::to_string(level)), "M",
                     std::to_string(level - 1));
  }
  const json summary = import(bomb);
  EXPECT_EQ(summary["kept"], 2);
  EXPECT_THAT(summary["warnings"][0], HasSubstr("aliases expand"));
}

}  // namespace
}  // namespace recount::test
