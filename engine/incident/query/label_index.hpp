#pragma once

// The cache behind `ClusterView::select` and `ClusterView::labels_of`.

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/incident/query/cluster_view.hpp"

namespace recount::incident {

// Indexes the resources of a kind and namespace by their labels, when a selector first asks for
// them. The indexes are dropped when the reader moves, but an unchanged object is not parsed again.
class LabelIndex {
 public:
  [[nodiscard]] std::vector<ResourceView> select(const ClusterView& cluster, std::string_view kind,
                                                 const std::string& space,
                                                 const LabelSelector& selector);
  [[nodiscard]] const Labels& labels_of(const ResourceView& resource);

 private:
  struct Parsed {
    std::size_t observations = 0;  // how many observations the object had when it was parsed
    Labels labels;
  };
  // The resources of one kind and namespace.
  struct Scope {
    std::vector<std::pair<Name, const Labels*>> members;
    // The positions in `members`, by a label's key and value.
    std::map<std::pair<std::string, std::string>, std::vector<std::size_t>> by_label;

    // The positions of the members that may match, in order.
    [[nodiscard]] std::vector<std::size_t> candidates(const LabelSelector& selector) const;
  };

  const Scope& scope_of(const ClusterView& cluster, std::string_view kind,
                        const std::string& space);

  std::map<Name, Parsed> parsed_;
  std::map<Name, Scope> scopes_;
  Sequence position_{};
};

}  // namespace recount::incident
