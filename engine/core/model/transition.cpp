#include "engine/core/model/transition.hpp"

#include <algorithm>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>

namespace recount::core {

void set_field(StatusEntry& entry, Aspect aspect, std::int64_t value) {
  switch (aspect) {
    case Aspect::condition: entry.status = static_cast<Truth>(value); break;
    case Aspect::condition_reason: entry.reason = to_string_id(value); break;
    case Aspect::condition_message: entry.message = to_string_id(value); break;
    case Aspect::condition_time: entry.last_transition = value; break;
    default: entry.number = value;
  }
}

void coalesce_transitions(std::vector<Transition>& transitions, std::size_t first) {
  boost::unordered_flat_map<std::pair<Incarnation, std::uint64_t>, Transition*> earliest;
  earliest.reserve(transitions.size() - first);
  for (Transition& transition : std::span(transitions).subspan(first)) {
    const auto [aspect, region, name] = transition.field;
    const std::uint64_t field = static_cast<std::uint64_t>(name) << 24U |
                                std::uint64_t{region} << 16U |
                                static_cast<std::uint64_t>(aspect) << 8U |
                                static_cast<std::uint64_t>(transition.subject.view);
    const auto [first_seen, is_first] =
        earliest.try_emplace({transition.subject.resource, field}, &transition);
    if (!is_first) first_seen->second->to = std::exchange(transition.to, transition.from);
  }
  const auto unchanged = std::ranges::remove_if(
      transitions.begin() + static_cast<std::ptrdiff_t>(first), transitions.end(),
      [](const Transition& transition) { return transition.from == transition.to; });
  transitions.erase(unchanged.begin(), unchanged.end());
}

std::string field_name(StatusField field, const StringPool& strings) {
  std::string name(strings[field.name]);
  switch (field.aspect) {
    case Aspect::state:
      return field.region == 0 ? "state" : "state[" + std::to_string(field.region) + ']';
    case Aspect::health: return "health";
    case Aspect::health_reason: return "health.reason";
    case Aspect::health_message: return "health.message";
    case Aspect::generation: return "generation";
    case Aspect::desired: return "desired";
    case Aspect::note: return "note";
    case Aspect::condition_reason: return name + ".reason";
    case Aspect::condition_message: return name + ".message";
    case Aspect::condition_generation: return name + ".observedGeneration";
    case Aspect::condition_time: return name + ".lastTransitionTime";
    default: return name;
  }
}

Value display_value(StatusField field, std::int64_t value, const StringPool& strings) {
  if (value == absent) return {};
  if (is_text(field.aspect)) return std::string(strings[to_string_id(value)]);
  switch (field.aspect) {
    case Aspect::health: return std::string(name_of(static_cast<Health>(value)));
    case Aspect::condition: return std::string(name_of(static_cast<Truth>(value)));
    case Aspect::condition_time: return format_time(Time(Duration(value)));
    case Aspect::note: return std::string(strings[field.name]);
    default: return value;
  }
}

}  // namespace recount::core
