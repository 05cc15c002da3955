#include <recount/kinds/rollout.hpp>

#include <algorithm>
#include <map>
#include <ranges>

#include <fmt/core.h>

namespace recount::workload {
namespace {

using Set = Member<ReplicaSet>;
using Resize = RolloutStep::Resize;

// A Deployment's ReplicaSets.
struct Sets {
  Sets(const Deployment::Data& deployment, const std::vector<Set>& all) {
    for (const Set& set : all) {
      if (!deployment.spec.selector.matches(set.summary.labels)) continue;
      size += set.summary.size;
      pods += set.summary.replicas;
      // Pods beyond its size are about to go, so they cannot be relied on.
      available += std::min(set.summary.available, set.summary.size);
      if (newest == nullptr && set.summary.pod_template == deployment.spec.pod_template) {
        newest = &set;
      } else {
        old.push_back(&set);
      }
    }
  }

  const Set* newest = nullptr;
  std::vector<const Set*> old;
  Replicas size = 0;
  Replicas pods = 0;
  Replicas available = 0;
};

Replicas unavailable_in(const Set& set) {
  return std::max<Replicas>(0, set.summary.size - set.summary.available);
}

std::vector<Resize> shrink_old(const Sets& sets, Replicas least_available) {
  Replicas unavailable_to_take = sets.size - least_available - unavailable_in(*sets.newest);
  if (unavailable_to_take <= 0) return {};
  std::vector<Resize> resizes;
  Replicas available_to_take = std::max<Replicas>(0, sets.available - least_available);
  for (const Set* set : sets.old) {
    const Replicas unavailable = std::min(unavailable_to_take, unavailable_in(*set));
    const Replicas available = std::min(available_to_take, set->summary.size - unavailable);
    unavailable_to_take -= unavailable;
    available_to_take -= available;
    if (unavailable + available > 0)
      resizes.emplace_back(set->name, set->summary.size - unavailable - available);
  }
  return resizes;
}

RolloutStep roll(const Deployment::Spec& spec, const Sets& sets) {
  const Replicas size = sets.newest != nullptr ? sets.newest->summary.size : 0;
  const Replicas room = std::max<Replicas>(0, spec.replicas + spec.surge() - sets.size);
  const Replicas next = std::min(size + room, spec.replicas);
  if (sets.newest == nullptr) return {.create = next};
  if (next != size) return {.resizes = {{sets.newest->name, next}}};
  return {.resizes = shrink_old(sets, spec.replicas - spec.allowance())};
}

RolloutStep recreate(const Deployment::Spec& spec, const Sets& sets) {
  RolloutStep step;
  Replicas old_pods = 0;
  for (const Set* set : sets.old) {
    if (set->summary.size > 0) step.resizes.emplace_back(set->name, 0);
    old_pods += set->summary.replicas + set->summary.terminating;
  }
  if (!step.resizes.empty()) return step;
  if (old_pods > 0) return {.waiting_for = fmt::format("old Pods to end ({})", old_pods)};
  if (sets.newest == nullptr) return {.create = spec.replicas};
  if (sets.newest->summary.size != spec.replicas)
    step.resizes = {{sets.newest->name, spec.replicas}};
  return step;
}

// A pause holds a rollout, but not a plain change of size.
RolloutStep while_paused(const Deployment::Spec& spec, Sets sets) {
  const Set* latest = sets.newest != nullptr || sets.old.empty() ? sets.newest : sets.old.back();
  if (sets.newest != nullptr) sets.old.push_back(sets.newest);
  std::erase_if(sets.old, [](const Set* set) { return set->summary.size == 0; });
  const Set* only = sets.old.empty() ? latest : sets.old.front();
  if (sets.old.size() <= 1 && only != nullptr && only->summary.size != spec.replicas) {
    return {.resizes = {{only->name, spec.replicas}}};
  }
  return {.waiting_for = "the rollout to be resumed"};
}

std::string what_is_left(const Sets& sets) {
  if (sets.available < sets.size)
    return fmt::format("Pods to be available ({})", sets.size - sets.available);
  if (sets.pods > sets.size) return fmt::format("surplus Pods to go ({})", sets.pods - sets.size);
  return "";
}

// A StatefulSet's Pods, by ordinal.
class Ordinals {
 public:
  Ordinals(std::string_view name, const StatefulSet::Data& set,
           const std::vector<Member<Pod>>& pods, Time now)
      : name_(name),
        set_(&set),
        now_(now),
        first_(set.spec.first_ordinal),
        end_(first_ + set.spec.replicas) {
    for (const Member<Pod>& pod : pods) {
      const std::optional<Replicas> ordinal = StatefulSet::ordinal_of(pod.name, name);
      if (ordinal && set.spec.selector.matches(pod.summary.labels)) pods_.emplace(*ordinal, &pod);
    }
  }

