// Reading descriptions of kinds: their mistakes, and the places that they come from.

#include <sstream>

#include <gmock/gmock.h>

#include <recount/cli.hpp>
#include <recount/error.hpp>

#include "engine/incident/specs/kind_catalog.hpp"
#include "engine/incident/specs/kind_spec.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/tool.hpp"

namespace recount::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

std::string mistake_in(const std::string& yaml) try {
  (void)incident::KindCatalog().with(std::array{incident::SpecFile{"k.yaml", yaml}});
  return "no mistake";
} catch (const UsageError& error) {
  return error.what();
}

TEST(SpecFile, NamesTheLineAndCauseOfAMistake) {
  const std::string head = "kind: Shop\ngroup: example.com\n";
  const std::string rule = head + "health:\n- is: Failed\n  ";
  const std::string relation = head + "relations:\n- meaning: needs\n  ";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"kind: Shop\n", R"(1: the key "group" is missing)"},
      {"kind: shops\ngroup: a", R"(1: "shops" is not a kind)"},
      {"kind: Shop\ngroup: example.com/v1", R"(2: "example.com/v1" is not an API group)"},
      {"just text", "1: expected the description of a kind"},
      {"apiVersion: v1\nkind: Pod\nmetadata: {}", "1: this is a Kubernetes object"},
      {head + "helth: []", R"(3: unknown key "helth"; the nearest is health)"},
      {head + "kind: Till", R"(3: the key "kind" is repeated)"},
      {head + "scope: Global", R"(3: "scope" must be one of Namespaced, Cluster, not "Global")"},
      {head + "collect: never", R"(3: "collect" must be true or false)"},
      {head + "shortNames: [S]", R"(3: "S" cannot name a kind)"},
      {head + "\thealth: []", "3: bad YAML: "},
      {head + "---\n" + head, "4: Shop is already described at k.yaml:1"},
      {head + "health:\n- is: Broken", R"(4: "is" must be one of)"},
      {head + "health: &loop [*loop]", "3: expected lines of the form KEY: VALUE"},
      {head + "health:\n- is: Current\n- is: Failed", "5: this rule is never reached"},
      {rule + "grace: 10", R"(5: "10" is not a duration)"},
      {rule + "condition: Ready!=True", R"(5: "Ready!=True" is not a condition)"},
      {rule + "message: {status.x}", R"(5: "message" must be text; put quotes)"},
      {rule + "message: at {status.x", "5: a { is not closed"},
      {rule + "since: status..at", R"(5: "status..at" is not a field path: a key is empty)"},
      {rule + "since: a[0", R"(5: "a[0" is not a field path: a [ is not closed)"},
      {rule + "since: labels.a.io/b", R"(5: "labels.a.io/b" is not a field path: put a key)"},
      {rule + "since: a[?(@.type)]", R"(5: "a[?(@.type)]" is not a field path: brackets hold)"},
      {rule + "when: a == b", "5: expected lines of the form KEY: VALUE"},
      {rule + "when:\n    a:", R"(6: "a" has no value)"},
      {rule + "when:\n    a: {below: 1}", R"(6: unknown key "below")"},
      {rule + "when:\n    a: {lessThan: 1.5}", R"(6: "1.5" is neither a whole number)"},
      {rule + "when:\n    a[*]: {lessThan: 1}", "6: lessThan compares single fields"},
      {relation + "kind: Till", "4: a relation needs exactly one of"},
      {relation + "field: a\n  selector: b", "4: a relation needs exactly one of"},
      {relation + "selector: b", "4: a relation with a selector or labels needs a kind"},
      {relation + "field: a\n  kind: apps/Deployment", R"(6: "apps/Deployment" is not a kind)"},
      {relation + "field: a\n  format: ns/name", R"(6: "ns/name" is not a format)"},
      {relation + "field: a\n  through: {kind: Till}", R"(6: the key "field" is missing)"},
  };
  for (const auto& [yaml, expected] : cases)
    EXPECT_THAT(mistake_in(yaml), StartsWith("k.yaml:" + expected)) << yaml;
  EXPECT_EQ(mistake_in("\xEF\xBB\xBF# none yet\r\n---\r\nkind: Shop\r\ngroup: a\r\n---\r\n"),
            "no mistake");
}

std::string service_spec(const std::string& reason) {
  return "{kind: Service, group: '', health: [{is: Failed, reason: " + reason + "}]}";
}

TEST(SpecFile, TheUsersSpecReplacesTheHostsAndTheBuiltInOne) {
  const Scratch scratch;
  const Scratch folder;
  const std::string dump = scratch.write(
      "dump.json", R"({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a"}})");
  const auto status = [&](const std::vector<cli::KindFile>& of_host, const Arguments& flags) {
    Arguments arguments{"status", "service/a", "-f", dump};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    std::ostringstream out;
    cli::run(arguments, {.out = out, .err = out, .kinds_folder = folder.path()}, {}, of_host);
    return out.str();
  };
  const std::vector<cli::KindFile> of_host{{"host.yaml", service_spec("ByHost")}};
  EXPECT_THAT(status({}, {}), HasSubstr("Current"));
  EXPECT_THAT(status(of_host, {}), HasSubstr("ByHost"));
  const std::string in_folder = folder.write("mine.yml", service_spec("ByFolder"));
  (void)folder.write("mine.yml~", "an editor's backup");
  (void)folder.write("._mine.yml", "what macOS adds");
  EXPECT_THAT(status(of_host, {}), HasSubstr("ByFolder"));
  const std::string given = scratch.write("given", service_spec("ByFlag"));
  EXPECT_THAT(status(of_host, {"--kinds", given, "--kinds", given}), HasSubstr("ByFlag"));
  EXPECT_THAT(status({}, {"--kinds", given, "--kinds", folder.path()}),
              HasSubstr(in_folder + ":1: Service is already described at " + given + ":1"));
  EXPECT_THAT(status({}, {"--kinds", scratch / "absent"}), HasSubstr("absent: No such file"));
}

}  // namespace
}  // namespace recount::test
