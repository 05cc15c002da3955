#pragma once

// Joins the indexes of a journal's observations, so that a name is found in all of them at once.

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "engine/capture/observation_index.hpp"

namespace recount::incident {

struct NameHash {
  std::size_t operator()(const Name& name) const {
    return static_cast<std::size_t>(capture::index_key(name));
  }
};

// Building it costs one step for each name in each index, and decodes nothing else. The rest is
// decoded when it is first asked for, so only one thread at a time may use a NameIndex.
class NameIndex {
 public:
  // All that the indexes have for one name.
  struct History {
    std::vector<capture::IndexEntry> entries;
    // That of the latest whole version, unless the object has been removed since.
    std::optional<capture::ObjectDigest> digest;
  };
  // A kind in a namespace.
  struct Scope {
    capture::ScopeSummary summary;
    // The positions of its objects in each index, from the first to just after the last.
    std::vector<std::pair<std::size_t, std::size_t>> ranges;
    mutable std::optional<std::vector<Name>> names;
  };

  // The indexes must be in order.
  explicit NameIndex(std::vector<journal::AttachmentIndex> indexes);
  NameIndex(const NameIndex&) = delete;
  NameIndex& operator=(const NameIndex&) = delete;

  // The keys have no `name`.
  [[nodiscard]] const std::map<Name, Scope>& scopes() const { return scopes_; }
  [[nodiscard]] std::optional<Time> end_of_streams() const { return end_of_streams_; }
  // In order.
  [[nodiscard]] const std::vector<Name>& names_in(const Name& scope) const;
  [[nodiscard]] bool contains(const Name& name) const;
  // The result is valid as long as the NameIndex.
  [[nodiscard]] const History& history_of(const Name& name) const;
  // See `IndexedObject::append_writers`.
  [[nodiscard]] std::vector<std::string_view> writers_of(const Name& name) const;
  // The Events of which any version is about the uid or the name that has this key.
  [[nodiscard]] std::set<Name> events_about(capture::IndexKey key) const;
  // The record of every observation, in order.
  [[nodiscard]] std::vector<Sequence> sequences() const;

 private:
  using Position = std::uint32_t;
  static constexpr Position no_position = ~Position{0};

  // A hash table from keys to positions in `objects_`, in which a key may have several.
  class KeyTable {
   public:
    void reserve(std::size_t size) { links_.reserve(size); }
    void add(capture::IndexKey key, Position object) { links_.push_back({key, object}); }
    // Call this once, after the last `add`.
    void link();
    // Visits the positions, last first, until `visit` returns false.
    void find(capture::IndexKey key, auto visit) const;

   private:
    struct Link {
      capture::IndexKey key{};
      Position object = 0;
      Position next = no_position;
    };

    [[nodiscard]] std::size_t bucket_of(capture::IndexKey key) const {
      return static_cast<std::size_t>(key) & (buckets_.size() - 1);
    }

    std::vector<Link> links_;
    std::vector<Position> buckets_;
  };
  // One scope in one index.
  struct Part {
    const capture::IndexHeader* header = nullptr;
    const Name* scope = nullptr;
  };
  // One name in one index.
  struct Object {
    std::string_view bytes;
    Position part = 0;
    mutable Position history = no_position;  // set only in the last Object of a name
  };

  void add_objects(const capture::IndexedScope& indexed, Scope& scope);
  [[nodiscard]] capture::IndexedObject decode(const Object& object) const;
  [[nodiscard]] bool has_name(const Object& object, const Name& name) const;
  [[nodiscard]] const Object* last_object_of(const Name& name) const;
  [[nodiscard]] std::vector<capture::IndexedObject> objects_of(const Name& name) const;

  std::vector<journal::AttachmentIndex> indexes_;
  std::vector<capture::DecodedIndex> decoded_;
  std::map<Name, Scope> scopes_;
  std::vector<Part> parts_;
  std::vector<Object> objects_;
  KeyTable by_name_;
  KeyTable by_involved_object_;
  std::optional<Time> end_of_streams_;
  mutable std::deque<History> histories_;
  mutable const Object* last_found_ = nullptr;  // rules ask about one name several times in a row
};

}  // namespace recount::incident
