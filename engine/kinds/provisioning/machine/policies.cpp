#include "engine/kinds/provisioning/machine/policies.hpp"

#include <span>

#include <fmt/format.h>

namespace recount::provisioning {
namespace {

using detail::Edition;

bool counts(const Request::Data& data, const std::string& name) {
  if (data.edition != Edition::of_2026) return true;
  if (!data.spec.policy_namespace.empty())
    return name.starts_with(data.spec.policy_namespace + '.');
  // The capture lacks the template, whose policies have a namespace of this form.
  return !data.seen || name.starts_with("ztp-");
}

std::string listed(const std::vector<std::string>& names) {
  constexpr std::size_t most = 3;
  if (names.size() <= most) return fmt::format("{}", fmt::join(names, ", "));
  return fmt::format("{} and {} more", fmt::join(std::span(names).first(most), ", "),
                     names.size() - most);
}

}  // namespace

std::string PolicySurvey::message() const {
  if (!non_compliant.empty()) return "Not compliant: " + listed(non_compliant);
  if (!missing.empty()) return "Missing: " + listed(missing);
  return count == 0 ? "It has no policies" : "All policies are compliant";
}

bool sees_policies(const Request::Data& data) {
  return !data.seen || data.seen->sees_all_policies || !data.policies_seen.empty();
}

std::map<std::string, Policy::Summary> counted_policies(const Request::Data& data) {
  std::map<std::string, Policy::Summary> all = data.policies;
  if (data.seen) {
    for (const auto& entry : data.seen->policies) {
      if (!data.policies_seen.contains(entry.first)) all.insert(entry);
    }
  }
  std::erase_if(all, [&](const auto& entry) { return !counts(data, entry.first); });
  return all;
}

PolicySurvey survey_policies(const Request::Data& data) {
  const std::map<std::string, Policy::Summary> policies = counted_policies(data);
  PolicySurvey found{.count = std::ssize(policies)};
  for (const auto& [name, policy] : policies) {
    found.all_inform &= policy.remediation == Policy::Remediation::inform;
    if (policy.compliance == Policy::Compliance::compliant) continue;
    found.non_compliant.push_back(name);
    found.is_enforcing |= policy.remediation == Policy::Remediation::enforce;
  }
  if (data.edition != Edition::of_2026) return found;
  for (const auto& [name, root] : data.root_policies) {
    if (!counts(data, name)) continue;
    found.all_expected_inform &= root.remediation == Policy::Remediation::inform;
    if (!policies.contains(name)) found.missing.push_back(name);
  }
  return found;
}

}  // namespace recount::provisioning
