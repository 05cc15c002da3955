#include "engine/core/state/resource_move.hpp"

#include <utility>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <recount/detail/bytes.hpp>

namespace recount::core {
namespace {

// Replaces the ids of one pool by those of another, and looks up each text only once.
class StringTranslator {
 public:
  StringTranslator(const StringPool& from, StringPool& to) : from_(&from), to_(&to) {}

  void translate(detail::Instance& instance) {
    translate_all(instance.header.reason, instance.header.message, instance.engine_notes);
    for (StatusEntry& entry : instance.entries.span())
      translate_all(entry.name, entry.reason, entry.message);
  }

 private:
  void translate_all(auto&... ids) { ((ids = translated(ids)), ...); }
  StringId translated(StringId id) {
    if (id == StringId::empty) return id;
    StringId& known = known_[id];
    if (known == StringId::empty) known = to_->intern((*from_)[id]);
    return known;
  }

  const StringPool* from_;
  StringPool* to_;
  boost::unordered_flat_map<StringId, StringId> known_;
};

void insert_moved(StateStore& state_store, Resource& resource) {
  if (!state_store.insert(resource)) journal::ByteReader::fail("a resource appears twice");
}

}  // namespace

void move_resources(std::span<Resource* const> resources, StateStore& from, StateStore& to) {
  // Child and parent. They are attached at the end, because a parent may follow its child.
  std::vector<std::pair<Resource*, Incarnation>> edges;
  StringTranslator strings(from.strings, to.strings);
  for (Resource* old : resources) {
    Resource& moved = to.pool(from.pool_of(*old).name(), old->machine).allocate();
    std::vector<Link> links = from.exchange_links(*old, {});
    from.extract(*old);
    moved.name = std::move(old->name);
    moved.origin = old->origin;
    moved.incarnation = old->incarnation;
    moved.version = old->version;
    moved.created = old->created;
    moved.instance->restore_from(std::move(*old->instance));
    strings.translate(*moved.instance);
    if (!old->uid().empty())
      moved.mutable_relations().uid = std::move(old->mutable_relations().uid);
    if (old->reported() != nullptr)
      moved.mutable_relations().reported = std::move(old->mutable_relations().reported);
    insert_moved(to, moved);
    to.exchange_links(moved, std::move(links));
    for (const Resource* parent : old->parents()) edges.emplace_back(&moved, parent->incarnation);
  }
  for (const auto& [child, parent] : edges) StateStore::attach(*child, *to.find(parent));
  for (Resource* old : resources) from.destroy(*old);
}

// A snapshot describes each machine that has a pool, so this adds the empty pools too.
void StateStore::absorb(StateStore& other) {
  StringTranslator translator(other.strings, strings);
  reserve(size() + other.size());
  for (const auto& from : other.pools_) {
    ResourcePool& to = pool(from->name(), from->machine());
    from->for_each([&](Resource& resource) {
      translator.translate(*resource.instance);
      resource.pool = to.number();
      resource.scheduled_deadline = Time::max();
      resource.checksum = 0;
      insert_moved(*this, resource);
    });
    to.absorb(*from);
  }
  linked_by_name_.merge(other.linked_by_name_);
}

}  // namespace recount::core
