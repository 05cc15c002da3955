#pragma once

// Gives equal parts of objects, such as pod templates, the same PartId.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <recount/sequence.hpp>

#include "engine/capture/adapter/compared_part.hpp"
#include "engine/capture/kube/observation.hpp"

namespace recount::capture {

// Within one series, the comparison of parts is exact. A part of another series, such as one that
// an earlier import stored, has its values hidden. It is recognised by the first of these that
// applies:
//
// 1. The parts share a mark, such as an object's generation, or are equal and hide nothing.
// 2. The parts are equal apart from their hidden values, and nothing shows that they differ.
//
// Add all the observations first, so that the result does not depend on which is written first.
class PartIdentities {
 public:
  // `object` is the observation's content, with or without its values hidden.
  void add(const Observation& observation, Json object, const ComparedPart& part,
           OpaqueValue value);

  // The id of a part. A part that is new to the journal gets the number `next_record`.
  [[nodiscard]] PartId id_of(const PartValue& part, Sequence next_record);
  // The part in the newest version of the object, if it has one.
  [[nodiscard]] std::optional<PartValue> newest(const Name& name, std::string_view role) const;

  // Forgets all the evidence, and every part that is not the newest of an existing object. Call it
  // only when no more series will be added, and the existing objects have their ids.
  void forget_all_but(const std::function<bool(const Name&)>& exists);

 private:
  using Key = std::pair<std::string, OpaqueValue>;  // the role and the value
  using Hash = std::uint64_t;

  struct Content {
    std::optional<PartId> id;
    std::uint64_t last_use = 0;
    std::set<Hash> marks;
    std::set<Hash> appearances;  // the hashes of the part with its values hidden
    std::set<std::string> sole_holders;
    bool has_revision = false;
  };
  struct Newest {
    std::string version;
    OpaqueValue value;
    Hash all_marks = 0;
  };
  using Index = std::map<Hash, std::set<Key>>;

  void add_mark(const Key& key, Hash mark);
  void assign(const Key& key, PartId id);
  [[nodiscard]] std::optional<PartId> best_match(const Key& key, bool is_guess) const;
  [[nodiscard]] bool can_match(const Key& key, PartId id, bool is_guess) const;
  [[nodiscard]] bool has_mark_in_series(const Content& content, Series series) const;

  std::map<Key, Content> contents_;
  Index by_mark_;
  Index by_appearance_;
  std::map<std::pair<std::string, PartId>, std::vector<Key>> by_id_;
  std::map<std::pair<Name, std::string>, Newest> newest_;
  std::uint64_t uses_ = 0;
};

}  // namespace recount::capture
