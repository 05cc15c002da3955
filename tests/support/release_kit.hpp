#pragma once

// Helpers for tests that drive a ClusterVersion as a host would.

#include <map>
#include <string>
#include <vector>

#include <recount/kinds/cluster_version.hpp>
#include <recount/test_kit.hpp>

namespace recount::test {

inline release::Manifest manifest(std::string file, std::string_view kind,
                                  std::string_view space = "", std::string_view name = "it") {
  return {.file = std::move(file), .object = make_name(kind, space, name)};
}

// A TestKit with one ClusterVersion. Its operators are created and linked when they first report.
class ReleaseKit : public TestKit {
 public:
  using CV = release::ClusterVersion;

  explicit ReleaseKit(const std::vector<std::string_view>& profiles = {})
      : TestKit(rules_with(profiles)), version(engine().create<CV>("", "version")) {}

  // Loads a payload and requests its release, in one batch.
  void request(const std::string& target, std::vector<release::Manifest> manifests,
               bool force = false) {
    engine().batch([&] {
      version
          .send(CV::PayloadLoaded{.version = target,
                                  .payload = release::Payload(std::move(manifests)),
                                  .needs_writes = needs_writes})
          .check();
      version.send(CV::UpdateRequested{{target, "image:" + target, force}}).check();
    });
  }

  // Makes an operator report that it is healthy at version `at`, except for the conditions in
  // `changes`.
  void report(const std::string& name, const std::string& at,
              const std::map<std::string, Truth>& changes = {}) {
    auto seen = release::ClusterOperator::healthy_at(at);
    for (const auto& [type, status] : changes) {
      std::erase_if(seen.conditions, [&](const Condition& one) { return one.type == type; });
      seen.conditions.push_back({.type = type, .status = status});
    }
    report(name, seen);
  }
  void report(const std::string& name, const release::ClusterOperator::Observed& seen) {
    const auto component = engine().ensure<release::ClusterOperator>("", name);
    component.send(seen).check();
    component.link(version).check();
  }

  // Returns one letter for each manifest in the latest pass: Done, Failed, Skipped or Blocked.
  [[nodiscard]] std::string fates() const {
    std::string letters;
    for (const release::Fate fate : version.data().pass.fates) letters += name_of(fate).front();
    return letters;
  }
  [[nodiscard]] Condition condition(std::string_view type) const {
    const Status status = version.status();
    return status.condition(type) != nullptr ? *status.condition(type) : Condition();
  }

  Handle<CV> version;
  bool needs_writes = false;

 private:
  static Rules rules_with(const std::vector<std::string_view>& profiles) {
    Rules rules = Rules::of<CV>();
    for (const std::string_view profile : profiles) rules.choose(profile);
    return rules;
  }
};

}  // namespace recount::test
