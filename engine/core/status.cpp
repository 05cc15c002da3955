#include <recount/status.hpp>

#include <algorithm>

namespace recount {

const Condition* find_condition(const std::vector<Condition>& conditions, std::string_view type) {
  const auto found = std::ranges::find(conditions, type, &Condition::type);
  return found == conditions.end() ? nullptr : &*found;
}

bool Status::is_true(std::string_view type) const {
  const Condition* found = condition(type);
  return found != nullptr && found->status == Truth::yes;
}

std::optional<std::int64_t> Status::count(std::string_view name) const {
  const auto found = std::ranges::find(counts, name, &Count::name);
  return found == counts.end() ? std::nullopt : std::optional(found->value);
}

}  // namespace recount
