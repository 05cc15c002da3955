#include "engine/core/replica/placement.hpp"

#include <algorithm>
#include <tuple>

#include <recount/detail/bytes.hpp>

namespace recount::core {

std::vector<std::vector<std::string>> place_partitions(std::uint32_t partitions,
                                                       const std::vector<std::string>& replicas,
                                                       std::uint32_t standbys) {
  // Each has a score, a partition and the index of a replica.
  std::vector<std::tuple<std::uint64_t, std::uint32_t, std::size_t>> pairs;
  for (std::uint32_t partition = 0; partition < partitions; ++partition) {
    for (std::size_t replica = 0; replica < replicas.size(); ++replica)
      pairs.emplace_back(journal::hash(std::to_string(partition) + '/' + replicas[replica]),
                         partition, replica);
  }
  std::ranges::sort(pairs);

  std::vector<std::vector<std::string>> placed(partitions);
  const std::size_t even_share = partitions / replicas.size();
  // Each round gives every partition one more replica.
  for (std::size_t round = 0; round <= standbys && round < replicas.size(); ++round) {
    std::vector<std::size_t> loads(replicas.size());
    std::size_t remainder = partitions % replicas.size();
    // A partition is left over if the only replicas with room already have it.
    for (const bool is_limited : {true, false}) {
      for (const auto& [score, partition, replica] : pairs) {
        std::vector<std::string>& names = placed[partition];
        if (names.size() > round || std::ranges::count(names, replicas[replica]) > 0) continue;
        const bool takes_remainder = loads[replica] == even_share && remainder > 0;
        if (is_limited && loads[replica] >= even_share && !takes_remainder) continue;
        remainder -= takes_remainder ? 1 : 0;
        ++loads[replica];
        names.push_back(replicas[replica]);
      }
    }
  }
  return placed;
}

}  // namespace recount::core
