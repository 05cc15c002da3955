#pragma once

// The child kinds of a provisioning request. Other controllers run these children, so their
// machines take the reported status as fact and derive nothing.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <recount/kind.hpp>

namespace recount::provisioning {

// The object's deletion has started. No later event undoes this.
struct DeletionStarted {
  static constexpr Tag tag{"DeletionStarted"};
};

// The object that requests a cluster's hardware: a NodeAllocationRequest, or a NodePool in older
// releases.
struct Hardware {
  static constexpr std::string_view kind = "clcm.openshift.io/NodeAllocationRequest";

  struct Observed {
    static constexpr Tag tag{"Observed"};

    std::vector<Condition> conditions;      // only Provisioned and Configured are used
    std::int64_t transaction = 0;           // spec.configTransactionId
    std::int64_t observed_transaction = 0;  // status.observedConfigTransactionId
    bool deleting = false;

    RECOUNT_FIELDS(conditions, transaction, observed_transaction, deleting)
    bool operator==(const Observed&) const = default;
  };

  using Events = recount::Events<Observed, DeletionStarted>;
  using Data = Observed;
  using Summary = Observed;

  static const Definition definition;
};

// The object that installs a cluster on the allocated hardware.
struct ClusterInstance {
  static constexpr std::string_view kind = "siteconfig.open-cluster-management.io/ClusterInstance";
  // The processing conditions, which must turn True in this order before Provisioned can.
  static constexpr auto processing =
      std::to_array<std::string_view>({"ClusterInstanceValidated", "RenderedTemplates",
                                       "RenderedTemplatesValidated", "RenderedTemplatesApplied"});

  struct Observed {
    static constexpr Tag tag{"Observed"};

    std::vector<Condition> conditions;
    bool deleting = false;

    // Returns the first processing condition that is present and not True, or null.
    [[nodiscard]] const Condition* unprocessed() const;

    RECOUNT_FIELDS(conditions, deleting)
    bool operator==(const Observed&) const = default;
  };

  using Events = recount::Events<Observed, DeletionStarted>;
  using Data = Observed;
  using Summary = Observed;

  static const Definition definition;
};

// A root policy, or the copy of a root policy for one cluster. A copy is named "<root
// namespace>.<root name>".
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
    bool is_root = false;  // a request that is linked to a root policy expects a copy of it

    RECOUNT_FIELDS(compliance, remediation, is_root)
    bool operator==(const Observed&) const = default;
  };

  using Events = recount::Events<Observed>;
  using Data = Observed;
  using Summary = Observed;

  static const Definition definition;
};

// The hub's record of an installed cluster.
struct ManagedCluster {
  static constexpr std::string_view kind = "cluster.open-cluster-management.io/ManagedCluster";

  struct Observed {
    static constexpr Tag tag{"Observed"};

    bool is_accepted = false;
    bool has_joined = false;
    bool is_available = false;
    bool is_ztp_done = false;  // the object has the label ztp-done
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
