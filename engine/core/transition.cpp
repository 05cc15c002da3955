#include "engine/core/transition.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <span>
#include <utility>

#include <recount/error.hpp>

namespace recount::core {
namespace {

Value value(std::string_view text) { return text.empty() ? Value() : Value(std::string(text)); }
Value value(std::optional<std::int64_t> number) { return number ? Value(*number) : Value(); }
Value value(std::optional<Time> time) {
  return time ? Value(time->time_since_epoch().count()) : Value();
}

std::string text_in(const Value& value) {
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr ? *text : "";
}

std::optional<std::int64_t> number_in(const Value& value) {
  const auto* number = std::get_if<std::int64_t>(&value);
  return number != nullptr ? std::optional(*number) : std::nullopt;
}

// A status with no states, such as a reported one, has no health either.
std::string_view health_of(const Status& status) {
  return status.states.empty() ? "" : name_of(status.health);
}

std::string_view state_of(const Status& status, std::size_t region) {
  return region < status.states.size() ? std::string_view(status.states[region]) : "";
}

std::size_t region_named(std::string_view name) {
  constexpr std::size_t most_regions = 64;
  std::size_t region = most_regions;
  std::from_chars(name.begin(), name.end(), region);
  if (region >= most_regions) throw DamageError("a transition names no region");
  return region;
}

class Differ {
 public:
  Differ(const Subject& subject, std::vector<Transition>& transitions)
      : subject_(&subject), transitions_(&transitions) {}

  template <class Field>
  void field(Aspect aspect, std::string_view name, const Field& from, const Field& to) {
    if (from == to) return;
    transitions_->emplace_back(*subject_, aspect, std::string(name), value(from), value(to));
  }

  void conditions(const Status& before, const Status& after) {
    for (const Condition& to : after.conditions) condition(to.type, before.condition(to.type), &to);
    for (const Condition& from : before.conditions) {
      if (after.condition(from.type) == nullptr) condition(from.type, &from, nullptr);
    }
  }

  void counts(const Status& before, const Status& after) {
    if (before.counts == after.counts) return;
    for (const auto& [name, to] : after.counts)
      field(Aspect::count, name, before.count(name), {to});
    for (const auto& [name, from] : before.counts) {
      if (!after.count(name)) field(Aspect::count, name, std::optional(from), {});
    }
  }

  void notes(const Status& before, const Status& after) {
    constexpr std::optional<std::int64_t> present = 1;
    for (const std::string& note : after.notes) {
      if (!std::ranges::binary_search(before.notes, note)) field(Aspect::note, note, {}, present);
    }
    for (const std::string& note : before.notes) {
      if (!std::ranges::binary_search(after.notes, note)) field(Aspect::note, note, present, {});
    }
  }

 private:
  void condition(std::string_view type, const Condition* before, const Condition* after) {
    static const Condition absent;
    const Condition& from = before != nullptr ? *before : absent;
    const Condition& to = after != nullptr ? *after : absent;
    field(Aspect::condition, type, before != nullptr ? name_of(from.status) : "",
          after != nullptr ? name_of(to.status) : "");
    field(Aspect::condition_reason, type, from.reason, to.reason);
    field(Aspect::condition_message, type, from.message, to.message);
    field(Aspect::condition_generation, type, from.observed_generation, to.observed_generation);
    field(Aspect::condition_time, type, from.last_transition, to.last_transition);
  }

