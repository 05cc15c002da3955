#include "engine/capture/adapter/kind_adapter.hpp"

#include <algorithm>
#include <ranges>

namespace recount::capture {
namespace {

void survey_relatives(const KindAdapter& reading, const Observation& seen, Json object,
                      Inventory& inventory) {
  const Name& name = seen.name;
  if (reading.children != nullptr) {
    for (const Name& child : reading.children(name, object)) inventory.add_reference(name, child);
  }
  if (reading.kind.empty()) return;
  if (const auto parent = reading.parent != nullptr ? reading.parent(object) : std::nullopt)
    inventory.add_dependant(*parent, name, seen.is_creation);
  if (reading.aliases != nullptr) {
    for (const Name& alias : reading.aliases(name, object)) inventory.add_alias(name, alias);
  }
}

}  // namespace

AdapterRegistry::AdapterRegistry(const std::vector<std::vector<KindAdapter>>& families,
                                 KindAdapter fallback)
    : fallback_(fallback) {
  for (const KindAdapter& reading : families | std::views::join) {
    (reading.category.empty() ? particular_ : shaped_).push_back(reading);
    if (reading.facts != nullptr && std::ranges::count(fact_finders_, reading.facts) == 0)
      fact_finders_.push_back(reading.facts);
  }
}

void AdapterRegistry::survey(const Observation& seen, Json object, Inventory& inventory) const {
  const Name& name = seen.name;
  inventory.add(seen, object);
  if (seen.form != Form::object) return;
  for (const auto facts : fact_finders_) {
    for (Fact& fact : facts(name, object)) inventory.add_fact(std::move(fact), seen.version);
  }
  if (const KindAdapter& named = adapter_for(name); &named != &fallback_) {
    if (named.on_log != nullptr) inventory.add_uid(name, seen.uid);
    return survey_relatives(named, seen, object, inventory);
  }
  if (name.kind == "CustomResourceDefinition") {
    const Json names = object["spec"]["names"];
    const Name defined{.group = object["spec"]["group"].scalar(), .kind = names["kind"].scalar()};
    for (const Json category : names["categories"].items()) {
      inventory.add_category(defined, category.scalar(), Inventory::CategoryBasis::definition);
    }
  }
  // Which reading the kind gets is not known until all of its objects have been seen.
  for (const KindAdapter& reading : shaped_) {
    if (reading.has_shape(name, object))
      inventory.add_category(name, std::string(reading.category), Inventory::CategoryBasis::shape);
    survey_relatives(reading, seen, object, inventory);
  }
}

std::optional<ClusterFingerprint> AdapterRegistry::cluster_fingerprint(const Name& name,
                                                                       Json object) const {
  for (const KindAdapter& reading : particular_) {
    if (reading.cluster_fingerprint == nullptr) continue;
    if (auto mark = reading.cluster_fingerprint(name, object)) return mark;
  }
  return std::nullopt;
}

const KindAdapter& AdapterRegistry::adapter_for(const Name& name,
                                                const Inventory& inventory) const {
  if (const KindAdapter& named = adapter_for(name); &named != &fallback_) return named;
  for (const auto ground :
       {Inventory::CategoryBasis::definition, Inventory::CategoryBasis::shape}) {
    for (const KindAdapter& reading : shaped_) {
      if (inventory.has_category(name, std::string(reading.category), ground)) return reading;
    }
  }
  return fallback_;
}

const KindAdapter& AdapterRegistry::adapter_for(const Name& name) const {
  const auto found = std::ranges::find_if(particular_, [&](const KindAdapter& reading) {
    return reading.kind == name.kind && reading.group == name.group;
  });
  return found != particular_.end() ? *found : fallback_;
}

const KindAdapter* AdapterRegistry::adapter_for(const Name& name, const Definition* machine) const {
  if (const KindAdapter& reading = adapter_for(name); reading.machine == machine) return &reading;
  const auto shaped = std::ranges::find(shaped_, machine, &KindAdapter::machine);
  if (shaped != shaped_.end()) return &*shaped;
  return machine == fallback_.machine ? &fallback_ : nullptr;
}

std::vector<const KindAdapter*> AdapterRegistry::listeners() const {
  std::vector<const KindAdapter*> listeners;
  for (const KindAdapter& reading : particular_) {
    if (reading.on_log != nullptr) listeners.push_back(&reading);
  }
  return listeners;
}

std::string AdapterRegistry::usual_group(std::string_view kind) const {
  const auto found = std::ranges::find(particular_, kind, &KindAdapter::kind);
  return found != particular_.end() && !found->has_ambiguous_kind ? std::string(found->group) : "";
}

Rules AdapterRegistry::rules() const {
  Rules rules;
  for (const KindAdapter& reading : particular_) rules.add(*reading.machine);
  for (const KindAdapter& reading : shaped_) rules.add(*reading.machine);
  return rules.add(*fallback_.machine);
}

}  // namespace recount::capture
