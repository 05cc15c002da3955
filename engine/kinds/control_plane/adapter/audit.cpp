// The rules of `recount audit` for Cluster API. They check that the reported counts of a control
// plane, MachineSet or MachineDeployment are consistent in themselves, and agree with its children.
#include <algorithm>

#include <fmt/format.h>

#include "engine/kinds/control_plane/adapter/analysis.hpp"
#include "engine/kinds/control_plane/machine/counts.hpp"
#include "engine/kinds/control_plane/machine/member.hpp"

namespace recount::control_plane {
namespace {

using namespace incident;
using detail::CountingRules;
using detail::Provider;

constexpr std::chrono::seconds tolerance(60);

std::string describe_machines(const std::vector<Member>& members) {
  std::vector<std::string> descriptions;
  descriptions.reserve(members.size());
  for (const Member& member : members) {
    descriptions.push_back(fmt::format("{} is at {}{}{}", member.name(), member->recipe.version,
                                       member.is_ready() ? "" : ", not ready",
                                       member->deleting ? ", being deleted" : ""));
  }
  return descriptions.empty() ? "It has no Machines."
                              : fmt::format("Machine {}.", fmt::join(descriptions, "; "));
}

// Compares the reported counts of one control plane with its Machines. It points to its argument,
// and is used for a single call of `run`.
class ControlPlaneAudit {
 public:
  explicit ControlPlaneAudit(Comparison& comparison)
      : comparison_(&comparison),
        data_(comparison.resource().data<ControlPlane>()),
        members_(members_of(*data_)) {}

  void run() {
    const Counts counts = counts_of(*data_);
    compare_count("replicas", counts.replicas);
    if (data_->seen->is_v1beta2) {
      const auto has_conditions = [](const Member& member) {
        return bool(member->v1beta2_conditions);
      };
      if (data_->counting != CountingRules::v1beta2 ||
          !std::ranges::all_of(members_, has_conditions))
        return;
      compare_count("upToDateReplicas", counts.updated);
      compare_count("readyReplicas", counts.ready_machines);
      compare_count("availableReplicas", counts.available);
      return;
    }
    check_updated();
    const auto is_v1beta1 = [](const Member& member) {
      return member->conditions || !member->v1beta2_conditions;
    };
    if (data_->provider != Provider::rke2 || !std::ranges::all_of(members_, is_v1beta1)) return;
    // The provider also reports 0 while the kubeconfig is missing, which a capture does not show.
    if (reported("readyReplicas") != 0) compare_count("readyReplicas", counts.ready_machines);
    comparison_->compare("ready", !data_->seen->claim.is_ready || counts.ready_machines > 0,
                         [&] { return discrepancy("true", "false"); });
  }

 private:
  [[nodiscard]] std::optional<Replicas> reported(std::string_view name) const {
    return comparison_->resource().reported().count(name);
  }

  [[nodiscard]] Discrepancy discrepancy(Discrepancy::Value reported_value,
                                        Discrepancy::Value derived) const {
    Discrepancy result{std::move(reported_value), std::move(derived), describe_machines(members_),
                       tolerance};
    result.is_suspended = !data_->seen->claim.is_current;
    result.related_resources = comparison_->resource().children();
    return result;
  }

  void compare_count(const std::string& name, Replicas derived) {
    if (const std::optional<Replicas> reported_value = reported(name))
      comparison_->compare(name, reported_value == derived,
                           [&] { return discrepancy(*reported_value, derived); });
  }

