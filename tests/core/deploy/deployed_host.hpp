#pragma once

// A fixture for tests in which one journal is opened by several builds.

#include <gmock/gmock.h>

#include <recount/matchers.hpp>
#include <recount/upkeep.hpp>

#include "tests/core/deploy/builds.hpp"
#include "tests/support/host.hpp"
#include "tests/support/tool.hpp"

namespace recount::test::builds {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

struct DeployedHost : testing::Test {
  // Leaves the journal as a kill would: with no snapshot after its latest records.
  void kill() {
    backup(host.folder(), host.scratch / "copy");
    host.close();
    std::filesystem::remove_all(host.folder());
    std::filesystem::rename(host.scratch / "copy", host.folder());
  }

  // Opens the journal with that build, and returns one of its resources.
  template <class Kind>
  Handle<Kind> open(std::string_view name = "a") {
    host.reopen(Rules::of<Kind>());
    return find<Kind>(name);
  }
  template <class Kind>
  Handle<Kind> find(std::string_view name = "a") {
    return host->find<Kind>("", name).value();
  }

  // Returns the message with which the journal is refused. It also checks that the refusal changes
  // no file, and that the preview gives the same message.
  std::string refusal(const Rules& rules) {
    host.close();
    const auto before = host.scratch.contents();
    try {
      host.reopen(rules);
    } catch (const VersionError& error) {
      EXPECT_EQ(preview_of(rules).refusal, error.what());
      EXPECT_EQ(host.scratch.contents(), before);
      return error.what();
    }
    return "it opened";
  }

  [[nodiscard]] DeployReport preview_of(const Rules& rules) const {
    return preview(host.folder(), rules, {.now = host.now});
  }

  Host host{Rules::of<Fleet<First>>()};
};

// Describes each change in a report, as in "state: Running -> Failed, 2".
inline std::vector<std::string> changes_in(const DeployReport& report) {
  std::vector<std::string> lines;
  lines.reserve(report.changes.size());
  for (const DeployReport::Change& change : report.changes) {
    lines.push_back(change.field + ": " + change.from + " -> " + change.to + ", " +
                    std::to_string(change.resources));
  }
  return lines;
}

}  // namespace recount::test::builds
