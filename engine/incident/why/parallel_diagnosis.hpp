#pragma once

// Diagnoses the resources of a large cluster on several threads.

#include <list>
#include <optional>

#include "engine/incident/why/cause_search.hpp"

namespace recount::incident {

// A diagnosis depends only on the cluster, so it is the same whichever thread makes it. An archive
// and a view serve one thread, so each further thread gets its own. The diagnoses refer to those,
// and this object must outlive them.
class ParallelDiagnosis {
 public:
  ParallelDiagnosis(const core::HistoryReader& reader, const Rules& rules, Sequence through,
                    std::span<const Diagnoser> diagnosers)
      : reader_(&reader), rules_(&rules), through_(through), diagnosers_(diagnosers) {}

  // Returns a search that has diagnosed the resources, which are those of `cluster`.
  [[nodiscard]] CauseSearch diagnose(const ClusterView& cluster,
                                     const std::vector<ResourceView>& resources);

 private:
  struct Worker {
    std::optional<ObjectArchive> archive;
    std::optional<ClusterView> cluster;
  };

  const core::HistoryReader* reader_;
  const Rules* rules_;
  Sequence through_;
  std::span<const Diagnoser> diagnosers_;
  std::list<Worker> workers_;
};

}  // namespace recount::incident
