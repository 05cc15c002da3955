#pragma once

// What a family says of one resource's report, at one moment of an audit.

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

enum class Verdict : std::uint8_t { contradiction, unconfirmed, note };
constexpr auto names(Verdict /*unused*/) {
  return std::array{"contradiction", "unconfirmed", "note"};
}

struct Discrepancy {
  using Value = std::variant<std::monostate, std::int64_t, std::string>;

  Value reported;
  Value derived;
  std::string explanation;  // the facts behind the derived value, in whole sentences
  // How long lag can excuse it. Nothing if it is wrong at once, whatever the user allows.
  std::optional<Duration> tolerance;
  Verdict verdict_if_persistent = Verdict::contradiction;
  // If the capture ends, or is a dump, before that time is up.
  std::optional<Verdict> verdict_if_recent = Verdict::unconfirmed;
  std::optional<Time> began;   // as the objects' own times prove
  Duration extra_tolerance{};  // excuses this much more of the time for which it is given
  // The report is of an older spec. That time does not count, and neither starts nor ends it.
  bool is_suspended = false;
  std::vector<ResourceView> related_resources;  // valid only during the review
};

// A condition as "True", or nothing if it is null.
[[nodiscard]] Discrepancy::Value condition_value(const Condition* condition);

class Comparison {
 public:
  Comparison(const ResourceView& resource, bool is_declared_complete)
      : resource_(resource), is_declared_complete_(is_declared_complete) {}

  [[nodiscard]] const ResourceView& resource() const { return resource_; }

  // `field` may end in a detail in brackets, which keeps discrepancies in one field apart.
  void compare(std::string field, bool agrees, const std::function<Discrepancy()>& describe);
  // Says that the comparisons rest on that resource, or on its kind.
  void add_dependency(const Name& name) { kinds.emplace(name.group, name.kind); }
  // Whether the capture is known to have all its children of that "group/Kind", as they are now.
  // If not, the audit says why.
  [[nodiscard]] bool check_children_captured(std::string_view kind);

  // These hold for any report: no count is negative, and none of `parts` exceeds `replicas`.
  void check_bounds(std::initializer_list<std::string_view> parts, std::string_view exempt = {});
  // No two conditions have one type.
  void check_unique_conditions();

  std::vector<std::string> matching_fields;
  std::vector<std::pair<std::string, Discrepancy>> discrepancies;
  std::set<std::pair<std::string, std::string>> kinds;  // by group
  std::string skip_reason;                              // why something could not be compared

 private:
  ResourceView resource_;
  bool is_declared_complete_;
};

struct Auditor {
  KindMatcher matcher;
  void (*audit)(Comparison& comparison) = nullptr;
};

}  // namespace recount::incident
