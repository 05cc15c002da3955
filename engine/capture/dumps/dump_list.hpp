#pragma once

// A summary of one list of objects in a dump, such as the output of one `kubectl get`.

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/capture/sorting/sort_key.hpp"

namespace recount::capture {

struct ListedObject {
  ObjectId id{};
  Scope scope;
  std::uint64_t uid = 0;
  // The resourceVersion if `is_numbered`, and otherwise a hash that tells versions apart.
  std::uint64_t version = 0;
  Time created = Time::min();
  Time newest = Time::min();  // the newest timestamp in the object
  std::uint32_t conditions = 0;
  bool is_numbered = false;
  bool is_deleting = false;
  bool reports_no_replicas = false;

  [[nodiscard]] bool is_same_version(const ListedObject& other) const {
    return id == other.id && uid == other.uid && version == other.version;
  }
  void serialize(auto& archive) {
    archive(id, scope, uid, version, created, newest, conditions, is_numbered, is_deleting,
            reports_no_replicas);
  }
};

// What a list holds, and when it was taken. A journal stores an unchanged object only once, so it
// stores these summaries too. A later import then knows what each dump listed.
struct DumpList {
  std::string file;
  LineNumber line = 0;
  ListId number{};  // its position in the file
  ListId id{};      // a hash of its names and versions

  std::vector<ListedObject> objects;  // sorted by id
  // The owners of the objects. For an audit log or a watch, which has no `objects`, it also has
  // every object that the stream mentions.
  std::set<ObjectId> related;
  std::set<Scope> scopes;
  std::map<KindId, std::uint64_t> highest_versions;
  // The labels that all the objects have, apart from those that name a revision.
  std::map<std::string, std::string> common_labels;
  std::uint64_t version = 0;  // the resourceVersion of the list itself, if it has one
  Time newest = Time::min();
  // False if items were skipped, or if the list is only some of the pages of a longer one.
  bool is_whole = false;
  bool has_all_namespaces = false;

  Stamp stamp;
  // For a list in a journal, the id of the journal's first list.
  ListId journal{};
  // A timestamp that `finish` has ignored as an outlier. It is not stored.
  std::optional<Time> outlier;

  // `object` is the observation's content, in which values need not be hidden yet.
  void add(const SortKey& key, const Observation& observation, Json object);
  void merge(const DumpList& other);
  // Call this after the last `add`, and before the queries. Times after `latest` are ignored, and
  // so are outliers.
  void finish(Time latest);

  [[nodiscard]] const ListedObject* find(ObjectId object) const;
  // Whether it has several versions of one object, and so is really a stream of changes.
  [[nodiscard]] bool repeats_an_object() const;
  // Whether the list was asked for that kind and namespace, as far as its objects show.
  [[nodiscard]] bool covers(Scope scope) const;
  [[nodiscard]] bool overlaps(const DumpList& other) const;
  [[nodiscard]] bool shares_object_or_owner(const DumpList& other) const;
  // Whether a selector for one of the common labels would have left out this object.
  [[nodiscard]] bool may_deselect(Json object) const;

  void serialize(auto& archive) {
    archive(file, line, number, id, objects, related, scopes, highest_versions, common_labels,
            version, newest, is_whole, has_all_namespaces, stamp, journal);
  }
};

}  // namespace recount::capture
