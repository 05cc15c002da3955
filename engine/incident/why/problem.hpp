#pragma once

// One thing that is wrong with a resource, as a diagnoser describes it to `why`.

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/incident/query/cluster_view.hpp"

namespace recount::incident {

// How likely a problem is to be the cause of other problems, from most to least likely.
enum class Rank : std::uint8_t {
  infrastructure,  // a problem of something that others run on, such as a Node
  // A definite failure, such as a crash loop or a refused write.
  fault,
  // The resource reports that it is unhealthy, which it would also do if it were only a victim.
  symptom,
  delay,         // the resource is slow, or has been told to wait
  past_failure,  // the failure is over, like that of a failed Job
};

// How much harm a problem does, from most to least. Causes are listed in this order.
enum class Impact : std::uint8_t {
  outage,    // something that should serve does not serve at all
  degraded,  // it serves with less than it should, or the harm is unknown
  stalled,   // a change is blocked, and what was there before still serves
  none,
};
constexpr auto names(Impact /*unused*/) {
  return std::array{"outage", "degraded", "stalled", "none"};
}

// The grace period of a problem that only shows the effect of others, and is never a cause itself.
inline constexpr Duration never_late = Duration::max();

// An object whose change would explain a problem. Its deletion always would.
struct Suspect {
  Name name;
  // A change counts if the path of a changed field contains one of these, such as ".image". A part
  // that starts with ^ must be at the start of the path.
  std::vector<std::string> fields;
  bool counts_creation = false;
  // The fields are upper limits, so a change that raises or removes one explains nothing.
  bool is_limit = false;
};

struct Problem {
  std::string reason;
  std::string message;
  // If this is empty, `why` dates the problem by the last that happened to the resource.
  std::optional<Time> since;
  Rank rank = Rank::fault;
  // While the problem is younger than this, it counts as work under way and not as a cause. Unless
  // the grace period is zero, that also holds for a problem of unknown age.
  Duration grace_period{};
  // No problem in a dependency can explain this problem, except in those of `explained_by`.
  bool is_root_cause = false;
  // Problems with the same key, of resources with the same topmost owner, are merged into one
  // cause. The default key is the reason and the message.
  std::optional<std::string> group_key;
  // Set if the problem belongs to another resource, which this resource's messages name. Such a
  // problem is a root cause.
  std::optional<Name> blamed_resource;
  std::vector<std::string> remarks;  // whole sentences
  std::vector<Citation> evidence;    // in addition to the resource's own object and Events

  // A cause has the worst impact that is set on any of its paths. If none is set, its rank decides.
  std::optional<Impact> impact;
  std::string impact_text;  // such as "2 of 3 Pods of Deployment/api are available"
  // One read-only command to run next, word by word and without quotes. The default describes the
  // resource that has the problem.
  std::vector<std::string> next;
  bool is_shared = false;  // the group key also merges the problems of unrelated resources
  // The dependencies whose problems explain this one, even though it is a root cause.
  std::vector<ResourceView> explained_by;

  // Set if only their times suggest that a dependency explains this problem. It is a sentence that
  // says so, and becomes a remark of the cause.
  std::string doubt;

  // The last change of a suspect before the problem began is the one to blame.
  std::vector<Suspect> suspects;
  // Whether, if no suspect changed, the last change of the resource or its owners is to blame.
  // Otherwise that change only exposed the problem.
  bool blames_last_change = true;
  // When the same thing last worked. No earlier change can explain the problem.
  std::optional<Time> last_success;
  // The latest time of a change that can explain the problem, if that is not `since`.
  std::optional<Time> first_failure;
  bool is_since_estimated = false;  // `why` has filled in `since`

  // Adds what is costly to find out, such as suspects. It runs once for each cause, after the
  // problems have been merged.
  std::function<void(Problem&)> add_details;

  [[nodiscard]] bool is_within_grace_period(std::optional<Time> now) const {
    return grace_period > Duration::zero() &&
           (!now || !since || *now < later_by(*since, grace_period));
  }
};

}  // namespace recount::incident
