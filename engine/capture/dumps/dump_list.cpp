#include "engine/capture/dumps/dump_list.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <tuple>

#include <xxhash.h>

#include "engine/capture/kube/object.hpp"

namespace recount::capture {
namespace {

// The labels by which controllers mark the revision that an object belongs to. After a rollout all
// the objects have a new value, so these are no sign of a selector.
constexpr auto revision_labels = std::to_array<std::string_view>(
    {"controller-revision-hash", "machine-template-hash", "pkg.crossplane.io/revision",
     "pod-template-generation", "pod-template-hash", "rollouts-pod-template-hash",
     "serving.knative.dev/configurationGeneration", "serving.knative.dev/revision",
     "serving.knative.dev/revisionUID"});

// Whether most of the objects with early timestamps were written after all those with late ones.
bool were_written_later(std::span<const ListedObject* const> early,
                        std::span<const ListedObject* const> late) {
  if (!std::ranges::all_of(late, &ListedObject::is_numbered)) return false;
  const std::uint64_t version = std::ranges::max(late, {}, &ListedObject::version)->version;
  const auto later = std::ranges::count_if(early, [&](const ListedObject* object) {
    return object->is_numbered && object->version > version;
  });
  return 2 * static_cast<std::size_t>(later) > early.size();
}

// Finds the few objects whose newest timestamps cannot be right, and returns the oldest of those
// timestamps. A quiet cluster also has a few objects that are far newer than the rest, but those
// have the highest resourceVersions, and their lead is not that of many years.
std::optional<Time> find_outlier(const std::vector<ListedObject>& objects) {
  constexpr std::chrono::days doubtful_lead(30);
  constexpr std::chrono::years absurd_lead(5);
  constexpr std::size_t least_others = 2;
  constexpr std::size_t objects_per_outlier = 10;
  std::vector<const ListedObject*> dated;
  for (const ListedObject& object : objects) {
    if (object.newest != Time::min()) dated.push_back(&object);
  }
  std::ranges::sort(dated, std::greater(), &ListedObject::newest);
  const std::span all(dated);
  const std::size_t most = std::max<std::size_t>(1, dated.size() / objects_per_outlier);
  for (std::size_t count = 1; count <= most && count + least_others <= dated.size(); ++count) {
    const ListedObject& last = *dated[count - 1];
    const Duration lead = last.newest - dated[count]->newest;
    const bool is_new_object = later_by(last.created, doubtful_lead) > last.newest;
    if ((lead > absurd_lead && !is_new_object) ||
        (lead > doubtful_lead && were_written_later(all.subspan(count), all.first(count))))
      return last.newest;
  }
  return std::nullopt;
}

void ignore_times_after(std::vector<ListedObject>& objects, Time latest) {
  for (ListedObject& object : objects) {
    if (object.created > latest) object.created = Time::min();
    if (object.newest > latest) object.newest = Time::min();
  }
}

}  // namespace

void DumpList::add(const SortKey& key, const Observation& observation, Json object) {
  // The labels are stored, so they start from the observation, in which values have been hidden.
  if (objects.empty()) {
    JsonParser parser;
    for (const auto& [label, value] :
         parser.parse(observation.json)["metadata"]["labels"].members()) {
      if (std::ranges::count(revision_labels, label) == 0)
        common_labels.emplace(label, value.scalar());
    }
  }
  common_labels = shared_labels(std::move(common_labels), object["metadata"]["labels"]);
  objects.push_back(
      {.id = key.object,
       .scope = key.scope,
       .uid = key.uid,
       .version = key.version == 0 ? key.content : key.version,
       .created = object["metadata"]["creationTimestamp"].time().value_or(Time::min()),
       .newest = key.stamp.time,
       .conditions = static_cast<std::uint32_t>(object["status"]["conditions"].items().size()),
       .is_numbered = key.is_numbered,
       .is_deleting = key.is_deleting,
       .reports_no_replicas = object["status"]["replicas"].integer() == 0});
  for (const ObjectId owner : owners_of(observation.name, object)) related.insert(owner);
}

void DumpList::merge(const DumpList& other) {
  if (objects.empty()) common_labels = other.common_labels;
  std::erase_if(common_labels, [&](const auto& label) {
    const auto found = other.common_labels.find(label.first);
    return found == other.common_labels.end() || found->second != label.second;
  });
  objects.insert(objects.end(), other.objects.begin(), other.objects.end());
  related.insert(other.related.begin(), other.related.end());
}

void DumpList::finish(Time latest) {
  std::ranges::sort(objects, {}, [](const ListedObject& object) {
    return std::tuple(object.id, object.uid, object.version);
  });
  std::set<SpaceId> spaces;
  std::uint64_t hash = 0;
  ignore_times_after(objects, latest);
  outlier = find_outlier(objects);
  if (outlier) ignore_times_after(objects, *outlier - Duration(1));
  for (const ListedObject& object : objects) {
    newest = std::max(newest, object.newest);
    if (scopes.insert(object.scope).second && object.scope.space != SpaceId::none)
      spaces.insert(object.scope.space);
    std::uint64_t& highest = highest_versions[object.scope.kind];
    if (object.is_numbered) highest = std::max(highest, object.version);
    const std::array fields{static_cast<std::uint64_t>(object.id), object.uid, object.version};
    hash = XXH3_64bits_withSeed(fields.data(), sizeof fields, hash);
  }
  id = ListId{hash};
  // One request lists one namespace or all of them. Objects that are not in a List may have come
  // from any number of requests.
  has_all_namespaces = spaces.size() > 1 && number != ListId::none;
}

const ListedObject* DumpList::find(ObjectId object) const {
  const auto found = std::ranges::lower_bound(objects, object, {}, &ListedObject::id);
  return found != objects.end() && found->id == object ? &*found : nullptr;
}

bool DumpList::repeats_an_object() const {
  return std::ranges::adjacent_find(objects, [](const auto& left, const auto& right) {
           return left.id == right.id && !left.is_same_version(right);
         }) != objects.end();
}

bool DumpList::covers(Scope scope) const {
  return scopes.contains(scope) || (has_all_namespaces && scope.space != SpaceId::none &&
                                    highest_versions.contains(scope.kind));
}

bool DumpList::overlaps(const DumpList& other) const {
  return std::ranges::any_of(scopes, [&](Scope scope) { return other.covers(scope); }) ||
         std::ranges::any_of(other.scopes, [this](Scope scope) { return covers(scope); });
}

bool DumpList::shares_object_or_owner(const DumpList& other) const {
  const auto is_shared = [&](ObjectId object) {
    return other.find(object) != nullptr || other.related.contains(object);
  };
  return std::ranges::any_of(objects, is_shared, &ListedObject::id) ||
         std::ranges::any_of(related, is_shared);
}

bool DumpList::may_deselect(Json object) const {
  return shared_labels(common_labels, object["metadata"]["labels"]).size() < common_labels.size();
}

}  // namespace recount::capture
