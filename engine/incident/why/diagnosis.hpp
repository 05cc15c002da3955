#pragma once

// What a family says of one resource, when asked why.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/incident/diff/edits.hpp"
#include "engine/incident/query/cluster_view.hpp"

namespace recount::incident {

// How likely a trouble is to be the root of others, most likely first.
enum class Rank : std::uint8_t {
  infrastructure,  // of what others run on
  fault,
  symptom,                 // it says that it is unwell, as it would if it were only a victim
  symptom_without_change,  // likewise, and no change has reached it
  delay,                   // it is slow, or has been told to wait
  past_failure,            // it is over
};

struct Problem {
  std::string reason;
  std::string message;
  std::optional<Time> since;
  Rank rank = Rank::fault;
  // While it is younger than this, or of unknown age, it is only work under way.
  Duration grace_period{};
  bool is_root_cause = false;  // nothing beneath the resource can explain it
  // Siblings with the same likeness are one cause. The default is the reason and the message.
  std::optional<std::string> group_key;
  // What it is of, if that is not the resource but something that only its messages name.
  std::optional<Name> blamed_resource;
  std::vector<std::string> remarks;  // whole sentences
  std::vector<Citation> evidence;    // besides the resource itself, and its Events

  [[nodiscard]] bool is_within_grace_period(std::optional<Time> now) const {
    return grace_period > Duration::zero() &&
           (!now || !since || *now < later_by(*since, grace_period));
  }
};

struct Diagnosis {
  std::vector<Problem> problems;  // none if all is well
  // Where a cause may lie. One that is found there explains the troubles here.
  std::vector<ResourceView> depends_on;
  std::optional<Edit> edit;         // a change of its spec that only the family can see
  std::vector<std::string> limits;  // what the capture cannot show of it
  bool is_cluster_wide = false;
};

// All that cover a resource add to one diagnosis. If none does, it goes by `diagnose_by_health`.
struct Diagnoser {
  KindMatcher matcher;
  void (*diagnose)(const ResourceView& resource, Diagnosis& diagnosis) = nullptr;
};

// Goes by its health and its usual conditions, and takes its children as the leads.
void diagnose_by_health(const ResourceView& resource, Diagnosis& diagnosis);

[[nodiscard]] Problem problem_from_condition(const Condition& condition);
// Of a resource that is being deleted, and should not take longer than `grace_period`.
[[nodiscard]] Problem slow_deletion_problem(const ResourceView& resource, Duration grace_period);
// Adds what a recent Warning Event says to a trouble that has no better words, and shortens the
// patience with it.
void apply_warning_events(const ResourceView& resource, Problem& problem);
// Null unless it has that status.
[[nodiscard]] const Condition* condition_with_status(const Status& status, std::string_view type,
                                                     Truth truth);

}  // namespace recount::incident
