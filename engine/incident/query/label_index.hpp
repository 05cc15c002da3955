#pragma once

// The cache behind `ClusterView::select`.

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/incident/query/cluster_view.hpp"

namespace recount::incident {

// Indexes the resources of a kind and namespace by their labels, when a selector first asks for
// them. It is valid until the view's reader moves.
class LabelIndex {
 public:
  [[nodiscard]] std::vector<ResourceView> select(const ClusterView& cluster, std::string_view kind,
                                                 const std::string& space,
                                                 const LabelSelector& selector);

 private:
  // The resources of one kind and namespace.
  struct Scope {
    std::vector<std::pair<ResourceView, const Labels*>> members;
    // The positions in `members`, by a label's key and value.
    std::map<std::pair<std::string_view, std::string_view>, std::vector<std::size_t>> by_label;

    // The positions of the members that may match, in order.
    [[nodiscard]] std::vector<std::size_t> candidates(const LabelSelector& selector) const;
  };

  const Scope& scope_of(const ClusterView& cluster, std::string_view kind,
                        const std::string& space);
  const Labels& labels_of(const ResourceView& resource);

  // The Pods of one owner have the same labels, so only one of them is parsed.
  std::map<capture::IndexKey, Labels> by_digest_;
  std::map<Name, Scope> scopes_;
};

}  // namespace recount::incident
