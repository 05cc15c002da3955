#include "engine/kinds/control_plane/adapter/status_detail.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/kinds/control_plane/machine/counts.hpp"
#include "engine/kinds/control_plane/machine/member.hpp"

namespace recount::control_plane {
namespace {

using detail::CountingRules;
using detail::Provider;
using incident::Detail;

Detail::Strings machine_row(const Member& member) {
  const auto yes_or_no = [](bool holds) { return holds ? "yes" : "no"; };
  return {member.name(),
          std::string(member->deleting ? "Deleting" : name_of(member->phase)),
          member->recipe.version,
          member->failure_domain,
          member.lacks_conditions() ? "unknown" : yes_or_no(member.is_ready()),
          yes_or_no(member.is_updated()),
          std::string(member.first_mismatch()),
          fmt::format("{}", fmt::join(member.unhealthy_components(), ", "))};
}

void explain_updated(const ControlPlane::Data& data, Detail& detail) {
  if (!data.seen || !data.seen->claim.updated || !data.seen->claim.is_current) return;
  if (data.seen->is_v1beta2 != (data.counting == CountingRules::v1beta2)) {
    detail.remarks.emplace_back(
        "These rules are of another API version than the report, whose counts mean other things.");
    return;
  }
  if (data.counting == CountingRules::v1beta2) return;
  const Replicas excess = *data.seen->claim.updated - counts_of(data).updated;
  const auto deleting = std::ranges::count_if(
      members_of(data), [](const Member& member) { return member->deleting; });
  if (data.provider == Provider::rke2 && data.counting == CountingRules::fixed && excess > 0 &&
      excess <= deleting) {
    detail.remarks.emplace_back(
        "The report seems to count a Machine that is being deleted as updated, as the provider did "
        "up to 0.11. Try --rules legacy.");
  } else if (excess < 0 && data.seen->claim.replicas == counts_of(data).replicas) {
    detail.remarks.emplace_back(
        "The report counts fewer as updated. It may lag, or know of a difference that the capture "
        "does not show.");
  }
}

}  // namespace

std::optional<Detail> control_plane_detail(const ControlPlane::Data& data,
                                           const incident::DetailContext& /*context*/) {
  const bool is_kubeadm_v1beta1 =
      data.provider == Provider::kubeadm && data.counting != CountingRules::v1beta2;
  Detail detail{
      .facts = {{"version", data.spec.recipe.version},
                {"rules", std::string(is_kubeadm_v1beta1 ? "v1beta1" : name_of(data.counting))}}};
  Detail::Table& machines = detail.tables.emplace_back(
      "machines", Detail::Strings{"machine", "phase", "version", "domain", "ready", "updated",
                                  "outdatedBy", "lacks"});
  std::ranges::transform(members_of(data), std::back_inserter(machines.rows), machine_row);
  if (data.is_blind || data.spec.replicas == unknown_replicas) return detail;

  const Step step = next_step(data);
  detail.facts.emplace_back("nextStep", to_string(step));
  if (!step.waits_for.empty()) detail.facts.emplace_back("waitsFor", step.waits_for);
  explain_updated(data, detail);
  return detail;
}

}  // namespace recount::control_plane
