#include "engine/capture/kube/cluster_label.hpp"

#include <algorithm>
#include <array>

namespace recount::capture {
namespace {

constexpr auto cluster_fields = std::to_array<std::string_view>(
    {"cluster", "cluster_name", "clusterName", "cluster-name", "cluster_id", "k8s.cluster.name"});

// GKE's cluster names are unique only within a project and a location.
std::string cloud_logging_label(Json labels) {
  const std::string_view name = labels["cluster_name"].text();
  if (name.empty()) return "";
  std::string label = "GKE cluster=";
  for (const std::string_view key : {"project_id", "location"}) {
    if (const std::string_view part = labels[key].text(); !part.empty()) label.append(part) += '/';
  }
  return label.append(name);
}

// If the record has several of the fields, the result does not depend on their order.
void find_cluster_field(std::string_view key, Json value, std::string& label) {
  // This runs for every field of every record, and the first letter rules out nearly all of them.
  if (key.empty() || (key.front() != 'c' && key.front() != 'k')) return;
  if (std::ranges::find(cluster_fields, key) == cluster_fields.end() || value.text().empty())
    return;
  label = std::max(label, std::string(key).append("=").append(value.text()));
}

}  // namespace

std::string cluster_label_of(Json record) {
  std::string label;
  record.each_member([&](std::string_view key, Json value) {
    if (key == "resource") {
      label = std::max(label, cloud_logging_label(value["labels"]));
    } else if (key == "annotations" || key == "labels" || key == "openshift") {
      value.each_member(
          [&](std::string_view inner, Json text) { find_cluster_field(inner, text, label); });
    } else {
      find_cluster_field(key, value, label);
    }
  });
  return label;
}

}  // namespace recount::capture
