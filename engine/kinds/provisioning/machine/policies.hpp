#pragma once

#include <recount/kinds/provisioning_request.hpp>

namespace recount::provisioning {

// What the policies that count come to.
struct PolicyStats {
  std::int64_t count = 0;
  std::vector<std::string> non_compliant;
  std::vector<std::string> missing;  // expected, and with no copy for the cluster
  bool is_enforcing = false;         // one that is not compliant is enforced
  bool all_inform = true;
  bool all_expected_inform = true;

  [[nodiscard]] bool all_comply() const { return non_compliant.empty(); }
  // Whether enforcement still has work to do.
  [[nodiscard]] bool is_awaited() const {
    return (!all_comply() && !all_inform) || (!missing.empty() && !all_expected_inform);
  }
  [[nodiscard]] std::string message() const;
};

// False if a capture shows none of them.
[[nodiscard]] bool are_policies_known(const Request::Data& data);
// By name. One that a capture has not shown is as the request's report lists it.
[[nodiscard]] std::map<std::string, Policy::Summary> counted_policies(const Request::Data& data);
[[nodiscard]] PolicyStats summarize_policies(const Request::Data& data);

}  // namespace recount::provisioning
