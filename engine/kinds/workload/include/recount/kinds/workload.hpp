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

}  // namespace recount::workload
