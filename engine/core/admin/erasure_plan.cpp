#include "engine/core/admin/erasure_plan.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

#include <fmt/format.h>

#include "engine/core/replay/replay.hpp"
#include "engine/core/storage/index.hpp"

namespace recount::core {
namespace {

// Follows only the creations, links and removals of a journal, and runs no machine.
class ErasurePlanner {
 public:
  ErasurePlanner(const journal::Journal& journal, const ForgetOptions& options)
      : replay_(journal, Rules()), wanted_names_(options.names.begin(), options.names.end()) {
    plan_.spaces.insert(options.spaces.begin(), options.spaces.end());
  }

  ErasurePlan run(Sequence until) {
    replay_.seek(Sequence::none);
    for (const Resource* resource : state().sorted_by_incarnation()) note_parents(*resource);
    for_each_record(replay_.journal(), [&](const Record& record) {
      if (record.sequence <= until) follow(record);
    });
    // An owner is older than its child, so it comes first.
    for (const auto& [incarnation, removed] : removed_) {
      if (is_chosen(removed.name) || chosen_names_.contains(removed.owner))
        choose(incarnation, removed);
    }
    for (const Resource* resource : state().sorted_by_incarnation()) check_may_exist(*resource);
    if (plan_.resources.empty()) return std::move(plan_);
    plan_.erasure.resources = plan_.resources.size();
    plan_.erasure.first = plan_.resources.front();
    for (auto& [name, last] : plan_.names) {
      if (state().find(name) == nullptr) last = until;
    }
    find_ancestors();
    return std::move(plan_);
  }

 private:
  struct Parent {
    Name name;
    std::string machine;
  };

  struct Removed {
    Name name;
    std::string driven_machine;  // empty for an observed resource
    Incarnation owner{};
    Sequence removal{};
  };

  [[nodiscard]] const StateStore& state() const { return replay_.state_store(); }
  [[nodiscard]] bool is_chosen(const Name& name) const {
    return plan_.spaces.contains(name.space) || wanted_names_.contains(name);
  }

  void follow(const Record& record) {
    if (record.type != RecordType::create && record.type != RecordType::link &&
        record.type != RecordType::remove)
      return;
    const Resource* removed =
        record.type == RecordType::remove ? state().find(record.resource) : nullptr;
    if (removed != nullptr) note_removal(*removed, record.sequence);
    std::ignore = replay_.fold().try_apply(record);
    const Resource* target = state().find(record.target());
    if (target == nullptr) return;
    note_parents(*target);
    if (record.type != RecordType::create) return;
    for (const Resource* child : target->relations().children | std::views::values)
      note_parents(*child);
  }

  void note_removal(const Resource& resource, Sequence removal) {
    const auto owner = owners_.extract(resource.incarnation);
    if (owner.empty() && !is_chosen(resource.name)) return;
    removed_[resource.incarnation] = {
        resource.name, resource.origin == Origin::driven ? state().pool_of(resource).name() : "",
        owner.empty() ? Incarnation::none : owner.mapped(), removal};
  }

  void choose(Incarnation resource, const Removed& removed) {
    plan_.resources.push_back(resource);
    plan_.names[removed.name] = removed.removal;
    plan_.erasure.last = std::max(plan_.erasure.last, removed.removal);
    chosen_names_.emplace(resource, removed.name);
    if (!removed.driven_machine.empty())
      plan_.erasure.without_checksums.insert(removed.driven_machine);
  }

  void note_parents(const Resource& child) {
    for (const Link& link : child.links()) {
      if (link.is_to_owner()) owners_[child.incarnation] = link.parent;
    }
    for (const Resource* parent : child.parents()) {
      edges_.emplace(child.incarnation, parent->incarnation);
      if (!parents_.contains(parent->incarnation))
        parents_[parent->incarnation] = {parent->name, state().pool_of(*parent).name()};
    }
  }

  // A name may have been taken again by a resource that has nothing to do with the removed one.
  void check_may_exist(const Resource& resource) const {
    const Name& name = resource.name;
    if (!is_chosen(name) || (!plan_.spaces.contains(name.space) && plan_.names.contains(name)))
      return;
    throw UsageError(fmt::format("{}: {} still exists; only a removed resource can be forgotten",
                                 replay_.journal().name(), to_string(name)));
  }

  // Any link that has ever existed counts, whether or not the links existed at the same time.
  void find_ancestors() {
    std::set<Incarnation> ancestors;
    for (std::vector<Incarnation> ahead = plan_.resources; !ahead.empty();) {
      const Incarnation child = ahead.back();
      ahead.pop_back();
      for (auto edge = edges_.lower_bound({child, Incarnation::none});
           edge != edges_.end() && edge->first == child; ++edge) {
        const Incarnation parent = edge->second;
        if (chosen_names_.contains(parent) || !ancestors.insert(parent).second) continue;
        ahead.push_back(parent);
        if (!plan_.example) plan_.example = {chosen_names_.at(child), parents_.at(parent).name};
      }
    }
    for (const Incarnation ancestor : ancestors) {
      const auto& [name, machine] = parents_.at(ancestor);
      plan_.erasure.ancestors.push_back(ancestor);
      plan_.erasure.not_replayable.insert(machine);
      if (state().find(ancestor) != nullptr) plan_.existing_ancestors.push_back(name);
    }
  }

  Replay replay_;
  std::set<Name> wanted_names_;
  std::map<Incarnation, Incarnation> owners_;  // the last owner of each child that has had one
  std::map<Incarnation, Removed> removed_;     // those that are chosen, or have had an owner
  std::map<Incarnation, Name> chosen_names_;
  std::set<std::pair<Incarnation, Incarnation>> edges_;  // a child and a parent
  std::map<Incarnation, Parent> parents_;
  ErasurePlan plan_;
};

}  // namespace

bool ErasurePlan::covers(const Name& name, Sequence record) const {
  const auto found = names.find(name);
  return spaces.contains(name.space) || (found != names.end() && record <= found->second);
}

ErasurePlan plan_erasure(const journal::Journal& journal, const ForgetOptions& options,
                         Sequence until) {
  if (options.names.empty() && options.spaces.empty())
    throw UsageError("name the resources or the namespaces to forget");
  // An empty text is more likely a mistake than a wish to forget all that has no namespace.
  if (std::ranges::count(options.spaces, "") > 0)
    throw UsageError("a namespace to forget cannot be empty; name those resources instead");
  ErasurePlan plan = ErasurePlanner(journal, options).run(until);
  for (const auto& [name, position] : journal.cursors()) {
    if (position >= plan.erasure.last) continue;
    throw UsageError(fmt::format(
        "{}: the cursor {:?} is at record {}, so its subscriber has not yet seen the removal at "
        "record {}; try again once it has, or delete the cursor with Engine::drop_cursor",
        journal.name(), name, number(position), number(plan.erasure.last)));
  }
  return plan;
}

}  // namespace recount::core
