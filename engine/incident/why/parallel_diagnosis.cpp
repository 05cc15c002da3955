#include "engine/incident/why/parallel_diagnosis.hpp"

#include <algorithm>

#include "engine/incident/query/background.hpp"

namespace recount::incident {

CauseSearch ParallelDiagnosis::diagnose(const ClusterView& cluster,
                                        const std::vector<ResourceView>& resources) {
  constexpr std::size_t resources_per_thread = 2000;
  // Each archive takes memory, and one that lacks stored indexes takes long to build.
  const std::size_t max_threads = cluster.archive().is_mostly_indexed() ? 4 : 1;
  const std::size_t threads = std::clamp<std::size_t>(resources.size() / resources_per_thread, 1,
                                                      std::min(max_threads, rules_->threads()));
  const auto diagnose_share = [&](std::size_t share, const ClusterView& view) {
    CauseSearch search(view.now.known(), diagnosers_);
    for (const ResourceView& resource : resources) {
      // The resources of one namespace read the same objects, so they go to the same thread.
      const Name& name = resource.name();
      if (journal::hash(name.space.empty() ? name.name : name.space) % threads == share)
        search.diagnose(resource.in(view));
    }
    return search;
  };
  std::vector<std::future<CauseSearch>> others;
  for (std::size_t share = 1; share < threads; ++share) {
    others.push_back(in_background(*rules_, [&, share, worker = &workers_.emplace_back()] {
      const ObjectArchive& archive = worker->archive.emplace(reader_->journal(), through_);
      ClusterView& view = worker->cluster.emplace(*reader_, archive, cluster.kinds());
      view.now = cluster.now;
      return diagnose_share(share, view);
    }));
  }
  CauseSearch search = diagnose_share(0, cluster);
  for (std::future<CauseSearch>& other : others) search.take_diagnoses(other.get());
  return search;
}

}  // namespace recount::incident