  const Subject* subject_;
  std::vector<Transition>* transitions_;
};

template <class Entry>
Entry& find_or_add(std::vector<Entry>& entries, std::string Entry::* key, const std::string& name) {
  const auto found = std::ranges::find(entries, name, key);
  if (found != entries.end()) return *found;
  entries.emplace_back().*key = name;
  return entries.back();
}

void patch_condition(Status& status, Aspect aspect, const std::string& type, const Value& to) {
  if (to == Value() && aspect == Aspect::condition) {
    std::erase_if(status.conditions, [&](const Condition& gone) { return gone.type == type; });
    return;
  }
  if (to == Value() && status.condition(type) == nullptr) return;
  Condition& condition = find_or_add(status.conditions, &Condition::type, type);
  const std::optional<std::int64_t> number = number_in(to);
  switch (aspect) {
    case Aspect::condition_reason: condition.reason = text_in(to); break;
    case Aspect::condition_message: condition.message = text_in(to); break;
    case Aspect::condition_generation: condition.observed_generation = number; break;
    case Aspect::condition_time:
      condition.last_transition = number ? std::optional(Time(Duration(*number))) : std::nullopt;
      break;
    default: condition.status = from_name<Truth>(text_in(to)).value_or(Truth::unknown);
  }
}

Value condition_value(const Condition& condition, Aspect aspect) {
  switch (aspect) {
    case Aspect::condition_reason: return value(condition.reason);
    case Aspect::condition_message: return value(condition.message);
    case Aspect::condition_generation: return value(condition.observed_generation);
    case Aspect::condition_time: return value(condition.last_transition);
    default: return value(name_of(condition.status));
  }
}

}  // namespace

void diff(const Status& before, const Status& after, const Subject& subject,
          std::vector<Transition>& transitions) {
  Differ differ(subject, transitions);
  const std::size_t regions = std::max(before.states.size(), after.states.size());
  for (std::size_t region = 0; region < regions; ++region) {
    const std::string_view from = state_of(before, region);
    const std::string_view to = state_of(after, region);
    if (from != to) differ.field(Aspect::state, std::to_string(region), from, to);
  }
  differ.field(Aspect::health, {}, health_of(before), health_of(after));
  differ.field(Aspect::health_reason, {}, before.reason, after.reason);
  differ.field(Aspect::health_message, {}, before.message, after.message);
  differ.field(Aspect::generation, {}, before.generation, after.generation);
  differ.field(Aspect::desired, {}, before.desired, after.desired);
  differ.counts(before, after);
  differ.conditions(before, after);
  differ.notes(before, after);
}

void patch(Status& status, const Transition& transition) {
  const auto& [subject, aspect, name, from, to] = transition;
  switch (aspect) {
    case Aspect::state:
      status.states.resize(std::max(status.states.size(), region_named(name) + 1));
      status.states[region_named(name)] = text_in(to);
      break;
    case Aspect::health:
      status.health = from_name<Health>(text_in(to)).value_or(Health::unknown);
      break;
    case Aspect::health_reason: status.reason = text_in(to); break;
    case Aspect::health_message: status.message = text_in(to); break;
    case Aspect::generation: status.generation = number_in(to); break;
    case Aspect::desired: status.desired = number_in(to); break;
    case Aspect::count:
      if (const auto number = number_in(to)) {
        find_or_add(status.counts, &Count::name, name).value = *number;
      } else {
        std::erase_if(status.counts,
                      [&](const Count& gone) { return gone.name == transition.name; });
      }
      break;
    case Aspect::note:
      std::erase(status.notes, name);
      if (to != Value()) status.notes.insert(std::ranges::lower_bound(status.notes, name), name);
      break;
    default: patch_condition(status, aspect, name, to);
  }
}

Value value_of(const Status& status, Aspect aspect, std::string_view name) {
  switch (aspect) {
    case Aspect::state: return value(state_of(status, region_named(name)));
    case Aspect::health: return value(health_of(status));
    case Aspect::health_reason: return value(status.reason);
    case Aspect::health_message: return value(status.message);
    case Aspect::generation: return value(status.generation);
    case Aspect::desired: return value(status.desired);
    case Aspect::count: return value(status.count(name));
    case Aspect::note: return std::ranges::binary_search(status.notes, name) ? Value(1) : Value();
    default:
      const Condition* condition = status.condition(name);
      return condition != nullptr ? condition_value(*condition, aspect) : Value();
  }
}

void keep_net(std::vector<Transition>& transitions, std::size_t first) {
  std::map<std::tuple<Incarnation, View, Aspect, std::string>, Transition*> earliest;
  for (Transition& transition : std::span(transitions).subspan(first)) {
    const auto [entry, is_first] = earliest.try_emplace(transition.key(), &transition);
    if (!is_first) entry->second->to = std::exchange(transition.to, transition.from);
  }
  const auto unchanged = std::ranges::remove_if(
      transitions.begin() + static_cast<std::ptrdiff_t>(first), transitions.end(),
      [](const Transition& transition) { return transition.from == transition.to; });
  transitions.erase(unchanged.begin(), unchanged.end());
}

std::string field_name(Aspect aspect, std::string_view name) {
  const std::string text(name);
  switch (aspect) {
    case Aspect::state: return name == "0" ? "state" : "state[" + text + ']';
    case Aspect::health: return "health";
    case Aspect::health_reason: return "health.reason";
    case Aspect::health_message: return "health.message";
    case Aspect::generation: return "generation";
    case Aspect::desired: return "desired";
    case Aspect::note: return "note";
    case Aspect::condition_reason: return text + ".reason";
    case Aspect::condition_message: return text + ".message";
    case Aspect::condition_generation: return text + ".observedGeneration";
    case Aspect::condition_time: return text + ".lastTransitionTime";
    default: return std::string(name);
  }
}

Value readable(Aspect aspect, std::string_view name, const Value& value) {
  const std::optional<std::int64_t> number = number_in(value);
  if (number && aspect == Aspect::condition_time) return format_time(Time(Duration(*number)));
  if (number && aspect == Aspect::note) return std::string(name);
  return value;
}

}  // namespace recount::core
