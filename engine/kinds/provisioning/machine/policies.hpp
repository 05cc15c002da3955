#pragma once

// Decides which policies count for a request, and summarizes their compliance.

#include <recount/kinds/provisioning_request.hpp>

namespace recount::provisioning {

// A summary of the policies that count for a request.
struct PolicyStats {
  std::int64_t count = 0;
  std::vector<std::string> non_compliant;
  std::vector<std::string> missing;  // root policies that have no copy for the cluster
  bool is_enforcing = false;         // at least one non-compliant policy is enforced
  bool all_inform = true;            // every copy has the remediation `inform`
  bool all_expected_inform = true;   // every root policy has the remediation `inform`

  [[nodiscard]] bool all_comply() const { return non_compliant.empty(); }
  // Returns whether the request must still wait for policies to be enforced.
  [[nodiscard]] bool is_awaited() const {
    return (!all_comply() && !all_inform) || (!missing.empty() && !all_expected_inform);
  }
  // Returns the message of the ConfigurationApplied condition.
  [[nodiscard]] std::string message() const;
};

// Returns false if a capture has shown none of the request's policies although some may exist.
[[nodiscard]] bool are_policies_known(const Request::Data& data);
// Returns the policies that count, by name. A policy that the capture has not shown is taken from
// the list in the request's reported status.
[[nodiscard]] std::map<std::string, Policy::Summary> counted_policies(const Request::Data& data);
[[nodiscard]] PolicyStats summarize_policies(const Request::Data& data);

}  // namespace recount::provisioning
