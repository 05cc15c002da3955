#include "engine/kinds/release/machine/gate.hpp"

#include <fmt/format.h>

namespace recount::release {
namespace {

using Operator = ClusterOperator::Summary;

// An absent one has no conditions and no versions.
const Operator& operator_of(const Data& data, const Manifest& gate) {
  static const Operator absent;
  const auto found = data.operators.find(gate.object.name);
  return found != data.operators.end() ? found->second : absent;
}

// A capture may show an operator's next release before the ClusterVersion that asked for it.
bool is_ahead_of_report(const Data& data, const Manifest& gate, Mode mode) {
  if (!data.hearsay || mode != Mode::reconciling) return false;
  const auto target = SemVer::parse(data.target.version);
  const auto actual = SemVer::parse(operator_of(data, gate).version());
  return target && actual && *target < *actual;
}

// Empty if all are as expected.
std::string wrong_versions(const Data& data, const Manifest& gate, Mode mode) {
  if (is_ahead_of_report(data, gate, mode)) return "";
  std::vector<std::string> wrong;
  for (const auto& [component, expected] : gate.versions) {
    const std::string& wanted = expected == version_of_release ? data.target.version : expected;
    const std::string actual = operator_of(data, gate).version(component);
    if (actual == wanted) continue;
    wrong.push_back(actual.empty() ? fmt::format("no {} version, not {}", component, wanted)
                                   : fmt::format("{} is at {}, not {}", component, actual, wanted));
  }
  return fmt::format("{}", fmt::join(wrong, "; "));
}

Fault because_of(const Operator& seen, std::string_view type, std::string_view reason) {
  const Condition* condition = seen.condition(type);
  if (condition == nullptr)
    return {.reason = std::string(reason), .detail = fmt::format("no {} condition", type)};
  return {.reason = std::string(reason),
          .detail = fmt::format("{}={}{}{}", type, name_of(condition->status),
                                condition->reason.empty() ? "" : ", ", condition->reason),
          .since = condition->last_transition};
}

std::optional<Fault> judge_today(const Data& data, const Manifest& gate, Mode mode) {
  const Operator& seen = operator_of(data, gate);
  if (gate.versions.empty())
    return Fault{.reason = std::string(no_versions), .detail = "its manifest expects no versions"};
  if (!seen.has("Available", Truth::yes)) return because_of(seen, "Available", not_available);
  if (!seen.has("Degraded", Truth::no)) {
    Fault fault = because_of(seen, "Degraded", degraded);
    fault.blocks = mode != Mode::initializing;
    return fault;
  }
  std::string wrong = mode == Mode::initializing ? "" : wrong_versions(data, gate, mode);
  if (wrong.empty()) return std::nullopt;
  return Fault{.reason = std::string(updating), .detail = std::move(wrong)};
}

std::optional<Fault> judge_as_in_2019(const Data& data, const Manifest& gate, Mode mode) {
  const Operator& seen = operator_of(data, gate);
  if (std::string wrong = wrong_versions(data, gate, mode); !wrong.empty())
    return Fault{.reason = std::string(not_available), .detail = std::move(wrong)};
  const bool by_old_name =
      seen.condition("Degraded") == nullptr && seen.condition("Failing") != nullptr;
  const std::string_view degradation = by_old_name ? "Failing" : "Degraded";
  const bool installs = mode == Mode::initializing;

  std::string_view unmet;
  if ((!installs || gate.versions.empty()) && !seen.has("Progressing", Truth::no))
    unmet = "Progressing";
  if (!installs && !seen.has(degradation, Truth::no)) unmet = degradation;
  if (!seen.has("Available", Truth::yes)) unmet = "Available";
  if (unmet.empty()) return std::nullopt;
  if (seen.has(degradation, Truth::yes)) return because_of(seen, degradation, degraded);
  return because_of(seen, unmet, not_available);
}

}  // namespace

std::optional<Fault> fault_of_gate(const Data& data, std::size_t position, Mode mode,
                                   const FeatureGates& ways) {
  const Manifest& gate = data.payload.manifests()[position];
  std::optional<Fault> fault =
      ways.of_2019 ? judge_as_in_2019(data, gate, mode) : judge_today(data, gate, mode);
  if (!fault) return std::nullopt;
  fault->task = task_at(data.payload, position);
  fault->message = complaint(fault->reason, {gate.object.name}).message;
  if (!data.operators.contains(gate.object.name) && fault->reason != no_versions)
    fault->detail = data.hearsay ? "it was deleted, or the capture lacks it" : "it does not exist";
  return fault;
}

bool awaits_version(const Data& data, const Manifest& gate, Mode mode, const FeatureGates& ways) {
  return (ways.of_2019 || mode != Mode::initializing) && !wrong_versions(data, gate, mode).empty();
}

Objection complaint(std::string_view reason, const std::set<std::string>& operators) {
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