  OrdinalStep next() {
    for (Replicas ordinal = first_; ordinal < end_ && may_go_on(); ++ordinal) provide(ordinal);
    for (const auto& [ordinal, pod] : pods_ | std::views::reverse) {
      if (!may_go_on() || (ordinal >= first_ && ordinal < end_)) continue;
      pod->summary.deleting ? wait_for(*pod) : step_.remove.push_back(pod->name);
    }
    if (may_go_on() && !set_->spec.on_delete) update();
    if (!step_.create.empty() || !step_.remove.empty()) step_.waiting_for.clear();
    return std::move(step_);
  }

 private:
  [[nodiscard]] bool may_go_on() const {
    return set_->spec.parallel ||
           (step_.create.empty() && step_.remove.empty() && step_.waiting_for.empty());
  }

  void wait_for(const Member<Pod>& pod) {
    if (step_.waiting_for.empty()) step_.waiting_for = pod.name;
  }

  [[nodiscard]] bool is_available(const Pod::Summary& pod) const {
    const std::chrono::seconds needed = set_->spec.min_ready;
    return !pod.deleting && pod.ready && pod.phase == Pod::Phase::running &&
           (needed <= std::chrono::seconds::zero() ||
            (pod.ready_since && later_by(*pod.ready_since, needed) <= now_));
  }

  void provide(Replicas ordinal) {
    const auto found = pods_.find(ordinal);
    if (found == pods_.end()) {
      const bool held_back = !set_->spec.on_delete && ordinal < first_ + set_->spec.partition;
      step_.create.emplace_back(fmt::format("{}-{}", name_, ordinal),
                                held_back ? set_->current_revision : set_->update_revision);
    } else if (const Member<Pod>& pod = *found->second;
               pod.summary.is_terminal() && !pod.summary.deleting) {
      step_.remove.push_back(pod.name);
    } else if (!is_available(pod.summary)) {
      wait_for(pod);
    }
  }

  // One Pod at a time, under either policy.
  void update() {
    for (Replicas ordinal = end_; ordinal-- > first_ + set_->spec.partition;) {
      const auto found = pods_.find(ordinal);
      if (found == pods_.end()) return;
      const auto& [name, pod] = *found->second;
      const bool is_old =
          pod.labels.find(StatefulSet::revision_label).value_or("") != set_->update_revision;
      if (is_old && !pod.deleting && !pod.is_terminal()) return step_.remove.push_back(name);
      if (!is_available(pod)) return;
    }
  }

  std::string_view name_;
  const StatefulSet::Data* set_;
  Time now_;
  Replicas first_;
  Replicas end_;
  std::map<Replicas, const Member<Pod>*> pods_;
  OrdinalStep step_;
};

}  // namespace

RolloutStep next_step(const Deployment::Data& deployment, const std::vector<Set>& sets) {
  if (deployment.deleting) return {};
  const Deployment::Spec& spec = deployment.spec;
  const Sets sorted(deployment, sets);
  if (spec.paused) return while_paused(spec, sorted);
  RolloutStep step = spec.recreate ? recreate(spec, sorted) : roll(spec, sorted);
  if (!step.create && step.resizes.empty() && step.waiting_for.empty())
    step.waiting_for = what_is_left(sorted);
  return step;
}

ScalingStep next_step(const ReplicaSet::Data& set, const std::vector<Member<Pod>>& pods) {
  if (set.deleting) return {};
  std::vector<const Member<Pod>*> active;
  for (const Member<Pod>& pod : pods | std::views::reverse) {
    const Pod::Summary& summary = pod.summary;
    if (!summary.deleting && !summary.is_terminal() && set.spec.selector.matches(summary.labels))
      active.push_back(&pod);
  }
  const Replicas surplus = std::ssize(active) - set.spec.replicas;
  if (surplus <= 0) return {.create = -surplus};
  std::ranges::stable_partition(active, [](const Member<Pod>* pod) { return !pod->summary.ready; });
  ScalingStep step;
  for (const Member<Pod>* pod : active | std::views::take(surplus))
    step.remove.push_back(pod->name);
  return step;
}

OrdinalStep next_step(std::string_view name, const StatefulSet::Data& set,
                      const std::vector<Member<Pod>>& pods, Time now) {
  return set.deleting ? OrdinalStep() : Ordinals(name, set, pods, now).next();
}

}  // namespace recount::workload
