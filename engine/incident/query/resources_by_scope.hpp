#pragma once

// Lists the resources at a HistoryReader's position in order of name.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/replay/history_reader.hpp"
#include "engine/incident/query/selection.hpp"

namespace recount::incident {

// Groups the resources by kind and namespace, and sorts a group only when it is asked for. It is
// valid until the reader moves.
class ResourcesByScope {
 public:
  explicit ResourcesByScope(const core::HistoryReader& reader);

  [[nodiscard]] std::vector<core::ResourceState> selected(const Selection& selection);
  // In all namespaces, unless `space` is given.
  [[nodiscard]] std::vector<core::ResourceState> of_kind(const std::string& group,
                                                         const std::string& kind,
                                                         const std::optional<std::string>& space);

 private:
  struct Group {
    std::vector<core::ResourceState> resources;
    bool is_sorted = false;

    const std::vector<core::ResourceState>& sorted();
  };
  // Compares names without their `name`.
  struct ByScope {
    bool operator()(const Name& one, const Name& other) const {
      return std::tie(one.group, one.kind, one.space) <
             std::tie(other.group, other.kind, other.space);
    }
  };

  std::map<Name, Group, ByScope> groups_;
};

}  // namespace recount::incident
