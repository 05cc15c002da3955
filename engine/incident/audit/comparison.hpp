#pragma once

// How a family tells `audit` whether one resource's reported status agrees with the facts at one
// moment.

#include <array>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "engine/incident/query/cluster_view.hpp"

namespace recount::incident {

// docs/incidents.md explains what each verdict means.
enum class Verdict : std::uint8_t { contradiction, unconfirmed, note };
constexpr auto names(Verdict /*unused*/) {
  return std::array{"contradiction", "unconfirmed", "note"};
}

// A reported field that disagrees with the facts, and how to judge the disagreement.
struct Discrepancy {
  using Value = std::variant<std::monostate, std::int64_t, std::string>;

  Value reported;
  Value derived;
  std::string explanation;  // the facts behind the derived value, in whole sentences
  // How long controller lag can excuse the discrepancy. If this is empty, the report is wrong
  // immediately, and --settle does not change that.
  std::optional<Duration> tolerance;
  // The verdict if the discrepancy outlasts the tolerance, or has no tolerance.
  Verdict verdict_if_persistent = Verdict::contradiction;
  // The verdict if the discrepancy is still within the tolerance when it is last seen. If this is
  // empty, there is no finding in that case.
  std::optional<Verdict> verdict_if_recent = Verdict::unconfirmed;
  // When the discrepancy began, if the timestamps in the objects prove it.
  std::optional<Time> began;
  // Up to this much time is excused in addition to the tolerance, but only time during which the
  // auditor keeps setting this field.
  Duration extra_tolerance{};
  // The reported status describes an older spec. Time in this state is not counted, and a suspended
  // discrepancy neither starts nor ends a finding.
  bool is_suspended = false;
  // The resources to cite as evidence. The views are valid only during the comparison.
  std::vector<ResourceView> related_resources;
};

// The condition's status as text, such as "True", or no value if `condition` is null.
[[nodiscard]] Discrepancy::Value condition_value(const Condition* condition);

// Collects the results of all the auditors for one resource at one moment.
class Comparison {
 public:
  Comparison(const ResourceView& resource, bool is_declared_complete)
      : resource_(resource), is_declared_complete_(is_declared_complete) {}

  [[nodiscard]] const ResourceView& resource() const { return resource_; }

  // Records whether `field` agrees with the facts. `describe` is called only if it does not.
  // `field` may end in a qualifier in parentheses, such as "replicas (bounds)", so that several
  // checks of one field are tracked separately.
  void compare(std::string field, bool agrees, const std::function<Discrepancy()>& describe);
  // Declares that the result depends on resources of the kind of `name`. Nothing is compared while
  // the capture has a gap in that kind.
  void add_dependency(const Name& name) { kinds.emplace(name.group, name.kind); }
  // Returns whether the capture is known to have the current version of all the resource's children
  // of this "group/Kind". If not, it sets `skip_reason`. Also adds the kind as a dependency.
  [[nodiscard]] bool check_children_captured(std::string_view kind);

  // Returns whether the reported status describes the resource's current generation, which is
  // `generation` if that is known. If not, it replaces `skip_reason`.
  bool check_report_is_current(std::optional<Generation> generation);

  // Checks that no reported count is negative, and that none of the counts in `parts` exceeds
  // `replicas`. The count `exempt` is not checked.
  void check_bounds(std::initializer_list<std::string_view> parts, std::string_view exempt = {});
  // Checks that the report does not have more availableReplicas than readyReplicas.
  void check_available_are_ready();
  // Checks that no two reported conditions have the same type.
  void check_unique_conditions();

  std::vector<std::string> matching_fields;
  std::vector<std::pair<std::string, Discrepancy>> discrepancies;
  std::set<std::pair<std::string, std::string>> kinds;  // the dependencies, as (group, kind)
  std::string skip_reason;                              // why something could not be compared

 private:
  ResourceView resource_;
  bool is_declared_complete_;
};

// Audits the resources that `matcher` selects.
struct Auditor {
  KindMatcher matcher;
  void (*audit)(Comparison& comparison) = nullptr;
};

}  // namespace recount::incident
