#include "engine/kinds/crossplane/machine/course.hpp"

#include <algorithm>
#include <set>

namespace recount::crossplane {
namespace {

using Course = Managed::Course;
using Actions = std::set<std::string>;

Actions set_of(const Managed::Policies& policies) { return {policies.begin(), policies.end()}; }

bool is_supported(Actions actions, const ProviderOptions& options) {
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

}  // namespace

bool allows(const Managed::Specified& spec, const ProviderOptions& options,
            const std::string& action) {
  const Actions actions = set_of(spec.policies);
  return !options.management_policies || actions.contains("*") || actions.contains(action);
}

Course course_of(const Managed::Data& data, const ProviderOptions& options) {
  const Managed::Specified& spec = data.spec;
  if (spec.paused || (options.management_policies && spec.policies.empty())) return Course::pause;
  if (!is_supported(set_of(spec.policies), options)) return Course::reject_policies;
  if (data.common.deleting && !may_delete(spec, options)) return Course::release;
  if (data.marks.is_incomplete() && !options.deterministic_names) return Course::halt;
  return Course::observe;
}

Course course_of(const Managed::Data& data, const ProviderOptions& options,
                 const Managed::Observation& observation, Time now) {
  const bool absent = !observation.exists;
  const std::optional<Time> created = data.marks.succeeded;
  if (absent && options.management_policies && set_of(data.spec.policies) == Actions{"Observe"})
    return Course::miss;
  if (absent && created && now < later_by(*created, options.creation_grace)) return Course::wait;
  if (data.common.deleting) {
    if (!data.finalizers.empty()) return Course::wait;
    return absent ? Course::release : Course::remove;
  }
  if (absent && allows(data.spec, options, "Create")) return Course::create;
  return observation.up_to_date || !allows(data.spec, options, "Update") ? Course::keep
                                                                         : Course::update;
}

}  // namespace recount::crossplane
