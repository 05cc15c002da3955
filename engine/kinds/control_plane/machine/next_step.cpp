// Decides which Machine a control plane should create or delete next.
#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "engine/kinds/control_plane/machine/counts.hpp"
#include "engine/kinds/control_plane/machine/member.hpp"

namespace recount::control_plane {
namespace {

using Data = ControlPlane::Data;
using Members = std::vector<Member>;
using Predicate = std::function<bool(const Member&)>;
using detail::Provider;

Members filter(Members members, const Predicate& predicate) {
  std::erase_if(members, std::not_fn(predicate));
  return members;
}

Members in_domain(const Members& members, const std::string& domain) {
  return filter(members, [&](const Member& member) { return member->failure_domain == domain; });
}

std::set<std::string> failure_domains_of(const Data& data, const Members& members) {
  if (data.spec.failure_domains) return *data.spec.failure_domains;
  std::set<std::string> domains;
  for (const Member& member : members) domains.insert(member->failure_domain);
  domains.erase("");
  return domains;
}

// Returns the Machines that satisfy the first preference that any Machine satisfies, or all
// Machines if there is no such preference.
Members deletion_candidates(const Members& members, Provider provider) {
  const bool is_kubeadm = provider == Provider::kubeadm;
  const std::vector<Predicate> preferences{
      [](const Member& member) { return member.needs_rollout() && member->is_marked_for_deletion; },
      [](const Member& member) { return member->is_marked_for_deletion; },
      [=](const Member& member) {
        return is_kubeadm && member.needs_rollout() && !member.unhealthy_components().empty();
      },
      &Member::needs_rollout,
      [=](const Member& member) { return !is_kubeadm && !member.is_ready(); }};
  for (const Predicate& preferred : preferences) {
    if (Members found = filter(members, preferred); !found.empty()) return found;
  }
  return members;
}

std::string choose_machine_to_delete(const Members& members, const Data& data) {
  const Members candidates = deletion_candidates(members, data.provider);
  const std::set<std::string> domains = failure_domains_of(data, members);
  const Members outside_domains = filter(
      candidates, [&](const Member& member) { return !domains.contains(member->failure_domain); });
  if (!outside_domains.empty()) return outside_domains.front().name();
  // max_element returns the first of equal elements, which is the oldest Machine.
  return std::ranges::max_element(candidates, {},
                                  [&](const Member& member) {
                                    return std::pair(
                                        in_domain(candidates, member->failure_domain).size(),
                                        in_domain(members, member->failure_domain).size());
                                  })
      ->name();
}

// Returns the failure domain with the fewest up-to-date Machines. Ties go to the domain with the
// fewest Machines in total.
std::string choose_failure_domain(const Members& members, const Data& data) {
  const Members staying = filter(members, [](const Member& member) {
    return !member->deleting && member.first_mismatch().empty();
  });
  const std::set<std::string> domains = failure_domains_of(data, members);
  const auto emptiest = std::ranges::min_element(domains, {}, [&](const std::string& domain) {
    return std::pair(in_domain(staying, domain).size(), in_domain(members, domain).size());
  });
  return emptiest != domains.end() ? *emptiest : "";
}

std::vector<std::string> find_blockers(const Members& members,
                                       const std::string& machine_to_delete) {
  std::vector<std::string> found;
  for (const Member& member : members) {
    if (member->deleting) {
      found.push_back(member.name() + " to be gone");
    } else if (member.name() != machine_to_delete && !member.unhealthy_components().empty()) {
      found.push_back(fmt::format("{} to have {}", member.name(),
                                  fmt::join(member.unhealthy_components(), " and ")));
    }
  }
  return found;
}

}  // namespace

Step next_step(const Data& data) {
  if (data.deleting || data.is_blind || data.spec.replicas == unknown_replicas) return {};
  const Members members = members_of(data);
  const bool is_rolling = std::ranges::any_of(members, &Member::needs_rollout);
  if (is_rolling && !data.initialized)
    return {.action = Step::Action::wait, .waits_for = {"the control plane to be initialized"}};

  const Replicas excess = std::ssize(members) - std::max<Replicas>(data.spec.replicas, 0);
  Step step;
  if (excess < (is_rolling ? data.spec.max_surge : 0)) {
    step = {.action = Step::Action::create, .failure_domain = choose_failure_domain(members, data)};
  } else if (is_rolling || excess > 0) {
    step = {.action = Step::Action::remove, .machine = choose_machine_to_delete(members, data)};
  } else {
    return {};
  }
  step.waits_for = find_blockers(members, step.machine);
  if (data.spec.paused) step.waits_for.emplace_back("the pause to end");
  return step;
}

std::string to_string(const Step& step) {
  if (step.action == Step::Action::remove) return "delete " + step.machine;
  if (step.action != Step::Action::create) return std::string(name_of(step.action));
  return "create a Machine" + (step.failure_domain.empty() ? "" : " in " + step.failure_domain);
}

}  // namespace recount::control_plane
