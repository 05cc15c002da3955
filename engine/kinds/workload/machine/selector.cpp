#include <algorithm>

#include <recount/kinds/workload.hpp>

namespace recount::workload {

bool Selector::matches(const Labels& candidate) const {
  const auto holds = [&](const Requirement& requirement) {
    const std::optional<std::string_view> value = candidate.find(requirement.key);
    const bool exists = value.has_value();
    const bool listed = exists && std::ranges::count(requirement.values, *value) > 0;
    switch (requirement.test) {
      case Operator::in: return listed;
      case Operator::not_in: return !listed;
      case Operator::exists: return exists;
      default: return !exists;
    }
  };
  return candidate.includes(labels) && std::ranges::all_of(requirements, holds);
}

}  // namespace recount::workload
