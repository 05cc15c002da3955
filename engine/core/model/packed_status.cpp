#include "engine/core/model/packed_status.hpp"

#include <algorithm>

#include "engine/core/model/status_differ.hpp"

namespace recount::core {
namespace {

using Category = StatusEntry::Category;

std::optional<std::int64_t> to_optional(std::int64_t value) {
  return value == absent ? std::nullopt : std::optional(value);
}

const StatusEntry* find_matching_entry(const StatusEntry& entry, const PackedStatus& packed) {
  const auto found = std::ranges::find_if(packed.entries, [&](const StatusEntry& other) {
    return other.is(entry.category, entry.name);
  });
  return found == packed.entries.end() ? nullptr : &*found;
}

StringId state_of(const PackedStatus& packed, std::size_t region) {
  return region < packed.states.size() ? packed.states[region] : StringId::empty;
}

void set_entry_field(std::vector<StatusEntry>& entries, StatusField field, std::int64_t value) {
  const Category sort = category_of(field.aspect);
  auto entry = std::ranges::find_if(
      entries, [&](const StatusEntry& each) { return each.is(sort, field.name); });
  if (entry == entries.end() && value == absent) return;
  if (entry == entries.end()) entry = entries.insert(entry, {.name = field.name, .category = sort});
  if (value == absent && field.aspect <= Aspect::condition)
    return static_cast<void>(entries.erase(entry));
  set_field(*entry, field.aspect, value);
}

}  // namespace

PackedStatus PackedStatus::from_reported(const Status& reported, StringPool& strings) {
  PackedStatus packed{.header = {.generation = reported.generation.value_or(absent)}};
  packed.entries.reserve(1 + reported.counts.size() + reported.conditions.size());
  if (reported.desired) packed.set({Aspect::desired}, *reported.desired);
  for (const auto& [name, value] : reported.counts)
    packed.set({Aspect::count, 0, strings.intern(name)}, value);
  for (const auto& [type, status, reason, message, generation, since] : reported.conditions) {
    packed.entries.push_back(
        {.name = strings.intern(type),
         .status = status,
         .reason = strings.intern(reason),
         .message = strings.intern(message),
         .number = generation.value_or(absent),
         .last_transition = since ? since->time_since_epoch().count() : absent});
  }
  return packed;
}

PackedStatus PackedStatus::copy_to_pool(const StringPool& from, StringPool& to) const {
  PackedStatus copy = *this;
  const auto translate = [&](auto&... ids) { ((ids = to.intern(from[ids])), ...); };
  for (StringId& state : copy.states) translate(state);
  translate(copy.header.reason, copy.header.message);
  for (StatusEntry& entry : copy.entries) translate(entry.name, entry.reason, entry.message);
  return copy;
}

Status PackedStatus::status(const StringPool& strings) const {
  const auto text = [&](StringId id) { return std::string(strings[id]); };
  Status status{.health = header.health,
                .reason = text(header.reason),
                .message = text(header.message),
                .generation = to_optional(header.generation)};
  for (const StringId state : states) status.states.push_back(text(state));
  for (const StatusEntry& entry : entries) {
    switch (entry.category) {
      case Category::count: status.counts.emplace_back(text(entry.name), entry.number); break;
      case Category::desired: status.desired = entry.number; break;
      case Category::note: status.notes.push_back(text(entry.name)); break;
      case Category::condition:
        status.conditions.emplace_back(text(entry.name), entry.status, text(entry.reason),
                                       text(entry.message), to_optional(entry.number),
                                       entry.last_transition == absent
                                           ? std::nullopt
                                           : std::optional(Time(Duration(entry.last_transition))));
    }
  }
  std::ranges::sort(status.conditions, {}, &Condition::type);
  std::ranges::sort(status.notes);
  return status;
}

std::int64_t PackedStatus::get(StatusField field) const {
  std::vector<Transition> all;
  diff({}, *this, {}, all);
  const auto found = std::ranges::find(all, field, &Transition::field);
  return found != all.end() ? found->to : absent;
}

void PackedStatus::set(StatusField field, std::int64_t value) {
  switch (field.aspect) {
    case Aspect::state:
      states.resize(std::max<std::size_t>(states.size(), field.region + 1U));
      states[field.region] = to_string_id(value);
      while (!states.empty() && states.back() == StringId::empty) states.pop_back();
      break;
    case Aspect::health:
      header.has_health = value != absent;
      header.health = value != absent ? static_cast<Health>(value) : Health::unknown;
      break;
    case Aspect::health_reason: header.reason = to_string_id(value); break;
    case Aspect::health_message: header.message = to_string_id(value); break;
    case Aspect::generation: header.generation = value; break;
    default: set_entry_field(entries, field, value);
  }
}

void diff(const PackedStatus& before, const PackedStatus& after, const Subject& subject,
          std::vector<Transition>& transitions) {
  StatusDiffer differ(transitions);
  differ.set_subject(subject.resource, subject.cause, subject.stamp, subject.view);
  for (std::size_t region = 0; region < std::max(before.states.size(), after.states.size());
       ++region) {
    differ.state(region, state_of(before, region), state_of(after, region));
  }
  for (const StatusEntry& next : after.entries) {
    const StatusEntry* last = find_matching_entry(next, before);
    if (last == nullptr) {
      differ.add_or_remove(next, true);
    } else if (StatusEntry entry = *last; entry.category == Category::condition) {
      differ.update(entry, next);
    } else {
      differ.update(entry, next.number);
    }
  }
  for (const StatusEntry& last : before.entries) {
    if (find_matching_entry(last, after) == nullptr) differ.add_or_remove(last, false);
  }
  StatusHeader header = before.header;
  differ.update(header, after.header);
}

}  // namespace recount::core
