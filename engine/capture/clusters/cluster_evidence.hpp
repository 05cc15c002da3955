#pragma once

// Reads from each observation what it reveals about its cluster.

#include <map>
#include <set>
#include <string>
#include <tuple>

#include "engine/capture/adapter/kind_adapter.hpp"
#include "engine/capture/clusters/cluster_facts.hpp"
#include "engine/capture/clusters/cluster_sightings.hpp"

namespace recount::capture {

// Divides the observations of an import into segments, and collects the evidence in each. The
// adapters must outlive it.
class ClusterEvidence {
 public:
  explicit ClusterEvidence(const AdapterRegistry& adapters) : adapters_(&adapters) {}

  // The observations between these two calls are read from a journal. `is_target` is true if the
  // import will append to that journal.
  void begin_journal(std::string name, bool is_target);
  void end_journal() { begin_journal("", false); }

  // Returns the observation's segment. `body` is its object, if it has one.
  SegmentNumber add(const Observation& observation, Json body);
  // Finds the observation's segment, and adds no evidence.
  SegmentNumber segment_of(const Observation& observation);

  // Call this once, after the last `add`.
  [[nodiscard]] ClusterFacts finish();

 private:
  void add_object(SegmentNumber number, const Observation& observation, Json body);
  void add_marks(SegmentNumber number, const Observation& observation, Json body);
  void add_references(SegmentNumber number, const Observation& observation, Json body);
  void find_mixed_marks(SegmentNumber number);

  const AdapterRegistry* adapters_;
  ClusterFacts facts_;
  ClusterSightings sightings_;
  std::string journal_;
  bool is_target_ = false;
  // The segments of the current journal or of the files, by file, list and cluster label.
  using Numbers =
      std::map<std::tuple<std::string, ListId, std::string>, SegmentNumber, std::less<>>;
  Numbers in_files_;
  Numbers in_journal_;
  // The uid by which a segment's objects refer to the object that identifies their cluster.
  std::map<SegmentNumber, std::string> cluster_references_;
  std::set<std::string> removed_marks_;
};

}  // namespace recount::capture
