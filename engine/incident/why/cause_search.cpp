#include "engine/incident/why/cause_search.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/core.h>

namespace recount::incident {
namespace {

// Leads can part and meet again, so only a few of the ways to one trouble are kept.
void take(const std::vector<CausePath>& trails, const Examined& through,
          std::map<const Problem*, std::size_t>& ways, std::vector<CausePath>& into) {
  constexpr std::size_t most_ways = 40;
  for (const CausePath& trail : trails) {
    if (++ways[trail.problem] <= most_ways) into.emplace_back(trail).path.push_back(&through);
  }
}

}  // namespace

const Examined& CauseSearch::examine(const ResourceView& subject) {
  const auto [entry, is_new] = examined_.try_emplace(subject.incarnation(), Examined{subject});
  if (!is_new) return entry->second;
  if (subject.is_probably_gone()) {
    entry->second.diagnosis.limits.emplace_back("a later dump lacks it, so it is taken to be gone");
    return entry->second;
  }
  bool is_covered = false;
  for (const auto& [matcher, diagnose] : diagnosers_) {
    if (!matcher.matches(subject)) continue;
    diagnose(subject, entry->second.diagnosis);
    is_covered = true;
  }
  if (!is_covered) diagnose_by_health(subject, entry->second.diagnosis);
  if (subject.may_be_stale()) {
    entry->second.diagnosis.limits.emplace_back(
        "the capture has lost track of it, so this is as it was last seen");
  }
  return entry->second;
}

void CauseSearch::add_own(const Examined& from, Trails& trails) const {
  const std::vector<Problem>& problems = from.diagnosis.problems;
  const auto is_explained = [&, found = trails.causes.size()](const Problem& problem) {
    const auto explains = [&](const CausePath& trail) {
      return trail.problem->rank != Rank::past_failure || problem.rank == Rank::past_failure;
    };
    return std::ranges::any_of(trails.causes | std::views::take(found), explains) ||
           std::ranges::any_of(problems,
                               [](const Problem& own) { return bool(own.blamed_resource); });
  };
  const bool is_busy = !trails.under_way.empty();
  for (const Problem& problem : problems) {
    const bool is_own = problem.is_root_cause || problem.blamed_resource;
    if (problem.is_within_grace_period(now_)) {
      if (is_own || from.diagnosis.is_cluster_wide || (!is_busy && !is_explained(problem)))
        trails.under_way.push_back({{&from}, &problem});
    } else if (is_own || (!is_busy && !is_explained(problem))) {
      trails.causes.push_back({{&from}, &problem});
    } else if (!is_explained(problem) && problem.grace_period == Duration::zero()) {
      // It has given up waiting for what is beneath it, so that is late too.
      std::ranges::move(std::exchange(trails.under_way, {}), std::back_inserter(trails.causes));
    }
  }
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is capped
const CauseSearch::Trails& CauseSearch::descend(const Examined& from, std::size_t depth) {
  constexpr std::size_t deepest = 64;
  // One that is still being followed has nothing yet, which ends a circle.
  if (!beneath_.try_emplace(&from).second) return beneath_.at(&from);
  Trails trails;
  std::map<const Problem*, std::size_t> ways;
  std::set<Incarnation> followed;
  for (const ResourceView& lead : from.diagnosis.depends_on) {
    if (depth == deepest || !followed.insert(lead.incarnation()).second) continue;
    const Trails& below = descend(examine(lead), depth + 1);
    take(below.causes, from, ways, trails.causes);
    take(below.under_way, from, ways, trails.under_way);
  }
  add_own(from, trails);
  return beneath_.at(&from) = std::move(trails);
}

CauseSearch::Result CauseSearch::follow(const std::vector<ResourceView>& subjects) {
  std::set<Incarnation> led_to;
  for (const ResourceView& subject : subjects) {
    for (const ResourceView& lead : examine(subject).diagnosis.depends_on)
      led_to.insert(lead.incarnation());
  }
  // Those at the top go first, so that the others are reached from them.
  std::vector<ResourceView> ordered = subjects;
  std::ranges::stable_partition(ordered, [&](const ResourceView& subject) {
    return !led_to.contains(subject.incarnation());
  });
  Result result;
  for (const ResourceView& subject : ordered) {
    if (beneath_.contains(&examine(subject))) continue;
    const Trails& trails = descend(examine(subject), 0);
    std::ranges::copy(trails.causes, std::back_inserter(result.causes));
    std::ranges::copy(trails.under_way, std::back_inserter(result.under_way));
  }
  std::set<const Problem*> late;
  for (CausePath& trail : result.causes) {
    std::ranges::reverse(trail.path);
    late.insert(trail.problem);
  }
  std::erase_if(result.under_way,
                [&](const CausePath& trail) { return late.contains(trail.problem); });
  for (CausePath& trail : result.under_way) std::ranges::reverse(trail.path);

  std::map<std::string, std::vector<Name>> limits;
  for (const auto& [subject, diagnosis] : examined_ | std::views::values) {
    for (const std::string& limit : diagnosis.limits) limits[limit].push_back(subject.name());
  }
  for (const auto& [limit, names] : limits) {
    result.limits.push_back(
        fmt::format("{}{}: {}", to_string(names.front()),
                    names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "", limit));
  }
  return result;
}

}  // namespace recount::incident
