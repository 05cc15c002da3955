#include <recount/kinds/rollout.hpp>

#include <algorithm>
#include <map>
#include <ranges>

#include <fmt/core.h>

namespace recount::workload {
namespace {

using Set = Member<ReplicaSet>;
using Resize = RolloutStep::Resize;

// A Deployment's ReplicaSets, divided into the new one and the old ones, with their total counts.
// It points into the vector that it was built from.
struct ReplicaSetGroups {
  ReplicaSetGroups(const Deployment::Data& deployment, const std::vector<Set>& all) {
    for (const Set& set : all) {
      if (!deployment.spec.selector.matches(set.summary.labels)) continue;
      size += set.summary.size;
      pods += set.summary.replicas;
      // Pods in excess of the ReplicaSet's size are about to be deleted, so they do not count as
      // available.
      available += std::min(set.summary.available, set.summary.size);
      if (new_set == nullptr && set.summary.pod_template == deployment.spec.pod_template) {
        new_set = &set;
      } else {
        old_sets.push_back(&set);
      }
    }
  }

  const Set* new_set = nullptr;
  std::vector<const Set*> old_sets;
  Replicas size = 0;
  Replicas pods = 0;
  Replicas available = 0;
};

Replicas count_unavailable(const Set& set) {
  return std::max<Replicas>(0, set.summary.size - set.summary.available);
}

// Shrinks the old ReplicaSets, oldest first, without taking the number of available Pods below
// `min_available`.
std::vector<Resize> scale_down_old_sets(const ReplicaSetGroups& sets, Replicas min_available) {
  Replicas unavailable_budget = sets.size - min_available - count_unavailable(*sets.new_set);
  if (unavailable_budget <= 0) return {};
  std::vector<Resize> resizes;
  Replicas available_budget = std::max<Replicas>(0, sets.available - min_available);
  for (const Set* set : sets.old_sets) {
    const Replicas unavailable = std::min(unavailable_budget, count_unavailable(*set));
    const Replicas available = std::min(available_budget, set->summary.size - unavailable);
    unavailable_budget -= unavailable;
    available_budget -= available;
    if (unavailable + available > 0)
      resizes.emplace_back(set->name, set->summary.size - unavailable - available);
  }
  return resizes;
}

RolloutStep rolling_update_step(const Deployment::Spec& spec, const ReplicaSetGroups& sets) {
  const Replicas size = sets.new_set != nullptr ? sets.new_set->summary.size : 0;
  const Replicas headroom = std::max<Replicas>(0, spec.replicas + spec.surge() - sets.size);
  const Replicas next_size = std::min(size + headroom, spec.replicas);
  if (sets.new_set == nullptr) return {.create = next_size};
  if (next_size != size) return {.resizes = {{sets.new_set->name, next_size}}};
  return {.resizes = scale_down_old_sets(sets, spec.replicas - spec.allowance())};
}

RolloutStep recreate_step(const Deployment::Spec& spec, const ReplicaSetGroups& sets) {
  RolloutStep step;
  Replicas old_pods = 0;
  for (const Set* set : sets.old_sets) {
    if (set->summary.size > 0) step.resizes.emplace_back(set->name, 0);
    old_pods += set->summary.replicas + set->summary.terminating;
  }
  if (!step.resizes.empty()) return step;
  if (old_pods > 0) return {.waiting_for = fmt::format("old Pods to end ({})", old_pods)};
  if (sets.new_set == nullptr) return {.create = spec.replicas};
  if (sets.new_set->summary.size != spec.replicas)
    step.resizes = {{sets.new_set->name, spec.replicas}};
  return step;
}

// A pause stops a rollout, but it does not stop scaling while at most one ReplicaSet has Pods.
RolloutStep paused_step(const Deployment::Spec& spec, ReplicaSetGroups sets) {
  const Set* latest =
      sets.new_set != nullptr || sets.old_sets.empty() ? sets.new_set : sets.old_sets.back();
  if (sets.new_set != nullptr) sets.old_sets.push_back(sets.new_set);
  std::erase_if(sets.old_sets, [](const Set* set) { return set->summary.size == 0; });
  const Set* target = sets.old_sets.empty() ? latest : sets.old_sets.front();
  if (sets.old_sets.size() <= 1 && target != nullptr && target->summary.size != spec.replicas) {
    return {.resizes = {{target->name, spec.replicas}}};
  }
  return {.waiting_for = "the rollout to be resumed"};
}

std::string describe_wait(const ReplicaSetGroups& sets) {
  if (sets.available < sets.size)
    return fmt::format("Pods to be available ({})", sets.size - sets.available);
  if (sets.pods > sets.size) return fmt::format("surplus Pods to go ({})", sets.pods - sets.size);
  return "";
}

// Computes the next step for a StatefulSet from its Pods, indexed by ordinal. It points to its
// arguments, and is used for a single call of `plan`.
class OrdinalPlanner {
 public:
  OrdinalPlanner(std::string_view name, const StatefulSet::Data& set,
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

  OrdinalStep plan() {
    for (Replicas ordinal = first_; ordinal < end_ && can_continue(); ++ordinal)
      ensure_pod(ordinal);
    for (const auto& [ordinal, pod] : pods_ | std::views::reverse) {
      if (!can_continue() || (ordinal >= first_ && ordinal < end_)) continue;
      pod->summary.deleting ? wait_for(*pod) : step_.remove.push_back(pod->name);
    }
    if (can_continue() && !set_->spec.on_delete) replace_next_old_pod();
    if (!step_.create.empty() || !step_.remove.empty()) step_.waiting_for.clear();
    return std::move(step_);
  }

 private:
  // Under OrderedReady, the first action or wait ends the step.
  [[nodiscard]] bool can_continue() const {
    return set_->spec.parallel ||
           (step_.create.empty() && step_.remove.empty() && step_.waiting_for.empty());
  }

  void wait_for(const Member<Pod>& pod) {
    if (step_.waiting_for.empty()) step_.waiting_for = pod.name;
  }

  [[nodiscard]] bool is_available(const Pod::Summary& pod) const {
    const std::chrono::seconds min_ready = set_->spec.min_ready;
    return !pod.deleting && pod.ready && pod.phase == Pod::Phase::running &&
           (min_ready <= std::chrono::seconds::zero() ||
            (pod.ready_since && later_by(*pod.ready_since, min_ready) <= now_));
  }

  void ensure_pod(Replicas ordinal) {
    const auto found = pods_.find(ordinal);
    if (found == pods_.end()) {
      const bool below_partition = !set_->spec.on_delete && ordinal < first_ + set_->spec.partition;
      step_.create.emplace_back(fmt::format("{}-{}", name_, ordinal),
                                below_partition ? set_->current_revision : set_->update_revision);
    } else if (const Member<Pod>& pod = *found->second;
               pod.summary.is_terminal() && !pod.summary.deleting) {
      step_.remove.push_back(pod.name);
    } else if (!is_available(pod.summary)) {
      wait_for(pod);
    }
  }

  // A rolling update replaces one Pod at a time, under either Pod management policy.
  void replace_next_old_pod() {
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
  const ReplicaSetGroups groups(deployment, sets);
  if (spec.paused) return paused_step(spec, groups);
  RolloutStep step =
      spec.recreate ? recreate_step(spec, groups) : rolling_update_step(spec, groups);
  if (!step.create && step.resizes.empty() && step.waiting_for.empty())
    step.waiting_for = describe_wait(groups);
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
  return set.deleting ? OrdinalStep() : OrdinalPlanner(name, set, pods, now).plan();
}

}  // namespace recount::workload
