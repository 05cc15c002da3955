#pragma once

// Follows the relations in a kind's spec from one resource to others. Links are worked out when a
// question asks for them, and the fold knows nothing of them.

#include <optional>
#include <string>
#include <vector>

#include "engine/incident/query/cluster_view.hpp"
#include "engine/incident/query/label_selector.hpp"
#include "engine/incident/specs/meaning.hpp"

namespace recount::incident {

struct Link {
  Meaning meaning{};
  Name target;
  // Empty if the capture lacks the target, which does not mean that the target is missing.
  std::optional<ResourceView> resource;
  // The field that makes the link, as a FieldMap path. It may be the path of an object, such as
  // "spec.selector" or "spec.volumes[settings].configMap". It is "metadata.name" if the target
  // points at the source with a label.
  std::string path;
  bool is_optional = false;  // as with `optional: true` on a reference to a ConfigMap
};

// The links in the order of the spec's relations, followed by those of the resource's pod template.
// A selector gives a link for each resource that it matches. Several fields can name one target.
[[nodiscard]] std::vector<Link> links_from(const ResourceView& source);

// A sentence for each field that `links_from` cannot follow, because its value is hidden or because
// it does not say which kind it names.
[[nodiscard]] std::vector<std::string> unfollowed_links(const ResourceView& source);

}  // namespace recount::incident
