#pragma once

// Helpers for tests that drive a provisioning request as a host would.

#include <algorithm>
#include <string>

#include <recount/kinds/provisioning_request.hpp>
#include <recount/test_kit.hpp>

namespace recount::test {

// A TestKit with one provisioning request. Its children are created and linked when they first
// report.
class RequestKit : public TestKit {
 public:
  using Request = provisioning::Request;
  using Policy = provisioning::Policy;

  explicit RequestKit(std::string_view kind)
      : TestKit(Rules::of<Request>()),
        request(engine().create<Request>(make_name(kind, "", "r"), Request::Specified{spec})) {}

  void edit() {
    spec.input += "!";
    request.send(Request::Specified{spec}).check();
  }
  // Edits the spec so that every later pass fails at `stage`.
  void make_invalid_edit(provisioning::Stage stage = provisioning::Stage::validation) {
    edit();
    failure = {stage, "bad input"};
  }
  void pass() { request.send(Request::Prepared{failure}).check(); }
  // Advances the clock to `minutes` after the start, and runs a pass.
  void pass_at(int minutes) {
    advance(start + std::chrono::minutes(minutes) - now());
    pass();
  }

  // Sends a child its status, and links the child to the request.
  template <class Kind>
  void put(const typename Kind::Observed& seen, std::string_view space = "c",
           std::string_view name = "c") {
    const auto child = engine().ensure<Kind>(space, name);
    child.send(seen).check();
    child.link(request).check();
  }
  static Condition condition(std::string_view type, const std::string& reason) {
    return {.type = std::string(type), .status = truth(reason == "Completed"), .reason = reason};
  }
  // These two make the child report a Provisioned condition with that reason.
  void hardware(const std::string& reason) {
    put<provisioning::Hardware>({{condition("Provisioned", reason)}});
  }
  void instance(const std::string& reason) {
    provisioning::ClusterInstance::Observed seen{{condition("Provisioned", reason)}};
    for (const std::string_view type : provisioning::ClusterInstance::processing)
      seen.conditions.push_back(condition(type, "Completed"));
    put<provisioning::ClusterInstance>(seen);
  }
  void cluster(bool is_ready) { put<provisioning::ManagedCluster>({true, true, is_ready}); }
  void policy(bool complies, Policy::Remediation remediation = Policy::Remediation::enforce,
              std::string_view name = "ztp-t.p") {
    using enum Policy::Compliance;
    put<Policy>({complies ? compliant : non_compliant, remediation}, "c", name);
  }

  [[nodiscard]] provisioning::Standing standing() const { return request.data().standing; }
  // Returns the stage's status and reason, such as "T/Completed", or "" if the stage has no
  // condition.
  [[nodiscard]] std::string of(provisioning::Stage stage) const {
    const provisioning::Standing all = standing();
    const Condition* found = all.find(stage);
    return found == nullptr ? "" : name_of(found->status).front() + ('/' + found->reason);
  }
  [[nodiscard]] bool orders(provisioning::Order order) const {
    return std::ranges::count(provisioning::orders(request.data()), order) > 0;
  }

  Request::Spec spec{.policy_namespace = "ztp-t", .nodes = 3};
  std::optional<Request::Failure> failure;
  Handle<Request> request;
};

}  // namespace recount::test
