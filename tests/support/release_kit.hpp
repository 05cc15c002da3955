#pragma once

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

// A ClusterVersion that a test drives, with its operators.
class ReleaseKit : public TestKit {
 public:
  using CV = release::ClusterVersion;

  explicit ReleaseKit(const std::vector<std::string_view>& profiles = {})
      : TestKit(rules_with(profiles)), version(engine().create<CV>("", "version")) {}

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

  // Healthy but for `changes`.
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

  // A letter for each manifest: Done, Failed, Skipped or Blocked.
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
