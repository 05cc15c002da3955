// Decides what a reconcile pass does with a managed resource.
#include <recount/kinds/managed.hpp>

#include "engine/kinds/crossplane/machine/management_policies.hpp"

namespace recount::crossplane {

Managed::Course course_of(const Managed::Data& data, const ProviderOptions& options) {
  using Course = Managed::Course;
  const Managed::Specified& spec = data.spec;
  if (spec.paused || (options.management_policies && spec.policies.empty())) return Course::pause;
  if (!has_supported_policies(spec, options)) return Course::reject_policies;
  if (data.common.deleting && !may_delete(spec, options)) return Course::release;
  if (data.marks.is_incomplete() && !options.deterministic_names) return Course::halt;
  return Course::observe;
}

Managed::Course course_of(const Managed::Data& data, const ProviderOptions& options,
                          const Managed::Observation& observation, Time now) {
  using Course = Managed::Course;
  const bool absent = !observation.exists;
  const std::optional<Time> created = data.marks.succeeded;
  if (absent && is_observe_only(data.spec, options)) return Course::miss;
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