  // A capture proves that a Machine is outdated only if its version is wrong. That gives an upper
  // bound on updatedReplicas, so a lower reported count is never a finding.
  void check_updated() {
    const bool is_rke2 = data_->provider == Provider::rke2;
    const Replicas max_updated = std::ranges::count_if(members_, [&](const Member& member) {
      return member.has_desired_version() && !(is_rke2 && member->deleting);
    });
    const Replicas deleting =
        std::ranges::count_if(members_, [](const Member& member) { return member->deleting; });
    const Replicas reported_value = reported("updatedReplicas").value_or(0);
    comparison_->compare("updatedReplicas", reported_value <= max_updated, [&] {
      Discrepancy result = discrepancy(reported_value, max_updated);
      result.explanation += fmt::format(" So at most {} can be updated to {}.", max_updated,
                                        data_->spec.recipe.version);
      if (is_rke2 && reported_value - max_updated <= deleting) {
        result.explanation +=
            " The likely cause is the legacy defect of the RKE2 provider, up to 0.11: it counts a "
            "Machine that is being deleted as updated.";
      }
      return result;
    });
  }

  Comparison* comparison_;
  const ControlPlane::Data* data_;
  std::vector<Member> members_;
};

void audit_control_plane(Comparison& comparison) {
  const ControlPlane::Data& data = *comparison.resource().data<ControlPlane>();
  if (!data.seen) return;
  // Kubeadm counts ready Nodes, and a Node can outlive its Machine. readyReplicas can therefore
  // exceed replicas, and unavailableReplicas can be negative.
  if (data.provider == Provider::kubeadm && !data.seen->is_v1beta2) {
    comparison.check_bounds({"updatedReplicas"}, "unavailableReplicas");
  } else {
    comparison.check_bounds(
        {"updatedReplicas", "upToDateReplicas", "readyReplicas", "availableReplicas"});
  }
  if (data.deleting || data.spec.paused ||
      !comparison.check_children_captured(ClusterMachine::kind))
    return;
  if (data.is_blind) {
    comparison.skip_reason = "the capture lacks some of their Machines";
    return;
  }
  ControlPlaneAudit(comparison).run();
}

bool is_paused(const ResourceView& resource, const RawObject& raw) {
  const auto cluster = resource.cluster().find(
      {"cluster.x-k8s.io", "Cluster", resource.name().space, raw["spec"]["clusterName"].scalar()});
  return raw["metadata"]["annotations"]["cluster.x-k8s.io/paused"] ||
         (cluster && cluster->raw_object()["spec"]["paused"].is_true());
}

// Compares a MachineSet with its Machines, or a MachineDeployment with the counts that its
// MachineSets report.
void audit_machine_group(Comparison& comparison) {
  const ResourceView& group = comparison.resource();
  comparison.check_bounds(
      {"updatedReplicas", "upToDateReplicas", "readyReplicas", "availableReplicas"});
  const RawObject raw = group.raw_object();
  const bool is_set = group.name().kind == "MachineSet";
  const std::string_view kind = is_set ? ClusterMachine::kind : "cluster.x-k8s.io/MachineSet";
  const std::optional<Replicas> reported_value = group.reported().count("replicas");
  if (!reported_value || raw["metadata"]["deletionTimestamp"] || is_paused(group, raw) ||
      !comparison.check_children_captured(kind))
    return;
  std::vector<ResourceView> children = group.children();
  std::erase_if(children,
                [&](const ResourceView& child) { return !is_of_kind(child.name(), kind); });
  Replicas total = 0;
  for (const ResourceView& child : children)
    total +=
        is_set ? 1
               : std::clamp<Replicas>(child.reported().count("replicas").value_or(0), 0, INT32_MAX);
  comparison.compare("replicas", reported_value == total, [&] {
    Discrepancy result{
        *reported_value, total,
        fmt::format("Its {} {} Machines.", is_set ? "children are" : "MachineSets report", total),
        tolerance};
    result.is_suspended = group.reported().generation != raw["metadata"]["generation"].integer();
    result.related_resources = children;
    return result;
  });
}

}  // namespace

std::vector<Auditor> auditors() {
  return {{{&ControlPlane::definition}, audit_control_plane},
          {{.kind = "cluster.x-k8s.io/MachineSet"}, audit_machine_group},
          {{.kind = "cluster.x-k8s.io/MachineDeployment"}, audit_machine_group}};
}

}  // namespace recount::control_plane
