#include "engine/capture/sorting/object_id.hpp"

#include <xxhash.h>

#include "engine/capture/kube/object.hpp"

namespace recount::capture {
namespace {

std::uint64_t hash_after(std::uint64_t seed, std::string_view text) {
  return XXH3_64bits_withSeed(text.data(), text.size(), seed);
}

std::uint64_t hash_kind(const Name& name) {
  return hash_after(hash_after(0, name.group), name.kind);
}

}  // namespace

Scope scope_of(const Name& name) {
  return {.kind = KindId{hash_kind(name)},
          .space = name.space.empty() ? SpaceId::none : SpaceId{hash_after(0, name.space)}};
}

ObjectId id_of(const Name& name) {
  return ObjectId{hash_after(hash_after(hash_kind(name), name.space), name.name)};
}

Name owner_name(const Name& name, Json object) {
  const Json owner = controller_of(object);
  if (!owner) return {};
  return {group_of(owner["apiVersion"].text()), owner["kind"].scalar(), name.space,
          owner["name"].scalar()};
}

std::vector<ObjectId> owners_of(const Name& name, Json object) {
  Name owner = owner_name(name, object);
  if (owner.kind.empty()) return {};
  std::vector owners{id_of(owner)};
  // A Deployment names each ReplicaSet after itself and the hash in this label.
  const std::string_view hash = object["metadata"]["labels"]["pod-template-hash"].text();
  if (!hash.empty() && owner.name.size() > hash.size() && owner.name.ends_with(hash)) {
    owner.kind = "Deployment";
    owner.name.resize(owner.name.size() - hash.size() - 1);
    owners.push_back(id_of(owner));
  }
  return owners;
}

}  // namespace recount::capture
