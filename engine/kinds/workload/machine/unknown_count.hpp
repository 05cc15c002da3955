#pragma once

// How an import tells a workload's machine what the capture leaves unknown.

#include <string_view>

#include <recount/kinds/detail/child_visibility.hpp>
#include <recount/kinds/workload.hpp>

namespace recount::workload {

// Stands for the unknown value in `spec.replicas` or `ReportedCounts::replicas`. Journals store
// this number, so it must not change. It is so low that a sum which includes it is unknown too.
inline constexpr Replicas unknown_count = -(Replicas{1} << 40U);

[[nodiscard]] constexpr bool is_known(Replicas count) { return count > unknown_count / 2; }

// The reason of an Unknown health or condition that the capture does not show.
inline constexpr std::string_view reason_not_logged = "NotLogged";

// Whether the capture shows neither the workload's Pods nor the counts that its controller
// reported.
template <class Data>
[[nodiscard]] bool has_no_counts(const Data& data) {
  return data.sight == detail::ChildVisibility::none && !data.reported_counts;
}

template <class Data>
[[nodiscard]] inline bool can_be_judged(const Data& data) {
  return is_known(data.spec.replicas) &&
         (data.reported_counts ? is_known(data.reported_counts->replicas) : !has_no_counts(data));
}

// Requires that `can_be_judged` is false.
template <class Data>
[[nodiscard]] std::string_view why_health_is_unknown(const Data& data) {
  if (!is_known(data.spec.replicas))
    return "spec.replicas is not a valid count, so the desired number of Pods is unknown";
  if (data.reported_counts)
    return "a count in its status is not a whole number, so the number of its Pods is unknown";
  return "the audit log shows neither its status nor that of its Pods, so its health is unknown";
}

}  // namespace recount::workload
