#pragma once

// What Pods and the kinds that own them have in common.

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <recount/kind.hpp>
#include <recount/kinds/labels.hpp>
#include <recount/kinds/time_bag.hpp>

namespace recount::workload {

inline constexpr Profile terminating_replicas{
    .name = "terminating-replicas", .about = "counts terminatingReplicas, as from Kubernetes 1.35"};

using Replicas = std::int64_t;
// Equal pod templates have equal identities.
enum class TemplateId : std::uint32_t {};

struct Selector {
  enum class Operator : std::uint8_t { in, not_in, exists, does_not_exist };
  friend constexpr auto names(Operator /*unused*/) {
    return std::array{"In", "NotIn", "Exists", "DoesNotExist"};
  }
  struct Requirement {
    std::string key;
    Operator test{};
    std::vector<std::string> values;

    RECOUNT_FIELDS(key, test, values)
    bool operator==(const Requirement&) const = default;
  };

  Labels labels;
  std::vector<Requirement> requirements;

  [[nodiscard]] bool matches(const Labels& candidate) const;

  RECOUNT_FIELDS(labels, requirements)
  bool operator==(const Selector&) const = default;
};

// How much of a resource's descendants can be seen. Only a capture gives it, so it is not public,
// and nor are the fields of an event that start `reported_`.
enum class Sight : std::uint8_t {
  complete,  // a host links them all, or the capture saw the resource being created
  assumed,   // the capture holds their kind, but cannot show that it holds them all
  none,      // it does not hold their kind
};
constexpr auto names(Sight /*unused*/) { return std::array{"complete", "assumed", "none"}; }

// The controller's own counts. They are given only when the Pods cannot be seen, and then decide
// the state and the health, never a count. It is not public.
struct ReportedCounts {
  Replicas replicas = 0;
  Replicas updated = 0;
  Replicas available = 0;
  bool up_to_date = false;  // they describe the present generation

  RECOUNT_FIELDS(replicas, updated, available, up_to_date)
  bool operator==(const ReportedCounts&) const = default;
};

// A ReplicaFailure condition, which is True or absent.
struct Failure {
  std::string reason;
  std::string message;
  std::optional<Time> since;
  bool inherited = false;  // from a report, since its cause is not in the capture

  RECOUNT_FIELDS(reason, message, since, inherited)
  bool operator==(const Failure&) const = default;
};

// It is never undone.
struct DeletionStarted {
  static constexpr Tag tag{"DeletionStarted"};
};

// Only `spec.replicas` changed, as through the scale subresource.
struct Scaled {
  static constexpr Tag tag{"Scaled"};
  static constexpr bool changes_spec = true;

  Replicas replicas = 0;

  RECOUNT_FIELDS(replicas)
};

// The API server would not create a child.
struct CreateFailed {
  static constexpr Tag tag{"CreateFailed"};

  std::string error;

  RECOUNT_FIELDS(error)
};

// The API server would not delete a child.
struct DeleteFailed {
  static constexpr Tag tag{"DeleteFailed"};

  std::string error;

  RECOUNT_FIELDS(error)
};

// Counts the ready Pods, and those of them that have been ready for long enough to be available.
// It is not public.
class Readiness {
 public:
  void add(std::optional<Time> ready_since, std::chrono::seconds needed, Time now);
  void remove(std::optional<Time> ready_since, std::chrono::seconds needed);
  void mature(std::chrono::seconds needed, Time now);

  [[nodiscard]] Replicas ready() const { return ready_; }
  [[nodiscard]] Replicas available() const { return ready_ - undated_ - maturing_.size(); }
  [[nodiscard]] std::optional<Time> next_maturity(std::chrono::seconds needed) const;

  void serialize(auto& archive) { archive(ready_, undated_, maturing_); }
  bool operator==(const Readiness&) const = default;

 private:
  Replicas ready_ = 0;
  Replicas undated_ = 0;  // must wait, and do not say since when they are ready
  TimeBag maturing_;      // since when the others that must still wait are ready
};

}  // namespace recount::workload
