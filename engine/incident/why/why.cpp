#include "engine/incident/why/why.hpp"

#include <algorithm>
#include <ranges>

#include "engine/core/replay/history_reader.hpp"
#include "engine/incident/query/caveats.hpp"
#include "engine/incident/why/cause_list.hpp"
#include "engine/incident/why/parallel_diagnosis.hpp"
#include "engine/incident/why/unshown_objects.hpp"

namespace recount::incident {

WhyAnswer why_at(const journal::Journal& journal, const Rules& rules, const Selection& selection,
                 const Moment& moment, std::span<const Diagnoser> diagnosers) {
  core::HistoryReader reader(journal, rules);
  seek_to(reader, moment);
  const ObjectArchive archive(journal, moment.through);
  ClusterView cluster(reader, archive, selection.kinds());
  const CaptureGaps gaps(reader, moment);
  WhyAnswer answer{.moment = moment, .limits = gaps.warnings(), .unread = gaps.unread_kinds()};
  answer.is_estimated = is_estimated(journal, moment);
  answer.has_skipped_input = !journal.import_note().empty();
  if (moment.time)
    cluster.now = {*moment.time, answer.is_estimated ? Timing::estimated : Timing::measured};

  const std::vector<ResourceView> resources = cluster.list(selection);
  std::set<Name> names;
  for (const ResourceView& resource : resources) add_sample(names, resource.name());
  UnshownObjects unshown = find_unshown_objects(cluster, selection);
  names.insert(unshown.names.begin(), unshown.names.end());
  if (moment.is_beyond_end) warn_of_unfired_timers(reader, selection, answer.warnings);
  selection.check_unambiguous(names);
  if (names.empty() && !selection.is_everything()) {
    names = all_resource_names(journal);
    selection.check_known(names, journal);
    if (auto hint = selection.empty_result_hint(names)) answer.warnings.push_back(std::move(*hint));
  }

  ParallelDiagnosis parallel(reader, rules, moment.through, diagnosers);
  CauseSearch search = parallel.diagnose(cluster, resources);
  CauseSearch::Result result = search.run(resources);
  answer.has_history = archive.end_of_streams().has_value();
  answer.examined = search.examined() + unshown.names.size();
  answer.unknown = result.unknown + unshown.names.size();
  // Unless the user named a resource, a failure that is over and began more than three hours ago
  // is only a leftover. The partition puts the leftovers first, and returns the other paths.
  const auto current = std::ranges::stable_partition(result.causes, [&](const CausePath& path) {
    const Problem& problem = *path.problem;
    return !selection.has_name() && problem.rank == Rank::past_failure && problem.since &&
           later_by(*problem.since, std::chrono::hours(3)) < moment.time;
  });
  ChangeHistory history(cluster, diagnosers);
  answer.causes = list_causes({current.begin(), current.end()}, &history);
  for (const Diagnoser& diagnoser : diagnosers) {
    if (diagnoser.order_causes != nullptr) diagnoser.order_causes(cluster, answer.causes);
  }
  answer.leftovers = list_causes({result.causes.begin(), current.begin()}, &history);
  std::erase_if(answer.leftovers, [&](const Cause& leftover) {
    return std::ranges::count(answer.causes, leftover.subject, &Cause::subject) > 0;
  });
  answer.under_way = list_causes(std::move(result.under_way), nullptr);
  if (selection.has_name() && resources.size() == 1 &&
      resources[0].derived().reason == "NoEvidence") {
    answer.limits.push_back(to_string(resources[0].name()) +
                            ": it has no condition that says whether it is well");
  }
  std::ranges::move(result.limits, std::back_inserter(answer.limits));
  answer.notes = std::move(result.notes);
  std::ranges::move(unshown.limits, std::back_inserter(answer.limits));
  return answer;
}

}  // namespace recount::incident
