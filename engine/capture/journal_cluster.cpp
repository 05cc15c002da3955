#include "engine/capture/journal_cluster.hpp"

#include <algorithm>

#include <recount/detail/codec.hpp>

#include "engine/capture/clusters/cluster_choice.hpp"
#include "engine/capture/clusters/cluster_evidence.hpp"

namespace recount::capture {

bool holds_only_cluster(const journal::Journal& journal, const std::string& wanted,
                        const AdapterRegistry& adapters) {
  ClusterEvidence evidence(adapters);
  evidence.begin_journal(journal.name(), false);
  JsonParser parser;
  journal.read_attachments(Sequence::none, [&](Sequence /*sequence*/, std::string_view bytes) {
    const auto observation = decode<Observation>(bytes);
    evidence.add(observation, parser.parse(observation.json));
    return true;
  });
  ImportStats unused;
  return std::ranges::all_of(choose_cluster(evidence.finish(), wanted, unused),
                             [](Placement placement) { return placement == Placement::kept; });
}

}  // namespace recount::capture
