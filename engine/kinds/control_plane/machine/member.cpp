#include "engine/kinds/control_plane/machine/member.hpp"

#include <algorithm>

namespace recount::control_plane {
namespace {

using detail::CountingRules;
using detail::Provider;

std::string_view without_v(std::string_view version) {
  return version.substr(version.starts_with('v') ? 1 : 0);
}

// Removes the suffix "+rke2rN", but only if the patch number has one digit. The RKE2 provider's
// regular expression has the same limit.
std::string_view without_rke2_release(std::string_view version) {
  const std::size_t suffix = version.find("+rke2r");
  const bool matches_pattern =
      suffix != std::string_view::npos && suffix >= 2 && version[suffix - 2] == '.';
  return matches_pattern ? version.substr(0, suffix) : version;
}

template <class Part>
bool differ(const std::optional<Part>& desired, const std::optional<Part>& actual) {
  return desired && actual && desired != actual;
}

}  // namespace

bool Member::has_desired_version() const {
  const std::string_view desired = data_->spec.recipe.version;
  const std::string_view actual = machine_->recipe.version;
  if (actual.empty()) return false;
  if (data_->counting == CountingRules::v1beta2) return actual == desired;
  return without_v(actual) == without_v(desired) ||
         (data_->provider == Provider::rke2 &&
          without_v(actual) == without_v(without_rke2_release(desired)));
}

std::optional<Time> Member::outdated_at() const {
  if (data_->provider != Provider::kubeadm) return std::nullopt;
  const ControlPlane::Spec& spec = data_->spec;
  std::optional<Time> expiry;
  if (machine_->created && machine_->created < spec.rollout_after) expiry = spec.rollout_after;
  if (spec.renew_before && machine_->certificates_expire) {
    // A longer period could make the subtraction overflow.
    constexpr std::chrono::days century(36'525);
    const Time renewal =
        *machine_->certificates_expire - std::clamp(*spec.renew_before, {}, century);
    expiry = std::min(renewal, expiry.value_or(renewal));
  }
  return expiry;
}

std::string_view Member::first_mismatch() const {
  const Recipe& desired = data_->spec.recipe;
  const Recipe& actual = machine_->recipe;
  if (!has_desired_version()) return "version";
  if (differ(desired.server_config, actual.server_config)) return "server config";
  if (differ(desired.bootstrap_config, actual.bootstrap_config)) return "bootstrap config";
  if (differ(desired.infrastructure, actual.infrastructure)) return "infrastructure template";
  const std::optional<Time> expires = outdated_at();
  if (expires && expires <= data_->outdated_until)
    return expires == data_->spec.rollout_after ? "rolloutAfter" : "certificates";
  // The Machine's controller may know of a difference that the capture does not show.
  const Condition* up_to_date = uses_v1beta2_conditions()
                                    ? find_condition(*machine_->v1beta2_conditions, "UpToDate")
                                    : nullptr;
  return up_to_date != nullptr && up_to_date->status == Truth::no ? "UpToDate=False" : "";
}

bool Member::uses_v1beta2_conditions() const {
  return data_->counting == CountingRules::v1beta2 && machine_->v1beta2_conditions &&
         !lacks_conditions();
}

bool Member::is_true(std::string_view type) const {
  if (!uses_v1beta2_conditions()) return machine_->is_true(type);
  const Condition* found = find_condition(*machine_->v1beta2_conditions, type);
  return found != nullptr && found->status == Truth::yes;
}

bool Member::is_updated() const {
  if (uses_v1beta2_conditions()) return is_true("UpToDate");
  if (data_->provider == Provider::kubeadm || data_->counting == CountingRules::v1beta2)
    return first_mismatch().empty();
  // Up to 0.11, the provider had a defect: it counted every Machine that needs no rollout as
  // updated, and a Machine that is being deleted needs no rollout.
  if (data_->counting == CountingRules::legacy) return !needs_rollout();
  return first_mismatch().empty() && !machine_->deleting;
}

bool Member::is_ready() const {
  // The v1beta2 Ready condition turns False when a Machine is being deleted, and the v1beta1
  // condition does not. Correct for that when the v1beta1 condition is used in its place.
  const bool uses_v1beta1_ready =
      data_->counting == CountingRules::v1beta2 && !uses_v1beta2_conditions();
  return is_true("Ready") && !(uses_v1beta1_ready && machine_->deleting);
}

bool Member::lacks_conditions() const {
  const auto is_empty = [](const auto& list) { return !list || list->empty(); };
  return machine_->phase == ClusterMachine::Phase::running && is_empty(machine_->conditions) &&
         is_empty(machine_->v1beta2_conditions);
}

bool Member::is_available() const {
  return uses_v1beta2_conditions() ? is_true("Available") : is_ready();
}

std::vector<std::string_view> Member::unhealthy_components() const {
  std::vector<std::string_view> types{"AgentHealthy", "EtcdMemberHealthy"};
  if (data_->provider == Provider::kubeadm) {
    types = {"APIServerPodHealthy", "ControllerManagerPodHealthy", "SchedulerPodHealthy",
             "EtcdPodHealthy", "EtcdMemberHealthy"};
  }
  std::erase_if(types, [this](std::string_view type) {
    return is_true(type) || (data_->spec.has_external_etcd && type.starts_with("Etcd"));
  });
  return types;
}

std::vector<Member> members_of(const ControlPlane::Data& data) {
  std::vector<Member> members;
  for (const auto& [name, machine] : data.machines) {
    if (data.spec.cluster.empty() || machine.cluster == data.spec.cluster)
      members.emplace_back(data, name, machine);
  }
  std::ranges::stable_sort(members, {}, [](const Member& member) { return member->created; });
  return members;
}

}  // namespace recount::control_plane
