#include "engine/core/model/packed_status.hpp"

#include <algorithm>

#include "engine/core/model/status_differ.hpp"

namespace recount::core {
namespace {

using Category = StatusEntry::Category;

std::optional<std::int64_t> number_in(std::int64_t value) {
  return value == absent ? std::nullopt : std::optional(value);
}

const StatusEntry* counterpart(const StatusEntry& cell, const PackedStatus& sheet) {
  const auto found = std::ranges::find_if(
      sheet.entries, [&](const StatusEntry& other) { return other.is(cell.category, cell.name); });
  return found == sheet.entries.end() ? nullptr : &*found;
}

StringId state_of(const PackedStatus& sheet, std::size_t region) {
  return region < sheet.states.size() ? sheet.states[region] : StringId::empty;
}

void set_in(std::vector<StatusEntry>& entries, StatusField field, std::int64_t value) {
  const Category sort = sort_of(field.aspect);
  auto cell = std::ranges::find_if(
      entries, [&](const StatusEntry& each) { return each.is(sort, field.name); });
  if (cell == entries.end() && value == absent) return;
  if (cell == entries.end()) cell = entries.insert(cell, {.name = field.name, .category = sort});
  if (value == absent && field.aspect <= Aspect::condition)
    return static_cast<void>(entries.erase(cell));
  set_field(*cell, field.aspect, value);
}

}  // namespace

PackedStatus PackedStatus::from_reported(const Status& reported, StringPool& strings) {
  PackedStatus sheet{.header = {.generation = reported.generation.value_or(absent)}};
  if (reported.desired) sheet.set({Aspect::desired}, *reported.desired);
  for (const auto& [name, value] : reported.counts)
    sheet.set({Aspect::count, 0, strings.intern(name)}, value);
  for (const auto& [type, status, reason, message, generation, since] : reported.conditions) {
    sheet.entries.push_back(
        {.name = strings.intern(type),
         .status = status,
         .reason = strings.intern(reason),
         .message = strings.intern(message),
         .number = generation.value_or(absent),
         .last_transition = since ? since->time_since_epoch().count() : absent});
  }
  return sheet;
}

PackedStatus PackedStatus::copy_to_pool(const StringPool& from, StringPool& to) const {
  PackedStatus copy = *this;
  const auto translate = [&](auto&... ids) { ((ids = to.intern(from[ids])), ...); };
  for (StringId& state : copy.states) translate(state);
  translate(copy.header.reason, copy.header.message);
  for (StatusEntry& cell : copy.entries) translate(cell.name, cell.reason, cell.message);
  return copy;
}

Status PackedStatus::status(const StringPool& strings) const {
  const auto text = [&](StringId id) { return std::string(strings[id]); };
  Status status{.health = header.health,
                .reason = text(header.reason),
                .message = text(header.message),
                .generation = number_in(header.generation)};
  for (const StringId state : states) status.states.push_back(text(state));
  for (const StatusEntry& cell : entries) {
    switch (cell.category) {
      case Category::count: status.counts.emplace_back(text(cell.name), cell.number); break;
      case Category::desired: status.desired = cell.number; break;
      case Category::note: status.notes.push_back(text(cell.name)); break;
      case Category::condition:
        status.conditions.emplace_back(text(cell.name), cell.status, text(cell.reason),
                                       text(cell.message), number_in(cell.number),
                                       cell.last_transition == absent
                                           ? std::nullopt
                                           : std::optional(Time(Duration(cell.last_transition))));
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
      break;
    case Aspect::health:
      header.has_health = value != absent;
      header.health = value != absent ? static_cast<Health>(value) : Health::unknown;
      break;
    case Aspect::health_reason: header.reason = to_string_id(value); break;
    case Aspect::health_message: header.message = to_string_id(value); break;
    case Aspect::generation: header.generation = value; break;
    default: set_in(entries, field, value);
  }
}

void diff(const PackedStatus& before, const PackedStatus& after, const Subject& subject,
          std::vector<Transition>& transitions) {
  Differ differ(transitions);
  differ.turn_to(subject.resource, subject.cause, subject.stamp, subject.view);
  for (std::size_t region = 0; region < std::max(before.states.size(), after.states.size());
       ++region) {
    differ.state(region, state_of(before, region), state_of(after, region));
  }
  for (const StatusEntry& next : after.entries) {
    const StatusEntry* last = counterpart(next, before);
    if (last == nullptr) {
      differ.appear(next, true);
    } else if (StatusEntry cell = *last; cell.category == Category::condition) {
      differ.update(cell, next);
    } else {
      differ.update(cell, next.number);
    }
  }
  for (const StatusEntry& last : before.entries) {
    if (counterpart(last, after) == nullptr) differ.appear(last, false);
  }
  StatusHeader header = before.header;
  differ.update(header, after.header);
}

}  // namespace recount::core
