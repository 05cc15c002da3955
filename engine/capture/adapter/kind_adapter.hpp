#pragma once

// The interface through which a kind turns captured objects into events for its machine. The
// capture code knows no kind, and reaches all of them through these adapters.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <recount/kind.hpp>
#include <recount/rules.hpp>

#include "engine/capture/adapter/cluster_fingerprint.hpp"
#include "engine/capture/adapter/inventory.hpp"
#include "engine/capture/kube/known_kinds.hpp"
#include "engine/capture/kube/observation.hpp"
#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

// An event that is ready to be written to a journal.
struct EncodedEvent {
  // The event's index in the machine's list of events.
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

// The input of `KindAdapter::on_object`: one version of a whole object, with its context. It is
// valid only during that call.
struct ObservedObject {
  Json object;
  const Name& name;
  // Where the object comes from. For an object that only a log line names, it is that line.
  const Observation& observation;
  // The id of a ComparedPart of this object, or of the newest version of another object. Empty if
  // the capture shows no such part.
  std::function<std::optional<PartId>(const Name& name, std::string_view role)> part_id;
  Origin origin{};
  // Whether the resulting event is the one that creates the resource.
  bool is_first = false;
  const Inventory& inventory;
  const AdapterRegistry& adapters;
};

// Connects one Kubernetes kind, or one category of kinds, to a machine. The functions that return
// events translate one type of observation each.
struct KindAdapter {
  // Both are empty for the fallback adapter, and for an adapter that is chosen by `category`.
  std::string_view group;
  std::string_view kind;
  const Definition* machine = nullptr;
  // Translates one version of the object into an event.
  EncodedEvent (*on_object)(const ObservedObject& observed) = nullptr;
  // Reads the status that the object's controller reported, if there is one.
  std::optional<Status> (*reported)(Json object) = nullptr;

  // All the remaining members are optional.
  EncodedEvent (*on_deletion_started)() = nullptr;
  // `replicas` is empty if the Scale holds something other than a count.
  EncodedEvent (*on_scaled)(std::optional<std::int64_t> replicas) = nullptr;
  // The API server refused to create, or to delete, a child of the object.
  EncodedEvent (*on_create_refused)(std::string error) = nullptr;
  EncodedEvent (*on_delete_refused)(std::string error) = nullptr;
  // Whether a request to delete the object leaves it in place for a grace period.
  bool (*has_grace_period)(Json object) = nullptr;
  // The paths, such as "spec.minReadySeconds", of numbers that `on_object` replaces with a default
  // if they have the wrong type. An import warns when that happens.
  std::vector<std::string_view> defaulted_numbers;
  // Set this if other API groups have a kind of the same name. An object with no apiVersion is then
  // not assumed to be of this kind.
  bool has_ambiguous_kind = false;

  // Chooses this adapter for custom kinds whose names are not known in advance. A kind belongs to
  // the category if its CustomResourceDefinition says so. Failing that, it belongs if `has_shape`
  // accepts any one of its objects, because a newly created object may not have the shape yet.
  // `has_shape` is required if `category` is set.
  std::string_view category;
  bool (*has_shape)(const Name& name, Json object) = nullptr;
  // The children and the parent that the object names by other means than an owner reference.
  std::vector<Name> (*children)(const Name& name, Json object) = nullptr;
  std::optional<Name> (*parent)(Json object) = nullptr;
  // Other names by which a parent may refer to the object, such as a name that stands for "the
  // policies in that namespace".
  std::vector<Name> (*aliases)(const Name& name, Json object) = nullptr;
  // Extracts the facts that this adapter needs from other objects. An import calls it for every
  // object of every kind, before the first call of `on_object`.
  std::vector<Fact> (*facts)(const Name& name, Json object) = nullptr;
  // The parts that the machine compares. They may be in objects of any kind.
  std::span<const ComparedPart> compared_parts;
  // Returns what an object reveals about the cluster that it comes from. It is called for the
  // objects of every kind in dumps.
  std::optional<ClusterFingerprint> (*cluster_fingerprint)(const Name& name, Json object) = nullptr;

  // For a kind that has one object in each cluster, and that logs and user inputs refer to: the
  // name of that object. If a log line or a user input comes before the capture shows the object,
  // `on_object` is called with no JSON object.
  std::string_view singleton_name;
  // Translates a log message or a user input into events. For a log message, `body` is {"text":
  // ...}. Returning no events means that the message is of no use, and it is then not stored.
  std::vector<EncodedEvent> (*on_log)(CaptureType source, Json body) = nullptr;
  // Translates another object, of any kind, into an event for the singleton. It is called only if
  // the capture has a log line or a user input about the singleton.
  std::optional<EncodedEvent> (*on_related)(const Name& name, Json object) = nullptr;

  [[nodiscard]] Name singleton() const {
    return {std::string(group), std::string(kind), "", std::string(singleton_name)};
  }
};

// Holds the adapters of all kinds, and chooses the adapter for an object. It does not change after
// construction.
class AdapterRegistry {
 public:
  AdapterRegistry(const std::vector<std::vector<KindAdapter>>& families, KindAdapter fallback,
                  KnownKinds known_kinds = {});

  // Adds to `inventory` what the observation shows about its kind, its relatives and its facts. For
  // a CustomResourceDefinition, also adds the categories of the kind that it defines.
  void add_to_inventory(const Observation& observation, Json object, Inventory& inventory) const;
  // The step of `add_to_inventory` that adds the compared parts.
  void add_parts(const Observation& observation, Json object, PartIdentities& identities) const;
  // The compared parts of an object from a capture, or of an observation of format 1. The object
  // must not have its values hidden.
  [[nodiscard]] std::vector<PartValue> parts_of(const Observation& observation, Json object) const;
  [[nodiscard]] std::optional<ClusterFingerprint> cluster_fingerprint(const Name& name,
                                                                      Json object) const;

  // Chooses an adapter by group and kind only. Returns the fallback if none matches.
  [[nodiscard]] const KindAdapter& adapter_for(const Name& name) const;
  // Like the above, but tries the categories in `inventory` before the fallback.
  [[nodiscard]] const KindAdapter& adapter_for(const Name& name, const Inventory& inventory) const;
  // The adapter of an existing resource that runs on `machine`, or null if there is none. This may
  // be the fallback even for a known kind, if an older release imported the resource.
  [[nodiscard]] const KindAdapter* adapter_for(const Name& name, const Definition* machine) const;
  // The adapters that are chosen by group and kind.
  [[nodiscard]] const std::vector<KindAdapter>& named_adapters() const { return by_name_; }
  [[nodiscard]] const std::vector<ComparedPart>& compared_parts() const { return compared_parts_; }
  // The adapters that have `on_log`.
  [[nodiscard]] std::vector<const KindAdapter*> log_adapters() const;
  // The group to assume for an object that has no apiVersion. Empty if the kind is unknown or
  // ambiguous.
  [[nodiscard]] std::string default_group(std::string_view kind) const;
  [[nodiscard]] const KnownKinds& known_kinds() const { return known_kinds_; }
  // Rules that contain the machines of all the adapters.
  [[nodiscard]] Rules rules() const;

 private:
  std::vector<KindAdapter> by_name_;
  std::vector<KindAdapter> by_category_;
  KindAdapter fallback_;
  KnownKinds known_kinds_;
  std::vector<decltype(KindAdapter::facts)> fact_finders_;
  std::vector<ComparedPart> compared_parts_;
};

}  // namespace recount::capture
