#include <recount/kinds/detail/condition_set.hpp>

#include <algorithm>
#include <utility>

namespace recount::crossplane::detail {

bool ConditionSet::is_true(std::string_view type) const {
  const Condition* found = find(type);
  return found != nullptr && found->status == Truth::yes;
}

void ConditionSet::set(Condition condition) {
  const Generation generation = condition.observed_generation.value_or(0);
  condition.observed_generation = generation;
  const auto stored = std::ranges::lower_bound(all_, condition.type, {}, &Condition::type);
  if (stored == all_.end() || stored->type != condition.type) {
    all_.insert(stored, std::move(condition));
  } else if (stored->status != condition.status || stored->reason != condition.reason ||
             stored->message != condition.message ||
             (generation != 0 && stored->observed_generation != 0 &&
              stored->observed_generation != generation)) {
    *stored = std::move(condition);
  }
}

}  // namespace recount::crossplane::detail
