#include "engine/core/model/packed_status.hpp"

#include <algorithm>

namespace recount::core {
namespace {

using Sort = Cell::Sort;

std::optional<std::int64_t> number_in(std::int64_t value) {
  return value == absent ? std::nullopt : std::optional(value);
}

const Cell* counterpart(const Cell& cell, const Sheet& sheet) {
  const auto found = std::ranges::find_if(
      sheet.cells, [&](const Cell& other) { return other.is(cell.sort, cell.name); });
  return found == sheet.cells.end() ? nullptr : &*found;
}

TextId state_of(const Sheet& sheet, std::size_t region) {
  return region < sheet.states.size() ? sheet.states[region] : TextId::empty;
}

void set_in(std::vector<Cell>& cells, StatusField field, std::int64_t value) {
  const Sort sort = sort_of(field.aspect);
  auto cell =
      std::ranges::find_if(cells, [&](const Cell& each) { return each.is(sort, field.name); });
  if (cell == cells.end() && value == absent) return;
  if (cell == cells.end()) cell = cells.insert(cell, {.name = field.name, .sort = sort});
  if (value == absent && field.aspect <= Aspect::condition)
    return static_cast<void>(cells.erase(cell));
  set_field(*cell, field.aspect, value);
}

}  // namespace

Sheet Sheet::of_report(const Status& reported, Texts& texts) {
  Sheet sheet{.headline = {.generation = reported.generation.value_or(absent)}};
  if (reported.desired) sheet.set({Aspect::desired}, *reported.desired);
  for (const auto& [name, value] : reported.counts)
    sheet.set({Aspect::count, 0, texts.id_of(name)}, value);
  for (const auto& [type, status, reason, message, generation, since] : reported.conditions) {
    sheet.cells.push_back({.name = texts.id_of(type),
                           .status = status,
                           .reason = texts.id_of(reason),
                           .message = texts.id_of(message),
                           .number = generation.value_or(absent),
                           .since = since ? since->time_since_epoch().count() : absent});
  }
  return sheet;
}

Sheet Sheet::translated(const Texts& from, Texts& to) const {
  Sheet copy = *this;
  const auto translate = [&](auto&... ids) { ((ids = to.id_of(from[ids])), ...); };
  for (TextId& state : copy.states) translate(state);
  translate(copy.headline.reason, copy.headline.message);
  for (Cell& cell : copy.cells) translate(cell.name, cell.reason, cell.message);
  return copy;
}

Status Sheet::status(const Texts& texts) const {
  const auto text = [&](TextId id) { return std::string(texts[id]); };
  Status status{.health = headline.health,
                .reason = text(headline.reason),
                .message = text(headline.message),
                .generation = number_in(headline.generation)};
  for (const TextId state : states) status.states.push_back(text(state));
  for (const Cell& cell : cells) {
    switch (cell.sort) {
      case Sort::count: status.counts.emplace_back(text(cell.name), cell.number); break;
      case Sort::desired: status.desired = cell.number; break;
      case Sort::note: status.notes.push_back(text(cell.name)); break;
      case Sort::condition:
        status.conditions.emplace_back(
            text(cell.name), cell.status, text(cell.reason), text(cell.message),
            number_in(cell.number),
            cell.since == absent ? std::nullopt : std::optional(Time(Duration(cell.since))));
    }
  }
  std::ranges::sort(status.conditions, {}, &Condition::type);
  std::ranges::sort(status.notes);
  return status;
}

std::int64_t Sheet::get(StatusField field) const {
  std::vector<Transition> all;
  diff({}, *this, {}, all);
  const auto found = std::ranges::find(all, field, &Transition::field);
  return found != all.end() ? found->to : absent;
}

void Sheet::set(StatusField field, std::int64_t value) {
  switch (field.aspect) {
    case Aspect::state:
      states.resize(std::max<std::size_t>(states.size(), field.region + 1U));
      states[field.region] = text_in(value);
      break;
    case Aspect::health:
      headline.has_health = value != absent;
      headline.health = value != absent ? static_cast<Health>(value) : Health::unknown;
      break;
    case Aspect::health_reason: headline.reason = text_in(value); break;
    case Aspect::health_message: headline.message = text_in(value); break;
    case Aspect::generation: headline.generation = value; break;
    default: set_in(cells, field, value);
  }
}

void diff(const Sheet& before, const Sheet& after, const Subject& subject,
          std::vector<Transition>& transitions) {
  Differ differ(transitions);
  differ.turn_to(subject.resource, subject.cause, subject.stamp, subject.view);
  for (std::size_t region = 0; region < std::max(before.states.size(), after.states.size());
       ++region) {
    differ.state(region, state_of(before, region), state_of(after, region));
  }
  for (const Cell& next : after.cells) {
    const Cell* last = counterpart(next, before);
    if (last == nullptr) {
      differ.appear(next, true);
    } else if (Cell cell = *last; cell.sort == Sort::condition) {
      differ.update(cell, next);
    } else {
      differ.update(cell, next.number);
    }
  }
  for (const Cell& last : before.cells) {
    if (counterpart(last, after) == nullptr) differ.appear(last, false);
  }
  Headline headline = before.headline;
  differ.update(headline, after.headline);
}

}  // namespace recount::core
