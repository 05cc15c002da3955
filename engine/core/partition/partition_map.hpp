#pragma once

// Decides which partition of a replay folds each resource.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "engine/core/model/record.hpp"

namespace recount::core {

// Says that a resource must be in the same partition as whatever else has this key. A key stands
// for an incarnation or a name. Two names may have the same key, which only joins more than needed.
struct Join {
  enum class Key : std::uint64_t {};

  Incarnation resource{};
  Key key{};
};

// Append the joins for a resource's own name, and for its links. The uid and the time are ignored,
// so a link is joined to every resource that ever has its name.
void add_joins(Incarnation resource, const Name& name, std::vector<Join>& joins);
void add_joins(Incarnation resource, std::span<const Link> links, std::vector<Join>& joins);

// A machine sees only its own resource and that resource's children. So the resources that are
// joined, directly or not, form a component that can be folded apart from all others. The map gives
// each component one partition. Components only grow, and keep their removed resources.
//
// Any number of threads may call `partition_of`, also while one thread calls `join`.
class PartitionMap {
 public:
  struct Move {
    std::size_t from = 0;
    std::size_t to = 0;
    Incarnation resource{};

    auto operator<=>(const Move&) const = default;
  };

  explicit PartitionMap(std::size_t partitions) : sizes_(partitions) {}

  // The partition of a resource, as of the last `take_moves`. For `Incarnation::none` it is 0.
  [[nodiscard]] std::size_t partition_of(Incarnation resource) const {
    if (!exceptions_.empty()) {
      if (const auto found = exceptions_.find(resource); found != exceptions_.end())
        return found->second;
    }
    return usual_partition(resource);
  }

  // Adds a resource that is now in the partition `location`. It need not stay there.
  void add(Incarnation resource, std::size_t location);
  // Adds the resource too, if it is new.
  void join(const Join& join);
  // Returns the resources whose partition has changed since the last call, sorted. Some of them may
  // have been removed, or not yet created.
  [[nodiscard]] std::vector<Move> take_moves();

  // The number of resources that were ever added.
  [[nodiscard]] std::size_t size() const { return members_.size(); }

 private:
  using Index = std::size_t;

  // A resource. The members of a component form a ring, and one of them is the component's root.
  struct Member {
    Incarnation resource{};
    Index root = 0;
    Index next = 0;
    std::size_t component_size = 1;  // only in a root
    std::uint16_t partition = 0;
    std::uint16_t location = 0;  // its partition as of the last `take_moves`
  };

  // Spreads resources evenly without a look-up, which serves all those that have no links.
  [[nodiscard]] std::size_t usual_partition(Incarnation resource) const {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return (((number(resource) * golden_ratio) >> 32U) * sizes_.size()) >> 32U;
  }
  Index member_of(Incarnation resource);
  void unite(Index one, Index other);
  void assign(Index component, Index root, std::size_t partition);

  std::vector<Member> members_;
  boost::unordered_flat_map<Join::Key, Index> by_key_;
  // The resources that are not in their usual partition.
  boost::unordered_flat_map<Incarnation, std::uint16_t> exceptions_;
  std::vector<std::size_t> sizes_;  // the number of members in each partition
  std::vector<Index> reassigned_;   // since the last `take_moves`
};

}  // namespace recount::core
