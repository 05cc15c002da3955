#pragma once

// Hashes of names. They stand for objects where an import must keep something about every object.

#include <compare>
#include <cstdint>
#include <vector>

#include <recount/name.hpp>

#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

// Journals store these hashes in their lists, so the functions must not change.
enum class ObjectId : std::uint64_t {};
enum class KindId : std::uint64_t {};
enum class SpaceId : std::uint64_t { none };

// One kind in one namespace.
struct Scope {
  KindId kind{};
  SpaceId space{};

  auto operator<=>(const Scope&) const = default;
  void serialize(auto& archive) { archive(kind, space); }
};

[[nodiscard]] Scope scope_of(const Name& name);
[[nodiscard]] ObjectId id_of(const Name& name);

// The name of the object's controlling owner, taken to be in the same namespace. Its kind is empty
// if the object has no such owner.
[[nodiscard]] Name owner_name(const Name& name, Json object);
// The object's controlling owner. For a Pod of a Deployment, the Deployment follows the ReplicaSet.
[[nodiscard]] std::vector<ObjectId> owners_of(const Name& name, Json object);

}  // namespace recount::capture
