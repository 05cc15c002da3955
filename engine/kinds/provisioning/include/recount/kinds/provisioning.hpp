#pragma once

// The children of a provisioning request. Other controllers run them, so their reports are facts.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <recount/kind.hpp>

namespace recount::provisioning {

// It is never undone.
struct DeletionStarted {
  static constexpr Tag tag{"DeletionStarted"};
};

// Under either of its names, NodePool or NodeAllocationRequest.
struct Hardware {
  static constexpr std::string_view kind = "clcm.openshift.io/NodeAllocationRequest";

  struct Observed {
    static constexpr Tag tag{"Observed"};

    std::vector<Condition> conditions;  // Provisioned and Configured matter
    std::int64_t transaction = 0;       // spec.configTransactionId
    std::int64_t observed_transaction = 0;
    bool deleting = false;

    RECOUNT_FIELDS(conditions, transaction, observed_transaction, deleting)
    bool operator==(const Observed&) const = default;
  };

  using Events = recount::Events<Observed, DeletionStarted>;
  using Data = Observed;
  using Summary = Observed;

  static const Definition definition;
};

struct ClusterInstance {
  static constexpr std::string_view kind = "siteconfig.open-cluster-management.io/ClusterInstance";
  // The conditions that come before Provisioned, in order.
  static constexpr auto processing =
      std::to_array<std::string_view>({"ClusterInstanceValidated", "RenderedTemplates",
                                       "RenderedTemplatesValidated", "RenderedTemplatesApplied"});

  struct Observed {
    static constexpr Tag tag{"Observed"};

    std::vector<Condition> conditions;
    bool deleting = false;

    // The first of those that is there and not True, or null.
    [[nodiscard]] const Condition* unprocessed() const;

    RECOUNT_FIELDS(conditions, deleting)
    bool operator==(const Observed&) const = default;
  };

  using Events = recount::Events<Observed, DeletionStarted>;
  using Data = Observed;
  using Summary = Observed;

  static const Definition definition;
};

// A root policy, or its copy for one cluster, which is named "<root namespace>.<root name>".
struct Policy {
  static constexpr std::string_view kind = "policy.open-cluster-management.io/Policy";

  enum class Compliance : std::uint8_t { unknown, pending, compliant, non_compliant };
  friend constexpr auto names(Compliance /*unused*/) {
    return std::array{"", "Pending", "Compliant", "NonCompliant"};
  }
  enum class Remediation : std::uint8_t { unset, inform, enforce };
  friend constexpr auto names(Remediation /*unused*/) {
    return std::array{"", "inform", "enforce"};
  }

  struct Observed {
    static constexpr Tag tag{"Observed"};

    Compliance compliance{};
    Remediation remediation{};
    bool is_root = false;  // a request then expects a copy of it

    RECOUNT_FIELDS(compliance, remediation, is_root)
    bool operator==(const Observed&) const = default;
  };

  using Events = recount::Events<Observed>;
  using Data = Observed;
  using Summary = Observed;

  static const Definition definition;
};

struct ManagedCluster {
  static constexpr std::string_view kind = "cluster.open-cluster-management.io/ManagedCluster";

  struct Observed {
    static constexpr Tag tag{"Observed"};

    bool is_accepted = false;
    bool has_joined = false;
    bool is_available = false;
    bool is_ztp_done = false;  // it has the label ztp-done
    bool deleting = false;

    [[nodiscard]] bool is_ready() const { return is_accepted && has_joined && is_available; }

    RECOUNT_FIELDS(is_accepted, has_joined, is_available, is_ztp_done, deleting)
    bool operator==(const Observed&) const = default;
  };

  using Events = recount::Events<Observed, DeletionStarted>;
  using Data = Observed;
  using Summary = Observed;

  static const Definition definition;
};

}  // namespace recount::provisioning
