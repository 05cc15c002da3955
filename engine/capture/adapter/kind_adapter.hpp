#pragma once

// How a kind turns what a capture shows into events for its machine.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <recount/kind.hpp>
#include <recount/rules.hpp>

#include "engine/capture/adapter/cluster_fingerprint.hpp"
#include "engine/capture/adapter/inventory.hpp"
#include "engine/capture/kube/observation.hpp"
#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

struct EncodedEvent {
  std::size_t position = 0;
  std::string payload;
};

template <class Kind, class Event>
[[nodiscard]] EncodedEvent event_for(const Event& event) {
  static_assert(Kind::Events::template has<Event>);
  constexpr std::size_t position = Kind::Events::template position<Event>;
  return {.position = position, .payload = Kind::definition.events[position].encode(&event)};
}

class AdapterRegistry;

// One whole object.
struct ObservedObject {
  Json object;
  const Name& name;
  TemplateHash template_hash{};
  Origin origin{};
  bool is_first = false;
  const Inventory& inventory;
  const AdapterRegistry& adapters;
};

struct KindAdapter {
  // Both are empty for the fallback, and for one that goes by `category`.
  std::string_view group;
  std::string_view kind;
  const Definition* machine = nullptr;
  EncodedEvent (*on_object)(const ObservedObject& sighting) = nullptr;
  std::optional<Status> (*reported)(Json object) = nullptr;

  // The rest may be null.
  EncodedEvent (*on_deletion_started)() = nullptr;
  EncodedEvent (*on_scaled)(std::int64_t replicas) = nullptr;
  // The API server would not create, or would not delete, a child.
  EncodedEvent (*on_create_refused)(std::string error) = nullptr;
  EncodedEvent (*on_delete_refused)(std::string error) = nullptr;
  // Whether a request to delete the object leaves it there for a grace period.
  bool (*has_grace_period)(Json object) = nullptr;
  // Other groups have a kind of this name, so an object with no apiVersion is not taken for it.
  bool has_ambiguous_kind = false;

  // For kinds that users define. A kind is of the category if its CustomResourceDefinition says so,
  // or else if any of its objects has the shape, which a new one may not have yet.
  std::string_view category;
  bool (*has_shape)(const Name& name, Json object) = nullptr;
  // Relatives that it names other than by an owner reference.
  std::vector<Name> (*children)(const Name& name, Json object) = nullptr;
  std::optional<Name> (*parent)(Json object) = nullptr;
  // What else a parent may call it, such as "the policies in that namespace".
  std::vector<Name> (*aliases)(const Name& name, Json object) = nullptr;
  // It is shown every object, of any kind, before `on_object` is shown the first.
  std::vector<Fact> (*facts)(const Name& name, Json object) = nullptr;
  // Likewise: what the object shows of the cluster that it is from.
  std::optional<ClusterFingerprint> (*cluster_fingerprint)(const Name& name, Json object) = nullptr;

  // For a kind of which a cluster has one, and which logs and users tell of. `on_object` gets no
  // object if they do so before the capture shows it.
  std::string_view singleton_name;
  // A log's message is {"text": ...}. No events mean that it is of no use.
  std::vector<EncodedEvent> (*on_log)(Source source, Json body) = nullptr;
  // What it needs to know of another object, once it has been told anything.
  std::optional<EncodedEvent> (*on_related)(const Name& name, Json object) = nullptr;

  [[nodiscard]] Name singleton() const {
    return {std::string(group), std::string(kind), "", std::string(singleton_name)};
  }
};

class AdapterRegistry {
 public:
  AdapterRegistry(const std::vector<std::vector<KindAdapter>>& families, KindAdapter fallback);

  // Adds what one observation tells of its kind and its relatives, or of the kind that it defines.
  void survey(const Observation& observation, Json object, Inventory& inventory) const;
  [[nodiscard]] std::optional<ClusterFingerprint> cluster_fingerprint(const Name& name,
                                                                      Json object) const;

  // By the name alone, and with what a survey has found.
  [[nodiscard]] const KindAdapter& adapter_for(const Name& name) const;
  [[nodiscard]] const KindAdapter& adapter_for(const Name& name, const Inventory& inventory) const;
  // The reading that made a resource, which an older release may have given the fallback.
  [[nodiscard]] const KindAdapter* adapter_for(const Name& name, const Definition* machine) const;
  // Those that go by a kind's name.
  [[nodiscard]] const std::vector<KindAdapter>& named_adapters() const { return by_name_; }
  // Those that can be told things.
  [[nodiscard]] std::vector<const KindAdapter*> log_adapters() const;
  // For an object with no apiVersion.
  [[nodiscard]] std::string default_group(std::string_view kind) const;
  // With all of their machines.
  [[nodiscard]] Rules rules() const;

 private:
  std::vector<KindAdapter> by_name_;
  std::vector<KindAdapter> by_category_;
  KindAdapter fallback_;
  std::vector<decltype(KindAdapter::facts)> fact_finders_;
};

}  // namespace recount::capture
