#include "engine/kinds/release/machine/gate.hpp"

#include <fmt/format.h>

namespace recount::release {
namespace {

using Operator = ClusterOperator::Summary;

// Returns a summary with no conditions and no versions if the operator does not exist.
const Operator& operator_summary(const Data& data, const Manifest& gate) {
  static const Operator absent;
  const auto found = data.operators.find(gate.object.name);
  return found != data.operators.end() ? found->second : absent;
}

// A capture may show an operator at the next release before it shows the ClusterVersion that
// started that update. That is not a version mismatch.
bool is_ahead_of_report(const Data& data, const Manifest& gate, Mode mode) {
  if (!data.hearsay || mode != Mode::reconciling) return false;
  const auto target = SemVer::parse(data.target.version);
  const auto actual = SemVer::parse(operator_summary(data, gate).version());
  return target && actual && *target < *actual;
}

// Returns an empty string if the operator reports every expected version.
std::string describe_version_mismatch(const Data& data, const Manifest& gate, Mode mode) {
  if (is_ahead_of_report(data, gate, mode)) return "";
  std::vector<std::string> mismatch;
  for (const auto& [component, expected] : gate.versions) {
    const std::string& wanted = expected == version_of_release ? data.target.version : expected;
    const std::string actual = operator_summary(data, gate).version(component);
    if (actual == wanted) continue;
    mismatch.push_back(actual.empty()
                           ? fmt::format("no {} version, not {}", component, wanted)
                           : fmt::format("{} is at {}, not {}", component, actual, wanted));
  }
  return fmt::format("{}", fmt::join(mismatch, "; "));
}

Fault fault_from_condition(const Operator& summary, std::string_view type,
                           std::string_view reason) {
  const Condition* condition = summary.condition(type);
  if (condition == nullptr)
    return {.reason = std::string(reason), .detail = fmt::format("no {} condition", type)};
  return {.reason = std::string(reason),
          .detail = fmt::format("{}={}{}{}", type, name_of(condition->status),
                                condition->reason.empty() ? "" : ", ", condition->reason),
          .since = condition->last_transition};
}

std::optional<Fault> check_current_rules(const Data& data, const Manifest& gate, Mode mode) {
  const Operator& summary = operator_summary(data, gate);
  if (gate.versions.empty())
    return Fault{.reason = std::string(no_versions), .detail = "its manifest expects no versions"};
  if (!summary.has("Available", Truth::yes))
    return fault_from_condition(summary, "Available", not_available);
  if (!summary.has("Degraded", Truth::no)) {
    Fault fault = fault_from_condition(summary, "Degraded", degraded);
    fault.blocks = mode != Mode::initializing;
    return fault;
  }
  std::string mismatch =
      mode == Mode::initializing ? "" : describe_version_mismatch(data, gate, mode);
  if (mismatch.empty()) return std::nullopt;
  return Fault{.reason = std::string(updating), .detail = std::move(mismatch)};
}

std::optional<Fault> check_2019_rules(const Data& data, const Manifest& gate, Mode mode) {
  const Operator& summary = operator_summary(data, gate);
  if (std::string mismatch = describe_version_mismatch(data, gate, mode); !mismatch.empty())
    return Fault{.reason = std::string(not_available), .detail = std::move(mismatch)};
  const bool uses_failing =
      summary.condition("Degraded") == nullptr && summary.condition("Failing") != nullptr;
  const std::string_view degraded_type = uses_failing ? "Failing" : "Degraded";
  const bool is_installing = mode == Mode::initializing;

  std::string_view unmet;
  if ((!is_installing || gate.versions.empty()) && !summary.has("Progressing", Truth::no))
    unmet = "Progressing";
  if (!is_installing && !summary.has(degraded_type, Truth::no)) unmet = degraded_type;
  if (!summary.has("Available", Truth::yes)) unmet = "Available";
  if (unmet.empty()) return std::nullopt;
  if (summary.has(degraded_type, Truth::yes))
    return fault_from_condition(summary, degraded_type, degraded);
  return fault_from_condition(summary, unmet, not_available);
}

}  // namespace

std::optional<Fault> check_gate(const Data& data, std::size_t position, Mode mode,
                                const FeatureGates& features) {
  const Manifest& gate = data.payload.manifests()[position];
  std::optional<Fault> fault = features.uses_2019_gate ? check_2019_rules(data, gate, mode)
                                                       : check_current_rules(data, gate, mode);
  if (!fault) return std::nullopt;
  fault->task = task_at(data.payload, position);
  fault->message = summarize_gate_faults(fault->reason, {gate.object.name}).message;
  if (!data.operators.contains(gate.object.name) && fault->reason != no_versions)
    fault->detail = data.hearsay ? "it was deleted, or the capture lacks it" : "it does not exist";
  return fault;
}

bool awaits_version(const Data& data, const Manifest& gate, Mode mode,
                    const FeatureGates& features) {
  return (features.uses_2019_gate || mode != Mode::initializing) &&
         !describe_version_mismatch(data, gate, mode).empty();
}

Objection summarize_gate_faults(std::string_view reason, const std::set<std::string>& operators) {
  constexpr std::string_view subject = "ClusterOperator";
  const bool several = operators.size() > 1;
  std::string_view verb = several ? "are" : "is";
  std::string_view rest = "updating versions";
  if (reason == not_available) rest = "not available";
  if (reason == degraded) rest = "degraded";
  if (reason == no_versions) {
    verb = several ? "do" : "does";
    rest = "not declare expected versions";
  }
  const std::string_view plural = several ? "s" : "";
  return {.reason = fmt::format("{}{}{}", subject, plural, reason.substr(subject.size())),
          .message = fmt::format("Cluster operator{} {} {} {}", plural, fmt::join(operators, ", "),
                                 verb, rest)};
}

}  // namespace recount::release
