#pragma once

// The types of those fields of `ControlPlane::Data` and `ControlPlane::Observed` that are not
// public.

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include <recount/kind.hpp>

namespace recount::control_plane::detail {

// The control plane provider whose rules apply.
enum class Provider : std::uint8_t { rke2, kubeadm };
constexpr auto names(Provider /*unused*/) { return std::array{"RKE2", "Kubeadm"}; }

// The rules for counting Machines. There is one value for each of the control plane's profiles.
enum class CountingRules : std::uint8_t { fixed, legacy, v1beta2 };
constexpr auto names(CountingRules /*unused*/) { return std::array{"fixed", "legacy", "v1beta2"}; }

// The fields of the status that the control plane's controller wrote. `ControlPlane::Observed`
// stores it as `claim`.
struct ReportedFields {
  std::int64_t replicas = 0;
  std::optional<std::int64_t> updated;
  std::optional<std::int64_t> ready;
  bool is_current = false;  // the status describes the current generation
  bool is_ready = false;
  bool initialized = false;
  std::optional<Condition> resized;
  std::optional<std::string> failure;

  RECOUNT_FIELDS(replicas, updated, ready, is_current, is_ready, initialized, resized, failure)
  bool operator==(const ReportedFields&) const = default;
};

}  // namespace recount::control_plane::detail
