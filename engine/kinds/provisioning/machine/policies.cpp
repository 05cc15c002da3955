#include "engine/kinds/provisioning/machine/policies.hpp"

#include <span>

#include <fmt/format.h>

namespace recount::provisioning {
namespace {

using detail::Edition;

bool is_counted(const Request::Data& data, const std::string& name) {
  if (data.edition != Edition::of_2026) return true;
  if (!data.spec.policy_namespace.empty())
    return name.starts_with(data.spec.policy_namespace + '.');
  // If a capture lacks the template, the policy namespace is unknown, but it always starts with
  // "ztp-".
  return !data.seen || name.starts_with("ztp-");
}

std::string format_names(const std::vector<std::string>& names) {
  constexpr std::size_t max_names = 3;
  if (names.size() <= max_names) return fmt::format("{}", fmt::join(names, ", "));
  return fmt::format("{} and {} more", fmt::join(std::span(names).first(max_names), ", "),
                     names.size() - max_names);
}

}  // namespace

std::string PolicyStats::message() const {
  if (!non_compliant.empty()) return "Not compliant: " + format_names(non_compliant);
  if (!missing.empty()) return "Missing: " + format_names(missing);
  return count == 0 ? "It has no policies" : "All policies are compliant";
}

bool are_policies_known(const Request::Data& data) {
  return !data.seen || data.seen->sees_all_policies || !data.policies_seen.empty();
}

std::map<std::string, Policy::Summary> counted_policies(const Request::Data& data) {
  std::map<std::string, Policy::Summary> all = data.policies;
  if (data.seen) {
    for (const auto& entry : data.seen->policies) {
      if (!data.policies_seen.contains(entry.first)) all.insert(entry);
    }
  }
  std::erase_if(all, [&](const auto& entry) { return !is_counted(data, entry.first); });
  return all;
}

PolicyStats summarize_policies(const Request::Data& data) {
  const std::map<std::string, Policy::Summary> policies = counted_policies(data);
  PolicyStats stats{.count = std::ssize(policies)};
  for (const auto& [name, policy] : policies) {
    stats.all_inform &= policy.remediation == Policy::Remediation::inform;
    if (policy.compliance == Policy::Compliance::compliant) continue;
    stats.non_compliant.push_back(name);
    stats.is_enforcing |= policy.remediation == Policy::Remediation::enforce;
  }
  if (data.edition != Edition::of_2026) return stats;
  for (const auto& [name, root] : data.root_policies) {
    if (!is_counted(data, name)) continue;
    stats.all_expected_inform &= root.remediation == Policy::Remediation::inform;
    if (!policies.contains(name)) stats.missing.push_back(name);
  }
  return stats;
}

}  // namespace recount::provisioning
