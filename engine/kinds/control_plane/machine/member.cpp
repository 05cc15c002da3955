#include "engine/kinds/control_plane/machine/member.hpp"

#include <algorithm>

namespace recount::control_plane {
namespace {

using detail::CountingRules;
using detail::Provider;

std::string_view without_v(std::string_view version) {
  return version.substr(version.starts_with('v') ? 1 : 0);
}

// The provider's pattern takes only one digit for the patch number.
std::string_view without_rke2_release(std::string_view version) {
  const std::size_t suffix = version.find("+rke2r");
  const bool fits = suffix != std::string_view::npos && suffix >= 2 && version[suffix - 2] == '.';
  return fits ? version.substr(0, suffix) : version;
}

template <class Part>
bool differ(const std::optional<Part>& wanted, const std::optional<Part>& had) {
  return wanted && had && wanted != had;
}

}  // namespace

bool Member::has_version() const {
  const std::string_view wanted = data_->spec.recipe.version;
  const std::string_view had = machine_->recipe.version;
  if (had.empty()) return false;
  if (data_->counting == CountingRules::v1beta2) return had == wanted;
  return without_v(had) == without_v(wanted) ||
         (data_->provider == Provider::rke2 &&
          without_v(had) == without_v(without_rke2_release(wanted)));
}

std::optional<Time> Member::expiry() const {
  if (data_->provider != Provider::kubeadm) return std::nullopt;
  const ControlPlane::Spec& spec = data_->spec;
  std::optional<Time> expiry;
  if (machine_->created && machine_->created < spec.rollout_after) expiry = spec.rollout_after;
  if (spec.renew_before && machine_->certificates_expire) {
    constexpr std::chrono::days century(36'525);  // beyond which the subtraction could overflow
    const Time renewal =
        *machine_->certificates_expire - std::clamp(*spec.renew_before, {}, century);
    expiry = std::min(renewal, expiry.value_or(renewal));
  }
  return expiry;
}

std::string_view Member::mismatch() const {
  const Recipe& wanted = data_->spec.recipe;
  const Recipe& had = machine_->recipe;
  if (!has_version()) return "version";
  if (differ(wanted.server_config, had.server_config)) return "server config";
  if (differ(wanted.bootstrap_config, had.bootstrap_config)) return "bootstrap config";
  if (differ(wanted.infrastructure, had.infrastructure)) return "infrastructure template";
  const std::optional<Time> expires = expiry();
  if (expires && expires <= data_->outdated_until)
    return expires == data_->spec.rollout_after ? "rolloutAfter" : "certificates";
  // Its controller may know of a difference that nothing else shows.
  const Condition* said =
      reads_v1beta2() ? find_condition(*machine_->v1beta2_conditions, "UpToDate") : nullptr;
  return said != nullptr && said->status == Truth::no ? "UpToDate=False" : "";
}

bool Member::reads_v1beta2() const {
  return data_->counting == CountingRules::v1beta2 && machine_->v1beta2_conditions;
}

bool Member::is_true(std::string_view type) const {
  if (!reads_v1beta2()) return machine_->is_true(type);
  const Condition* found = find_condition(*machine_->v1beta2_conditions, type);
  return found != nullptr && found->status == Truth::yes;
}

bool Member::is_updated() const {
  if (reads_v1beta2()) return is_true("UpToDate");
  if (data_->provider == Provider::kubeadm || data_->counting == CountingRules::v1beta2)
    return mismatch().empty();
  // The defect: it counted those that need no rollout, and one that is being deleted needs none.
  if (data_->counting == CountingRules::legacy) return !needs_rollout();
  return mismatch().empty() && !machine_->deleting;
}

bool Member::is_ready() const {
  // v1beta2's Ready turns False on deletion, which the one that stands in for it does not.
  const bool stands_in = data_->counting == CountingRules::v1beta2 && !reads_v1beta2();
  return is_true("Ready") && !(stands_in && machine_->deleting);
}

bool Member::is_available() const { return reads_v1beta2() ? is_true("Available") : is_ready(); }

std::vector<std::string_view> Member::ailments() const {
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
