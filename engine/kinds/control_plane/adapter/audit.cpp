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
        return !member.lacks_conditions() && member->v1beta2_conditions;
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
      return !member.lacks_conditions() && (member->conditions || !member->v1beta2_conditions);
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

  // Whether the capture shows every change to the Machines up to the report. A saved watch of the
  // Machines may have ended before the watch of the control plane did.
  [[nodiscard]] bool follows_machines_up_to(const RawObject& report) const {
    const ClusterView& cluster = comparison_->resource().cluster();
    if (report->source == capture::CaptureType::dump ||
        !cluster.archive().inventory().has_change_stream("cluster.x-k8s.io", "Machine"))
      return false;
    if (report->stamp.timing == Timing::measured) return true;
    const auto is_seen_later = [&](const ResourceView& machine) {
      const auto all = cluster.archive().observations_of(machine.name(), Sequence::last);
      return !all.empty() && all.back().sequence > cluster.last_record() &&
             all.back().source != capture::CaptureType::dump;
    };
    return !report->version.empty() &&
           std::ranges::any_of(comparison_->resource().children(), is_seen_later);
  }

  // Whether the report that last changed updatedReplicas raised it, for the same spec and the same
  // number of Machines.
  [[nodiscard]] bool rose_by_itself(const RawObject& report) const {
    constexpr std::size_t max_versions = 20;
    const capture::Json status = report["status"];
    for (std::size_t back = 1; back <= max_versions; ++back) {
      const RawObject earlier = comparison_->resource().raw_object(back);
      const auto is_same = [&](const char* field) {
        return earlier["status"][field].integer() == status[field].integer();
      };
      if (!earlier || !is_same("observedGeneration") || !is_same("replicas")) return false;
      if (!is_same("updatedReplicas"))
        return earlier["status"]["updatedReplicas"].integer() < status["updatedReplicas"].integer();
    }
    return false;
  }

  // A report that lags was right at some earlier time. That cannot be so if it counts the present
  // Machines, and has more as updated than have the version, even with those being deleted. If the
  // rollout keeps the version, the evidence is that the count rose although no Machine was added.
  [[nodiscard]] bool is_beyond_lag(Replicas updated) const {
    const RawObject report = comparison_->resource().raw_object();
    return data_->seen->claim.is_current && reported("replicas") == std::ssize(members_) &&
           follows_machines_up_to(report) &&
           (updated > std::ranges::count_if(members_, &Member::has_desired_version) ||
            rose_by_itself(report));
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
    const bool looks_legacy =
        is_rke2 && reported_value > max_updated && reported_value - max_updated <= deleting;
    const bool is_proven = looks_legacy && is_beyond_lag(reported_value);
    const char* field = is_proven ? "updatedReplicas (deleting)" : "updatedReplicas";
    comparison_->compare(field, reported_value <= max_updated, [&] {
      Discrepancy result = discrepancy(reported_value, max_updated);
      result.explanation += fmt::format(" So at most {} can be updated to {}.", max_updated,
                                        data_->spec.recipe.version);
      if (is_proven) {
        result.tolerance.reset();
        result.explanation += " Lag cannot explain the higher count.";
      }
      if (looks_legacy) {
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
  if (data.deleting || data.spec.paused) return;
  const bool has_machines = comparison.check_children_captured(ClusterMachine::kind);
  if (!data.seen->claim.is_current) comparison.check_report_is_current(data.seen->generation);
  if (!has_machines) return;
  if (data.is_blind) {
    comparison.skip_reason = "the capture lacks some of their Machines";
    return;
  }
  ControlPlaneAudit(comparison).run();
}

bool is_paused(const ResourceView& resource, const RawObject& raw) {
  const auto cluster = resource.cluster().find(
      {"cluster.x-k8s.io", "Cluster", resource.name().space, raw["spec"]["clusterName"].scalar()});
  return is_marked_as_paused(raw.object()) ||
         (cluster && cluster->raw_object()["spec"]["paused"].is_true());
}

// Compares a MachineSet with its Machines, or a MachineDeployment with the counts that its
// MachineSets report.
void audit_machine_group(Comparison& comparison) {
  const ResourceView& group = comparison.resource();
  comparison.check_bounds(
      {"updatedReplicas", "upToDateReplicas", "readyReplicas", "availableReplicas"});
  const RawObject raw = group.raw_object();
  // A missing count means 0 in v1beta1, and unknown in v1beta2.
  if (group.reported().count("availableReplicas") &&
      (group.reported().count("readyReplicas") || !raw["apiVersion"].text().ends_with("/v1beta2")))
    comparison.check_available_are_ready();
  const bool is_set = group.name().kind == "MachineSet";
  const std::string_view kind = is_set ? ClusterMachine::kind : "cluster.x-k8s.io/MachineSet";
  const std::optional<Replicas> reported_value = group.reported().count("replicas");
  if (!reported_value || raw["metadata"]["deletionTimestamp"] || is_paused(group, raw)) return;
  const bool has_children = comparison.check_children_captured(kind);
  const bool is_current =
      comparison.check_report_is_current(raw["metadata"]["generation"].integer());
  if (!has_children) return;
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
    result.is_suspended = !is_current;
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
