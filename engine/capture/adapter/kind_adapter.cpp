#include "engine/capture/adapter/kind_adapter.hpp"

#include <algorithm>
#include <ranges>

namespace recount::capture {
namespace {

void survey_relatives(const Reading& reading, const Observation& seen, Json object,
                      Inventory& inventory) {
  const Name& name = seen.name;
  if (reading.children != nullptr) {
    for (const Name& child : reading.children(name, object)) inventory.add_reference(name, child);
  }
  if (reading.kind.empty()) return;
  if (const auto parent = reading.parent != nullptr ? reading.parent(object) : std::nullopt)
    inventory.add_dependant(*parent, name, seen.creation);
  if (reading.aliases != nullptr) {
    for (const Name& alias : reading.aliases(name, object)) inventory.add_alias(name, alias);
  }
}

}  // namespace

Readings::Readings(const std::vector<std::vector<Reading>>& families, Reading fallback)
    : fallback_(fallback) {
  for (const Reading& reading : families | std::views::join) {
    (reading.category.empty() ? particular_ : shaped_).push_back(reading);
    if (reading.facts != nullptr && std::ranges::count(fact_finders_, reading.facts) == 0)
      fact_finders_.push_back(reading.facts);
  }
}

void Readings::survey(const Observation& seen, Json object, Inventory& inventory) const {
  const Name& name = seen.name;
  inventory.add(seen, object);
  if (seen.form != Form::object) return;
  for (const auto facts : fact_finders_) {
    for (Fact& fact : facts(name, object)) inventory.add_fact(std::move(fact), seen.version);
  }
  if (const Reading& named = of(name); &named != &fallback_) {
    if (named.told != nullptr) inventory.add_uid(name, seen.uid);
    return survey_relatives(named, seen, object, inventory);
  }
  if (name.kind == "CustomResourceDefinition") {
    const Json names = object["spec"]["names"];
    const Name defined{.group = object["spec"]["group"].scalar(), .kind = names["kind"].scalar()};
    for (const Json category : names["categories"].items()) {
      inventory.add_category(defined, category.scalar(), Inventory::Ground::definition);
    }
  }
  // Which reading the kind gets is not known until all of its objects have been seen.
  for (const Reading& reading : shaped_) {
    if (reading.has_shape(name, object))
      inventory.add_category(name, std::string(reading.category), Inventory::Ground::shape);
    survey_relatives(reading, seen, object, inventory);
  }
}

std::optional<Birthmark> Readings::birthmark(const Name& name, Json object) const {
  for (const Reading& reading : particular_) {
    if (reading.birthmark == nullptr) continue;
    if (auto mark = reading.birthmark(name, object)) return mark;
  }
  return std::nullopt;
}

const Reading& Readings::of(const Name& name, const Inventory& inventory) const {
  if (const Reading& named = of(name); &named != &fallback_) return named;
  for (const auto ground : {Inventory::Ground::definition, Inventory::Ground::shape}) {
    for (const Reading& reading : shaped_) {
      if (inventory.has_category(name, std::string(reading.category), ground)) return reading;
    }
  }
  return fallback_;
}

const Reading& Readings::of(const Name& name) const {
  const auto found = std::ranges::find_if(particular_, [&](const Reading& reading) {
    return reading.kind == name.kind && reading.group == name.group;
  });
  return found != particular_.end() ? *found : fallback_;
}

const Reading* Readings::of(const Name& name, const Definition* machine) const {
  if (const Reading& reading = of(name); reading.machine == machine) return &reading;
  const auto shaped = std::ranges::find(shaped_, machine, &Reading::machine);
  if (shaped != shaped_.end()) return &*shaped;
  return machine == fallback_.machine ? &fallback_ : nullptr;
}

std::vector<const Reading*> Readings::listeners() const {
  std::vector<const Reading*> listeners;
  for (const Reading& reading : particular_) {
    if (reading.told != nullptr) listeners.push_back(&reading);
  }
  return listeners;
}

std::string Readings::usual_group(std::string_view kind) const {
  const auto found = std::ranges::find(particular_, kind, &Reading::kind);
  return found != particular_.end() && !found->has_namesakes ? std::string(found->group) : "";
}

Rules Readings::rules() const {
  Rules rules;
  for (const Reading& reading : particular_) rules.add(*reading.machine);
  for (const Reading& reading : shaped_) rules.add(*reading.machine);
  return rules.add(*fallback_.machine);
}

}  // namespace recount::capture
