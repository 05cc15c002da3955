#include "engine/incident/why/cause_search.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/core.h>

namespace recount::incident {
namespace {

// Leads can part and meet again, so only a few of the ways to one trouble are kept.
void take(const std::vector<Trail>& trails, const Examined& through,
          std::map<const Trouble*, std::size_t>& ways, std::vector<Trail>& into) {
  constexpr std::size_t most_ways = 40;
  for (const Trail& trail : trails) {
    if (++ways[trail.trouble] <= most_ways) into.emplace_back(trail).path.push_back(&through);
  }
}

}  // namespace

const Examined& Inquiry::examine(const Subject& subject) {
  const auto [entry, is_new] = examined_.try_emplace(subject.incarnation(), Examined{subject});
  if (!is_new) return entry->second;
  if (subject.is_probably_gone()) {
    entry->second.diagnosis.limits.emplace_back("a later dump lacks it, so it is taken to be gone");
    return entry->second;
  }
  bool is_covered = false;
  for (const auto& [remit, diagnose] : diagnosers_) {
    if (!remit.covers(subject)) continue;
    diagnose(subject, entry->second.diagnosis);
    is_covered = true;
  }
  if (!is_covered) diagnose_by_health(subject, entry->second.diagnosis);
  if (subject.is_in_doubt()) {
    entry->second.diagnosis.limits.emplace_back(
        "the capture has lost track of it, so this is as it was last seen");
  }
  return entry->second;
}

void Inquiry::add_own(const Examined& from, Trails& trails) const {
  const std::vector<Trouble>& troubles = from.diagnosis.troubles;
  const auto is_explained = [&, found = trails.causes.size()](const Trouble& trouble) {
    const auto explains = [&](const Trail& trail) {
      return trail.trouble->weight != Weight::remnant || trouble.weight == Weight::remnant;
    };
    return std::ranges::any_of(trails.causes | std::views::take(found), explains) ||
           std::ranges::any_of(troubles, [](const Trouble& own) { return bool(own.culprit); });
  };
  const bool is_busy = !trails.under_way.empty();
  for (const Trouble& trouble : troubles) {
    const bool is_own = trouble.stands_alone || trouble.culprit;
    if (trouble.is_young(now_)) {
      if (is_own || from.diagnosis.is_cluster_wide || (!is_busy && !is_explained(trouble)))
        trails.under_way.push_back({{&from}, &trouble});
    } else if (is_own || (!is_busy && !is_explained(trouble))) {
      trails.causes.push_back({{&from}, &trouble});
    } else if (!is_explained(trouble) && trouble.patience == Duration::zero()) {
      // It has given up waiting for what is beneath it, so that is late too.
      std::ranges::move(std::exchange(trails.under_way, {}), std::back_inserter(trails.causes));
    }
  }
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is capped
const Inquiry::Trails& Inquiry::descend(const Examined& from, std::size_t depth) {
  constexpr std::size_t deepest = 64;
  // One that is still being followed has nothing yet, which ends a circle.
  if (!beneath_.try_emplace(&from).second) return beneath_.at(&from);
  Trails trails;
  std::map<const Trouble*, std::size_t> ways;
  std::set<Incarnation> followed;
  for (const Subject& lead : from.diagnosis.leads) {
    if (depth == deepest || !followed.insert(lead.incarnation()).second) continue;
    const Trails& below = descend(examine(lead), depth + 1);
    take(below.causes, from, ways, trails.causes);
    take(below.under_way, from, ways, trails.under_way);
  }
  add_own(from, trails);
  return beneath_.at(&from) = std::move(trails);
}

Inquiry::Result Inquiry::follow(const std::vector<Subject>& subjects) {
  std::set<Incarnation> led_to;
  for (const Subject& subject : subjects) {
    for (const Subject& lead : examine(subject).diagnosis.leads) led_to.insert(lead.incarnation());
  }
  // Those at the top go first, so that the others are reached from them.
  std::vector<Subject> ordered = subjects;
  std::ranges::stable_partition(
      ordered, [&](const Subject& subject) { return !led_to.contains(subject.incarnation()); });
  Result result;
  for (const Subject& subject : ordered) {
    if (beneath_.contains(&examine(subject))) continue;
    const Trails& trails = descend(examine(subject), 0);
    std::ranges::copy(trails.causes, std::back_inserter(result.causes));
    std::ranges::copy(trails.under_way, std::back_inserter(result.under_way));
  }
  std::set<const Trouble*> late;
  for (Trail& trail : result.causes) {
    std::ranges::reverse(trail.path);
    late.insert(trail.trouble);
  }
  std::erase_if(result.under_way, [&](const Trail& trail) { return late.contains(trail.trouble); });
  for (Trail& trail : result.under_way) std::ranges::reverse(trail.path);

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
