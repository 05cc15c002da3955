#include "engine/capture/adapter/kind_adapter.hpp"

#include <algorithm>
#include <ranges>

#include "engine/capture/kube/fingerprint.hpp"

namespace recount::capture {
namespace {

void add_relatives(const KindAdapter& adapter, const Observation& observation, Json object,
                   Inventory& inventory) {
  const Name& name = observation.name;
  if (adapter.children != nullptr) {
    for (const Name& child : adapter.children(name, object)) inventory.add_reference(name, child);
  }
  if (adapter.kind.empty()) return;
  if (const auto parent = adapter.parent != nullptr ? adapter.parent(object) : std::nullopt)
    inventory.add_dependant(*parent, name, observation.is_creation);
  if (adapter.aliases != nullptr) {
    for (const Name& alias : adapter.aliases(name, object)) inventory.add_alias(name, alias);
  }
}

}  // namespace

AdapterRegistry::AdapterRegistry(const std::vector<std::vector<KindAdapter>>& families,
                                 KindAdapter fallback, KnownKinds known_kinds)
    : fallback_(std::move(fallback)), known_kinds_(std::move(known_kinds)) {
  for (const KindAdapter& adapter : families | std::views::join) {
    (adapter.category.empty() ? by_name_ : by_category_).push_back(adapter);
    if (adapter.facts != nullptr && std::ranges::count(fact_finders_, adapter.facts) == 0)
      fact_finders_.push_back(adapter.facts);
    compared_parts_.insert(compared_parts_.end(), adapter.compared_parts.begin(),
                           adapter.compared_parts.end());
  }
}

std::vector<PartValue> AdapterRegistry::parts_of(const Observation& observation,
                                                 Json object) const {
  std::vector<PartValue> parts;
  if (observation.form != Form::object) return parts;
  const Name& name = observation.name;
  for (const ComparedPart& part : compared_parts_) {
    if (!part.find(name, object)) continue;
    OpaqueValue value{series_of_part_ids, part.hash(name, object)};
    if (!observation.is_format_1) {
      value = digest_of(name.space, value.id);
    } else if (part.role == pod_template_role) {
      value.id = static_cast<std::uint64_t>(observation.template_hash);
    }
    parts.push_back({std::string(part.role), value});
  }
  return parts;
}

void AdapterRegistry::add_parts(const Observation& observation, Json object,
                                PartIdentities& identities) const {
  for (const PartValue& stored :
       observation.is_format_1 ? parts_of(observation, object) : observation.parts) {
    const auto part = std::ranges::find(compared_parts_, stored.role, &ComparedPart::role);
    if (part != compared_parts_.end()) identities.add(observation, object, *part, stored.value);
  }
}

void AdapterRegistry::add_to_inventory(const Observation& observation, Json object,
                                       Inventory& inventory) const {
  const Name& name = observation.name;
  inventory.add(observation, object);
  if (observation.form != Form::object) return;
  add_parts(observation, object, inventory.parts());
  for (const auto facts : fact_finders_) {
    for (Fact& fact : facts(name, object)) inventory.add_fact(std::move(fact), observation.version);
  }
  if (const KindAdapter& named = adapter_for(name); &named != &fallback_) {
    if (named.on_log != nullptr) inventory.add_uid(name, observation.uid);
    return add_relatives(named, observation, object, inventory);
  }
  if (name.kind == "CustomResourceDefinition") {
    const Json names = object["spec"]["names"];
    const Name defined{.group = object["spec"]["group"].scalar(), .kind = names["kind"].scalar()};
    for (const Json category : names["categories"].items()) {
      inventory.add_category(defined, category.scalar(), Inventory::CategoryBasis::definition);
    }
  }
  // The kind's adapter is not known until all its objects have been seen, so record the relatives
  // according to every candidate.
  for (const KindAdapter& adapter : by_category_) {
    if (adapter.has_shape(name, object))
      inventory.add_category(name, std::string(adapter.category), Inventory::CategoryBasis::shape);
    add_relatives(adapter, observation, object, inventory);
  }
}

std::optional<ClusterFingerprint> AdapterRegistry::cluster_fingerprint(const Name& name,
                                                                       Json object) const {
  for (const KindAdapter& adapter : by_name_) {
    if (adapter.cluster_fingerprint == nullptr) continue;
    if (auto fingerprint = adapter.cluster_fingerprint(name, object)) return fingerprint;
  }
  return std::nullopt;
}

const KindAdapter& AdapterRegistry::adapter_for(const Name& name,
                                                const Inventory& inventory) const {
  if (const KindAdapter& named = adapter_for(name); &named != &fallback_) return named;
  for (const auto basis : {Inventory::CategoryBasis::definition, Inventory::CategoryBasis::shape}) {
    for (const KindAdapter& adapter : by_category_) {
      if (inventory.has_category(name, std::string(adapter.category), basis)) return adapter;
    }
  }
  return fallback_;
}

const KindAdapter& AdapterRegistry::adapter_for(const Name& name) const {
  const auto found = std::ranges::find_if(by_name_, [&](const KindAdapter& adapter) {
    return adapter.kind == name.kind && adapter.group == name.group;
  });
  return found != by_name_.end() ? *found : fallback_;
}

const KindAdapter* AdapterRegistry::adapter_for(const Name& name, const Definition* machine) const {
  if (const KindAdapter& adapter = adapter_for(name); adapter.machine == machine) return &adapter;
  const auto shaped = std::ranges::find(by_category_, machine, &KindAdapter::machine);
  if (shaped != by_category_.end()) return &*shaped;
  return machine == fallback_.machine ? &fallback_ : nullptr;
}

std::vector<const KindAdapter*> AdapterRegistry::log_adapters() const {
  std::vector<const KindAdapter*> log_adapters;
  for (const KindAdapter& adapter : by_name_) {
    if (adapter.on_log != nullptr) log_adapters.push_back(&adapter);
  }
  return log_adapters;
}

std::string AdapterRegistry::default_group(std::string_view kind) const {
  const auto found = std::ranges::find(by_name_, kind, &KindAdapter::kind);
  return found != by_name_.end() && !found->has_ambiguous_kind ? std::string(found->group) : "";
}

Rules AdapterRegistry::rules() const {
  Rules rules;
  for (const KindAdapter& adapter : by_name_) rules.add(*adapter.machine);
  for (const KindAdapter& adapter : by_category_) rules.add(*adapter.machine);
  return rules.add(*fallback_.machine);
}

}  // namespace recount::capture
