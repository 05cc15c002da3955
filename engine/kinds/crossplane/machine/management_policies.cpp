#include "engine/kinds/crossplane/machine/management_policies.hpp"

#include <algorithm>
#include <set>

namespace recount::crossplane {
namespace {

using Actions = std::set<std::string>;

Actions set_of(const Managed::Policies& policies) { return {policies.begin(), policies.end()}; }

}  // namespace

bool has_supported_policies(const Managed::Specified& spec, const ProviderOptions& options) {
  Actions actions = set_of(spec.policies);
  const bool all_or_none = actions.empty() || actions == Actions{"*"};
  if (!options.management_policies) return all_or_none;
  if (!options.supported_policies.empty()) {
    return std::ranges::find(options.supported_policies, actions, set_of) !=
           options.supported_policies.end();
  }
  if (all_or_none || actions == Actions{"Observe", "Delete"}) return true;
  if (actions.erase("Observe") == 0) return false;
  if (actions.erase("Create") == 1) actions.erase("Delete");
  return std::ranges::includes(Actions{"LateInitialize", "Update"}, actions);
}

bool may_delete(const Managed::Specified& spec, const ProviderOptions& options) {
  const bool orphans = spec.deletion_policy == Managed::DeletionPolicy::orphan;
  if (!options.management_policies) return !orphans;
  const Actions actions = set_of(spec.policies);
  if (actions.contains("Delete")) return true;
  return spec.deletion_policy ? actions == Actions{"*"} && !orphans : actions.contains("*");
}

bool is_observe_only(const Managed::Specified& spec, const ProviderOptions& options) {
  return options.management_policies && set_of(spec.policies) == Actions{"Observe"};
}

bool allows(const Managed::Specified& spec, const ProviderOptions& options,
            const std::string& action) {
  const Actions actions = set_of(spec.policies);
  return !options.management_policies || actions.contains("*") || actions.contains(action);
}

}  // namespace recount::crossplane
