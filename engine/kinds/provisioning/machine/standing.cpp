// The accessors of Standing.
#include <recount/kinds/provisioning_request.hpp>

#include "engine/kinds/provisioning/machine/pass.hpp"

namespace recount::provisioning {
namespace {

const Condition* first_not_true(const Standing& standing, bool among_preparation) {
  for (const auto& [stage, condition] : standing.conditions) {
    if (is_preparation_stage(stage) == among_preparation && condition.status != Truth::yes)
      return &condition;
  }
  return nullptr;
}

}  // namespace

const Condition* Standing::find(Stage stage) const {
  const auto found = conditions.find(stage);
  return found != conditions.end() ? &found->second : nullptr;
}

bool Standing::is_true(Stage stage) const {
  return find(stage) != nullptr && find(stage)->status == Truth::yes;
}

std::string_view Standing::reason(Stage stage) const {
  return find(stage) != nullptr ? find(stage)->reason : std::string_view();
}

const Condition* Standing::input_error() const { return first_not_true(*this, true); }
const Condition* Standing::awaited() const { return first_not_true(*this, false); }

}  // namespace recount::provisioning
