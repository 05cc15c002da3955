#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "engine/kinds/control_plane/machine/member.hpp"

namespace recount::control_plane {
namespace {

using Data = ControlPlane::Data;
using Members = std::vector<Member>;
using Test = std::function<bool(const Member&)>;
using detail::Provider;

Members those(Members members, const Test& holds) {
  std::erase_if(members, std::not_fn(holds));
  return members;
}

Members in_domain(const Members& members, const std::string& domain) {
  return those(members, [&](const Member& member) { return member->failure_domain == domain; });
}

std::set<std::string> domains_of(const Data& data, const Members& members) {
  if (data.spec.failure_domains) return *data.spec.failure_domains;
  std::set<std::string> domains;
  for (const Member& member : members) domains.insert(member->failure_domain);
  domains.erase("");
  return domains;
}

Members candidates_among(const Members& members, Provider provider) {
  const bool is_kubeadm = provider == Provider::kubeadm;
  const std::vector<Test> preferences{
      [](const Member& one) { return one.needs_rollout() && one->is_marked_for_deletion; },
      [](const Member& one) { return one->is_marked_for_deletion; },
      [=](const Member& one) {
        return is_kubeadm && one.needs_rollout() && !one.ailments().empty();
      },
      &Member::needs_rollout, [=](const Member& one) { return !is_kubeadm && !one.is_ready(); }};
  for (const Test& preferred : preferences) {
    if (Members found = those(members, preferred); !found.empty()) return found;
  }
  return members;
}

std::string victim_among(const Members& members, const Data& data) {
  const Members candidates = candidates_among(members, data.provider);
  const std::set<std::string> domains = domains_of(data, members);
  const Members strays =
      those(candidates, [&](const Member& one) { return !domains.contains(one->failure_domain); });
  if (!strays.empty()) return strays.front().name();
  // The first of equals wins, which is the oldest.
  return std::ranges::max_element(candidates, {},
                                  [&](const Member& one) {
                                    return std::pair(
                                        in_domain(candidates, one->failure_domain).size(),
                                        in_domain(members, one->failure_domain).size());
                                  })
      ->name();
}

std::string emptiest_domain(const Members& members, const Data& data) {
  const Members staying =
      those(members, [](const Member& one) { return !one->deleting && one.mismatch().empty(); });
  const std::set<std::string> domains = domains_of(data, members);
  const auto emptiest = std::ranges::min_element(domains, {}, [&](const std::string& domain) {
    return std::pair(in_domain(staying, domain).size(), in_domain(members, domain).size());
  });
  return emptiest != domains.end() ? *emptiest : "";
}

std::vector<std::string> obstacles(const Members& members, const std::string& victim) {
  std::vector<std::string> found;
  for (const Member& member : members) {
    if (member->deleting) {
      found.push_back(member.name() + " to be gone");
    } else if (member.name() != victim && !member.ailments().empty()) {
      found.push_back(
          fmt::format("{} to have {}", member.name(), fmt::join(member.ailments(), " and ")));
    }
  }
  return found;
}

}  // namespace

Step next_step(const Data& data) {
  if (data.deleting || data.is_blind) return {};
  const Members members = members_of(data);
  const bool is_rolling = std::ranges::any_of(members, &Member::needs_rollout);
  if (is_rolling && !data.initialized)
    return {.action = Step::Action::wait, .waits_for = {"the control plane to be initialized"}};

  const Replicas excess = std::ssize(members) - std::max<Replicas>(data.spec.replicas, 0);
  Step step;
  if (excess < (is_rolling ? data.spec.max_surge : 0)) {
    step = {.action = Step::Action::create, .failure_domain = emptiest_domain(members, data)};
  } else if (is_rolling || excess > 0) {
    step = {.action = Step::Action::remove, .machine = victim_among(members, data)};
  } else {
    return {};
  }
  step.waits_for = obstacles(members, step.machine);
  if (data.spec.paused) step.waits_for.emplace_back("the pause to end");
  return step;
}

std::string to_string(const Step& step) {
  if (step.action == Step::Action::remove) return "delete " + step.machine;
  if (step.action != Step::Action::create) return std::string(name_of(step.action));
  return "create a Machine" + (step.failure_domain.empty() ? "" : " in " + step.failure_domain);
}

}  // namespace recount::control_plane
