#include "engine/core/partition/partition_map.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "engine/core/model/string_hash.hpp"

namespace recount::core {
namespace {

// The top bit keeps a name's key apart from every incarnation's.
Join::Key key_of(const Name& name) {
  const StringHash hash;
  return Join::Key{(hash(name.name) + 3 * hash(name.space) + 5 * hash(name.kind)) | std::uint64_t{1}
                                                                                        << 63U};
}

Join::Key key_of(Incarnation incarnation) { return Join::Key{number(incarnation)}; }

}  // namespace

void add_joins(Incarnation resource, const Name& name, std::vector<Join>& joins) {
  joins.push_back({resource, key_of(name)});
}

void add_joins(Incarnation resource, std::span<const Link> links, std::vector<Join>& joins) {
  for (const Link& link : links) {
    joins.push_back(
        {resource, link.parent != Incarnation::none ? key_of(link.parent) : key_of(link.name)});
  }
}

// A link may name an incarnation before that resource is added. Its key then leads to the child.
PartitionMap::Index PartitionMap::member_of(Incarnation resource) {
  const Index added = members_.size();
  Index& known = by_key_.try_emplace(key_of(resource), added).first->second;
  if (known != added && members_[known].resource == resource) return known;
  const auto partition = static_cast<std::uint16_t>(usual_partition(resource));
  members_.push_back({.resource = resource,
                      .root = added,
                      .next = added,
                      .partition = partition,
                      .location = partition});
  ++sizes_[partition];
  unite(std::exchange(known, added), added);
  return added;
}

void PartitionMap::add(Incarnation resource, std::size_t location) {
  const Index member = member_of(resource);
  members_[member].location = static_cast<std::uint16_t>(location);
  reassigned_.push_back(member);
}

void PartitionMap::join(const Join& join) {
  const Index member = member_of(join.resource);
  unite(by_key_.try_emplace(join.key, member).first->second, member);
}

// The smaller component moves to the larger one's partition, so a resource moves O(log n) times.
void PartitionMap::unite(Index one, Index other) {
  Index larger = members_[one].root;
  Index smaller = members_[other].root;
  if (larger == smaller) return;
  if (members_[larger].component_size < members_[smaller].component_size)
    std::swap(larger, smaller);
  Member& root = members_[larger];
  assign(smaller, larger, root.partition);
  std::swap(root.next, members_[smaller].next);
  const std::size_t before = root.component_size;
  root.component_size += members_[smaller].component_size;

  // Chance does not spread a few large components evenly. So each time a component doubles, it goes
  // to the emptiest partition, if that removes much of an imbalance.
  constexpr std::size_t large = 256;
  if (root.component_size < large || std::bit_width(root.component_size) == std::bit_width(before))
    return;
  const auto emptiest = std::ranges::min_element(sizes_);
  const std::size_t remaining = sizes_[root.partition] - root.component_size;
  if (*emptiest < remaining - remaining / 8)
    assign(larger, larger, static_cast<std::size_t>(emptiest - sizes_.begin()));
}

void PartitionMap::assign(Index component, Index root, std::size_t partition) {
  Index index = component;
  do {
    Member& member = members_[index];
    member.root = root;
    if (member.partition != partition) {
      --sizes_[member.partition];
      ++sizes_[partition];
      member.partition = static_cast<std::uint16_t>(partition);
      reassigned_.push_back(index);
    }
    index = member.next;
  } while (index != component);
}

std::vector<PartitionMap::Move> PartitionMap::take_moves() {
  std::vector<Move> moves;
  for (const Index index : std::exchange(reassigned_, {})) {
    Member& member = members_[index];
    if (member.partition == usual_partition(member.resource)) {
      exceptions_.erase(member.resource);
    } else {
      exceptions_[member.resource] = member.partition;
    }
    if (member.location != member.partition)
      moves.push_back({member.location, member.partition, member.resource});
    member.location = member.partition;
  }
  std::ranges::sort(moves);
  return moves;
}

}  // namespace recount::core
