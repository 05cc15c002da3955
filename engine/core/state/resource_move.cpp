#include "engine/core/state/resource_move.hpp"

#include <utility>
#include <vector>

#include <recount/detail/bytes.hpp>

namespace recount::core {
namespace {

void move_instance(detail::Instance& old, const StringPool& from, detail::Instance& moved,
                   StringPool& to) {
  moved.restore_from(std::move(old));
  const auto translate = [&](auto&... ids) { ((ids = to.intern(from[ids])), ...); };
  translate(moved.header.reason, moved.header.message, moved.engine_notes);
  for (StatusEntry& entry : moved.entries.span())
    translate(entry.name, entry.reason, entry.message);
}

}  // namespace

void move_resources(std::span<Resource* const> resources, StateStore& from, StateStore& to) {
  // Child and parent. They are attached at the end, because a parent may follow its child.
  std::vector<std::pair<Resource*, Incarnation>> edges;
  for (Resource* old : resources) {
    Resource& moved = to.pool(from.pool_of(*old).name(), old->machine).allocate();
    std::vector<Link> links = from.exchange_links(*old, {});
    from.extract(*old);
    moved.name = std::move(old->name);
    moved.origin = old->origin;
    moved.incarnation = old->incarnation;
    moved.version = old->version;
    moved.created = old->created;
    move_instance(*old->instance, from.strings, *moved.instance, to.strings);
    if (!old->uid().empty())
      moved.mutable_relations().uid = std::move(old->mutable_relations().uid);
    if (old->reported() != nullptr)
      moved.mutable_relations().reported = std::move(old->mutable_relations().reported);
    if (!to.insert(moved)) journal::ByteReader::fail("a resource appears twice");
    to.exchange_links(moved, std::move(links));
    for (const Resource* parent : old->parents()) edges.emplace_back(&moved, parent->incarnation);
  }
  for (const auto& [child, parent] : edges) StateStore::attach(*child, *to.find(parent));
  for (Resource* old : resources) from.destroy(*old);
}

}  // namespace recount::core
