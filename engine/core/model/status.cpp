#include <recount/status.hpp>

#include <algorithm>
#include <ostream>

#include <fmt/format.h>

namespace recount {

const Condition* find_condition(const std::vector<Condition>& conditions, std::string_view type) {
  const auto found = std::ranges::find(conditions, type, &Condition::type);
  return found == conditions.end() ? nullptr : &*found;
}

const Condition* Status::condition(std::string_view type) const {
  const Condition* found = find_condition(conditions, type);
  if (found == nullptr) known_names.check_condition(type);
  return found;
}

bool Status::is_in(std::string_view state) const {
  if (std::ranges::find(states, state) != states.end()) return true;
  known_names.check_state(state);
  return false;
}

bool Status::is_true(std::string_view type) const {
  const Condition* found = condition(type);
  return found != nullptr && found->status == Truth::yes;
}

bool Status::is_up_to_date(std::string_view type) const {
  const auto is_stale = [this](const Condition& condition) {
    return condition.observed_generation && generation &&
           condition.observed_generation != generation;
  };
  const Condition* found = condition(type);
  if (found == nullptr) return false;
  return found->observed_generation ? !is_stale(*found)
                                    : std::ranges::none_of(conditions, is_stale);
}

std::optional<std::int64_t> Status::count(std::string_view name) const {
  const auto found = std::ranges::find(counts, name, &Count::name);
  return found == counts.end() ? std::nullopt : std::optional(found->value);
}

std::ostream& operator<<(std::ostream& out, const Status& status) {
  const auto why = [](const std::string& reason, const std::string& message) {
    const std::string both =
        message.empty() ? reason
                        : fmt::format("{}{}{:?}", reason, reason.empty() ? "" : ": ", message);
    return both.empty() ? "" : " (" + both + ')';
  };
  out << fmt::format("in {}; health {}{}", fmt::join(status.states, ", "), name_of(status.health),
                     why(status.reason, status.message));
  if (status.generation) out << "; generation " << *status.generation;
  for (const Condition& condition : status.conditions) {
    out << "; " << condition.type << '=' << name_of(condition.status)
        << why(condition.reason, condition.message);
    if (!status.is_up_to_date(condition.type)) out << " of an older generation";
  }
  for (const auto& [name, value] : status.counts) out << "; " << name << '=' << value;
  for (const std::string& note : status.notes) out << "; " << note;
  return out;
}

}  // namespace recount
