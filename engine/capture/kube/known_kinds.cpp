#include "engine/capture/kube/known_kinds.hpp"

#include <algorithm>

#include "engine/capture/kube/bundle.hpp"
#include "engine/capture/kube/object.hpp"

namespace recount::capture {

bool is_kubernetes_group(std::string_view group) {
  return group.find('.') == std::string_view::npos ||
         (group.ends_with(".k8s.io") && !group.starts_with("gateway."));
}

std::string KnownKinds::kind_of(std::string_view group, std::string_view plural) const {
  const auto found = std::ranges::find_if(kinds_, [&](const KnownKind& known) {
    return known.plural == plural && known.group == group;
  });
  return found != kinds_.end() ? found->kind : "";
}

// Without an apiVersion, a word such as "cluster" or "policy" could be anybody's kind.
const KnownKind* KnownKinds::named(std::string word, Json object, bool may_be_openshift) const {
  std::erase_if(word, [](char letter) { return letter == '-' || letter == '_'; });
  word = lower_case(word);
  const auto found = std::ranges::find_if(kinds_, [&](const KnownKind& known) {
    if (word != known.plural && word != lower_case(known.kind)) return false;
    if (object["apiVersion"]) return known.group == group_of(object["apiVersion"].text());
    return is_kubernetes_group(known.group) ||
           (may_be_openshift && known.group.ends_with(".openshift.io"));
  });
  return found != kinds_.end() ? &*found : nullptr;
}

const KnownKind* KnownKinds::kind_in_file(const std::string& file, Json object) const {
  if (const KnownKind* in_bundle = named(kind_word_in_bundle(file), object, true)) return in_bundle;
  const std::string name = file.substr(file.rfind('/') + 1);
  const KnownKind* known = named(name.substr(0, name.find('.')), object, false);
  const Json metadata = object["metadata"];
  // A patch or a template has neither of the fields that the API server sets.
  const bool fits = known != nullptr && (metadata["uid"] || metadata["creationTimestamp"]) &&
                    known->is_namespaced == !metadata["namespace"].text().empty();
  return fits ? known : nullptr;
}

}  // namespace recount::capture
