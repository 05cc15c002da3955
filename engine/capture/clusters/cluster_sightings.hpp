#pragma once

// Compares the objects of different segments, by their names, uids and lifetimes.

#include <cstdint>
#include <set>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "engine/capture/clusters/cluster_facts.hpp"
#include "engine/capture/sorting/external_sorter.hpp"
#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

// Remembers which segments show which objects, and finds the links and conflicts that follow. It
// uses a fixed amount of memory, and sorts the rest on disk.
class ClusterSightings {
 public:
  // How a segment refers to an object, if it does not show the object.
  enum class Reference : std::uint8_t { owner, event, node_name };

  ClusterSightings();

  // Adds a version of an object that was seen at `time`. Returns false if a recent call added the
  // same object to the same segment, so that the caller need not read the object again.
  bool add_object(SegmentNumber segment, const Observation& observation, Json body, Time time);
  void add_reference(SegmentNumber segment, Reference type, std::string_view name,
                     std::string_view uid);

  // Call this once, after the last `add`. Adds links, conflicts and counts of objects to `facts`.
  void finish(ClusterFacts& facts);

 private:
  // Texts are stored as hashes, and 0 stands for empty text.
  struct Sighting {
    std::uint64_t name = 0;  // without the kind and namespace, which a reference may lack
    std::uint64_t uid = 0;
    std::uint64_t scope = 0;  // the group, kind and namespace; 0 in a reference
    Time created = Time::max();
    Time first_measured = Time::max();
    Time last_seen = Time::min();
    journal::TempFile::Extent text;  // in `names_`
    SegmentNumber segment = 0;
    Reference reference{};
    bool is_node = false;

    [[nodiscard]] auto identity() const { return std::tie(name, uid, scope, reference, segment); }
  };

  // Finds the sighting in `recent_`, or puts it there. The flag is true if it is new.
  std::pair<Sighting&, bool> remember(const Sighting& sighting);
  static void link(std::span<const Sighting> same_uid, ClusterFacts& facts);
  // The sighting of each uid that is known to have lasted longest, in order of creation.
  static std::vector<Sighting> one_for_each_uid(std::span<const Sighting> same_object,
                                                const ClusterFacts& facts);
  void compare_lifetimes(std::span<Sighting> same_object, ClusterFacts& facts);
  void add_conflict(const Sighting& older, const Sighting& newer, ClusterFacts& facts);

  // A cache that keeps most of the repeated sightings of a log out of the sorter.
  std::vector<Sighting> recent_;
  ExternalSorter<Sighting> sorter_;
  journal::TempFile names_;
  std::set<std::tuple<SegmentNumber, SegmentNumber, bool>> known_conflicts_;
};

}  // namespace recount::capture
