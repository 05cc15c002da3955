#include "engine/incident/diff/intent.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "engine/capture/kube/object.hpp"
#include "engine/incident/diff/field_map.hpp"
#include "engine/incident/diff/writers.hpp"

namespace recount::incident {
namespace {

constexpr auto bookkeeping_fields = std::to_array<std::string_view>({
    "metadata.annotations[control-plane.alpha.kubernetes.io/leader]",
    "metadata.annotations[deployment.kubernetes.io/desired-replicas]",
    "metadata.annotations[deployment.kubernetes.io/max-replicas]",
    "metadata.annotations[deployment.kubernetes.io/revision]",
    "metadata.annotations[deprecated.daemonset.template.generation]",
    "metadata.annotations[endpoints.kubernetes.io/last-change-trigger-time]",
    "metadata.annotations[kapp.k14s.io/original]",
    "metadata.annotations[kubectl.kubernetes.io/last-applied-configuration]",
    "metadata.annotations[objectset.rio.cattle.io/applied]",
    "metadata.creationTimestamp",
    "metadata.deletionGracePeriodSeconds",
    "metadata.generation",
    "metadata.selfLink",
    "metadata.uid",
});

bool is_editor(std::string_view name, bool is_field_manager, bool has_controller) {
  if (is_field_manager)
    return has_controller ? name.starts_with("kubectl") : !is_control_plane_writer(name);
  return !is_control_plane_writer(name) &&
         !(has_controller && name.starts_with("system:serviceaccount:"));
}

}  // namespace

FieldRole role_of(const Name& name, const std::string& path) {
  const std::string section = section_of(path);
  // The holder of a Lease reports that it is alive by writing to the spec.
  const bool is_lease = name.group == "coordination.k8s.io" && name.kind == "Lease";
  if (section == "status" || (is_lease && section == "spec")) return FieldRole::status;
  return std::ranges::count(bookkeeping_fields, path) > 0 ? FieldRole::bookkeeping
                                                          : FieldRole::spec;
}

bool may_be_edit(Authorship author, capture::Json object) {
  constexpr std::string_view separator = " or ";
  const bool has_controller = static_cast<bool>(capture::controller_of(object));
  if (author.names.empty()) return !has_controller;
  for (std::string_view rest = author.names;;) {
    const std::size_t end = rest.find(separator);
    if (is_editor(rest.substr(0, end), author.are_field_managers, has_controller)) return true;
    if (end == std::string_view::npos) return false;
    rest.remove_prefix(end + separator.size());
  }
}

std::string first_field_manager(capture::Json object) {
  capture::Json first;
  for (const capture::Json entry : object["metadata"]["managedFields"].items()) {
    if (!entry["subresource"] && (!first || entry["time"].time() < first["time"].time()))
      first = entry;
  }
  return first["manager"].scalar();
}

}  // namespace recount::incident
