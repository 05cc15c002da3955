#include "engine/incident/why/unshown_objects.hpp"

#include <fmt/core.h>

namespace recount::incident {
namespace {

bool can_be_unwell(const Name& name) {
  if (name.group.empty())
    return name.kind == "Pod" || name.kind == "Node" || name.kind == "PersistentVolumeClaim";
  // The other groups of Kubernetes itself hold configuration.
  return name.group != "autoscaling" && name.group != "policy" &&
         (!name.group.ends_with(".k8s.io") || name.group.starts_with("gateway."));
}

// The selected names that may have an observation which names an object without showing it.
std::vector<Name> candidates_for_unshown(const ObjectArchive& archive, const Selection& selection) {
  using capture::Form;
  std::vector<Name> names;
  for (const Name& scope : archive.scopes({Form::unseen, Form::scale, Form::refused_create})) {
    if (!selection.includes_scope(scope) || !(selection.has_name() || can_be_unwell(scope)))
      continue;
    for (const Name& name : archive.names_in(scope)) {
      if (!name.name.empty() && selection.includes(name)) names.push_back(name);
    }
  }
  return names;
}

}  // namespace

UnshownObjects find_unshown_objects(const ClusterView& cluster, const Selection& selection) {
  using capture::Form;
  constexpr std::size_t max_refusals = 10;
  UnshownObjects found;
  for (const Name& name : candidates_for_unshown(cluster.archive(), selection)) {
    const ObjectArchive::Entry& last =
        cluster.archive().observations_of(name, Sequence::last).back();
    const bool exists =
        last.form == Form::unseen || last.form == Form::scale || last.form == Form::refused_create;
    if (!exists || cluster.find(name)) continue;
    found.names.insert(name);
    if (last.form != Form::refused_create || found.limits.size() == max_refusals) continue;
    const RawObject refusal = cluster.archive().open(last);
    found.limits.push_back(fmt::format(
        "{}: the creation of its {} was refused at {}, and may still be: {}", to_string(name),
        refusal->child.kind, refusal->where(), refusal["message"].text()));
  }
  if (found.names.empty()) return found;
  found.limits.push_back(fmt::format(
      "{}{}: the audit log names it but does not show it, so its health is unknown",
      to_string(*found.names.begin()),
      found.names.size() > 1 ? fmt::format(" and {} more", found.names.size() - 1) : ""));
  return found;
}

}  // namespace recount::incident
