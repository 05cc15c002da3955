#include <algorithm>

#include <recount/kinds/workload.hpp>

namespace recount::workload {

bool Selector::matches(const Labels& candidate) const {
  const auto holds = [&](const Requirement& requirement) {
    const auto label = candidate.find(requirement.key);
    const bool exists = label != candidate.end();
    const bool listed = exists && std::ranges::count(requirement.values, label->second) > 0;
    switch (requirement.test) {
      case Operator::in: return listed;
      case Operator::not_in: return !listed;
      case Operator::exists: return exists;
      default: return !exists;
    }
  };
  return std::ranges::includes(candidate, labels) && std::ranges::all_of(requirements, holds);
}

}  // namespace recount::workload
