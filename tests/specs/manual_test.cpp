// Keeps the manual in step with the built-in specs. Run with RECOUNT_REWRITE=1 to update it.

#include <cstdlib>
#include <map>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "engine/capture/kube/known_kinds.hpp"
#include "engine/incident/specs/kind_spec.hpp"
#include "engine/kinds/built_in.hpp"
#include "tests/support/scratch.hpp"

namespace recount::test {
namespace {

std::string dump_command() {
  std::vector<std::string> names;
  for (const incident::KindSpec* spec : kinds::built_in_kinds().all()) {
    if (spec->is_collected && capture::is_kubernetes_group(spec->group))
      names.push_back(spec->short_names.empty() ? spec->plural : spec->short_names.front());
  }
  return fmt::format("```sh\nkubectl get {} -A -o yaml --show-managed-fields > dump.yaml\n```",
                     fmt::join(names, ","));
}

std::string table_of_kinds() {
  std::map<std::string, std::vector<std::string>> by_group;
  for (const incident::KindSpec* spec : kinds::built_in_kinds().all()) {
    std::string entry = spec->is_collected ? spec->kind : '*' + spec->kind + '*';
    if (!spec->short_names.empty())
      entry += fmt::format(" (`{}`)", fmt::join(spec->short_names, "`, `"));
    by_group[spec->group].push_back(entry);
  }
  std::string table = "| API group | Kinds and short names |\n|---|---|";
  for (const auto& [group, entries] : by_group)
    table += fmt::format("\n| {} | {} |", group.empty() ? "core" : group, fmt::join(entries, ", "));
  return table;
}

// Replaces the paragraph that follows the marker.
void regenerate(std::string& page, const std::string& name, const std::string& text) {
  const std::string marker = "<!-- generated: " + name + " -->\n";
  ASSERT_THAT(page, testing::HasSubstr(marker));
  const std::size_t start = page.find(marker) + marker.size();
  page.replace(start, std::min(page.find("\n\n", start), page.size() - 1) - start, text);
}

TEST(Docs, ListTheBuiltInSpecs) {
  const std::string path = "docs/kinds/observed.md";
  std::string page = read_file(path);
  regenerate(page, "dump", dump_command());
  regenerate(page, "kinds", table_of_kinds());
  if (std::getenv("RECOUNT_REWRITE") != nullptr) write_file(path, page);
  EXPECT_EQ(read_file(path), page);
}

TEST(Docs, ShowTheExampleSpecThatTheyRun) {
  const std::string example = read_file("docs/examples/custom-kinds/kinds.yaml");
  EXPECT_THAT(read_file("docs/adding-a-kind.md"),
              testing::HasSubstr("```yaml\n" + example + "```"));
}

}  // namespace
}  // namespace recount::test
