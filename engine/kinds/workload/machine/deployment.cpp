// The Deployment machine. It follows the rules of the Kubernetes Deployment controller for the
// counts and the conditions.
#include <recount/kinds/deployment.hpp>

#include <algorithm>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include <recount/machine.hpp>

#include "engine/kinds/workload/machine/shared_actions.hpp"

namespace recount::workload {
namespace {

using Data = Deployment::Data;
using Observed = Deployment::Observed;
using Reason = detail::ProgressReason;
using SetSummary = ReplicaSet::Summary;
using detail::ChildVisibility;
using detail::DeploymentCounts;
using detail::ReportedCounts;

// Counting

// Adds a selected ReplicaSet to the counts if `sign` is +1, and removes it if `sign` is -1.
void add_to_counts(DeploymentCounts& counts, const SetSummary& set, bool is_new, int sign) {
  counts.size += sign * set.size;
  counts.replicas += sign * set.replicas;
  counts.ready += sign * set.ready;
  counts.available += sign * set.available;
  counts.terminating += sign * set.terminating;
  if (is_new) counts.updated += sign * set.replicas;
}

// Finds the new ReplicaSet, which has the Deployment's pod template. Templates that the controller
// tells apart may share an id, for example if one has an empty `securityContext`. The controller
// gives its choice the highest revision, so the revision decides first, and then the age.
void find_new_set(Data& data, const Context& context) {
  data.new_set.clear();
  std::optional<std::int64_t> revision;
  std::optional<Time> created;
  context.each_child<ReplicaSet>([&](const Name& name, const SetSummary& set) {
    if (set.pod_template != data.spec.pod_template || !data.spec.selector.matches(set.labels))
      return;
    if (data.new_set.empty() || std::tie(revision, set.created, name.name) <
                                    std::tie(set.revision, created, data.new_set)) {
      data.new_set = name.name;
      revision = set.revision;
      created = set.created;
    }
  });
}

// Recomputes the new ReplicaSet, the counts and the failure from all ReplicaSets.
void rebuild_counts(Data& data, const Context& context) {
  find_new_set(data, context);
  data.counts = {};
  data.sets_failure.reset();
  context.each_child<ReplicaSet>([&](const Name& name, const SetSummary& set) {
    if (!data.spec.selector.matches(set.labels)) return;
    const bool is_new = name.name == data.new_set;
    add_to_counts(data.counts, set, is_new, +1);
    if (set.failure && (!data.sets_failure || is_new)) data.sets_failure = set.failure;
  });
}

bool only_counts_differ(const SetSummary* before, const SetSummary* after) {
  return before != nullptr && after != nullptr && before->pod_template == after->pod_template &&
         before->created == after->created && before->failure == after->failure &&
         before->labels == after->labels && before->revision == after->revision;
}

// Updates the counts after a ReplicaSet was linked, changed or removed.
void count_child(Data& data, const Child<ReplicaSet>& set, const Context& context) {
  data.rescaled = false;
  const bool found_pods = set.before != nullptr && set.after != nullptr &&
                          set.before->found_pods != set.after->found_pods;
  if (!only_counts_differ(set.before, set.after)) {
    rebuild_counts(data, context);
  } else if (data.spec.selector.matches(set.after->labels)) {
    const bool is_new = set.name.name == data.new_set;
    add_to_counts(data.counts, *set.before, is_new, -1);
    add_to_counts(data.counts, *set.after, is_new, +1);
  }
  // Objects that were created before the capture began were there all along, even if the capture
  // shows them late. They do not count as progress.
  if (found_pods || set.created == Origin::found ||
      (set.joined() > 0 && !set.created && context.origin() == Origin::found)) {
    data.previous = data.counts;
  } else if (set.created) {
    data.newborn_set = set.name.name;
  }
}

void observe(Data& data, const Observed& observed, const Context& context) {
  const Deployment::Spec old_spec = std::exchange(data.spec, observed.spec);
  if (old_spec != data.spec)
    data.rescaled = old_spec.replicas != data.spec.replicas && !data.new_set.empty();
  copy_common_fields(data, observed);
  if (old_spec.pod_template != data.spec.pod_template || old_spec.selector != data.spec.selector) {
    rebuild_counts(data, context);
  }
  if (observed.reported_history) {
    data.progress = observed.reported_history->progress;
    data.failure = observed.reported_history->failure;
  }
}

void rescale(Data& data, const Scaled& scaled) {
  if (data.spec.replicas != scaled.replicas) data.rescaled = !data.new_set.empty();
  scale(data, scaled);
}

void save_counts(Data& data) { data.previous = data.counts; }
bool has_new_counts(const Data& data) { return data.previous != data.counts; }

void copy_failure(Data& data) { data.failure = data.sets_failure; }
bool has_other_failure(const Data& data) {
  return data.sight != ChildVisibility::none && !data.rescaled && data.failure != data.sets_failure;
}

// The Progressing condition

// Writes into the existing string, because a rollout sets the same message at each step.
void set_progress_message(Data& data) {
  std::string& message = data.progress.message;
  switch (data.progress.reason) {
    case Reason::paused: message = "The rollout is paused."; break;
    case Reason::resumed: message = "The rollout was resumed."; break;
    case Reason::created: message = fmt::format("ReplicaSet {} was created.", data.new_set); break;
    case Reason::found:
      message = fmt::format("ReplicaSet {} has the template.", data.new_set);
      break;
    case Reason::updated: message = "The rollout has made progress."; break;
    case Reason::available: message = "The rollout has finished."; break;
    case Reason::timed_out:
      message = fmt::format("The rollout made no progress for {} s.",
                            data.spec.progress_deadline.value_or(std::chrono::seconds()).count());
      break;
    default: message.clear();
  }
}

// Sets the Progressing condition. Setting the current reason again changes nothing, except for
// ReplicaSetUpdated, which restarts the deadline every time.
template <Reason reason>
void set_progress(Data& data, const Context& context) {
  if (data.progress.reason != reason || reason == Reason::updated) {
    data.progress.reason = reason;
    data.progress.updated = context.stamp().known();
    data.progress.since.reset();
    data.progress.inherited = false;
    set_progress_message(data);
  }
  if (reason == Reason::created) data.newborn_set.clear();
  if (reason == Reason::updated) save_counts(data);
}

void set_create_error(Data& data, const CreateFailed& failed, const Context& context) {
  if (data.progress.reason == Reason::create_error) return;
  set_progress<Reason::create_error>(data, context);
  data.progress.message = failed.error;
}

// Whether there are exactly the desired Pods, all updated and available. If the capture lacks the
// Pods, this uses the reported counts.
inline bool is_complete(const Data& data) {
  const ReportedCounts counts = data.reported_counts.value_or(
      ReportedCounts{data.counts.replicas, data.counts.updated, data.counts.available, true});
  const Replicas desired = data.spec.replicas;
  return can_be_judged(data) && counts.up_to_date && counts.replicas == desired &&
         counts.updated == desired && counts.available == desired;
}

// Whether the Progressing condition is derived. That requires a progress deadline, visible Pods and
// a known number of replicas.
inline bool is_tracked(const Data& data) {
  return data.spec.progress_deadline && data.sight != ChildVisibility::none &&
         is_known(data.spec.replicas);
}
bool has_reason(const Data& data, Reason reason) { return data.progress.reason == reason; }

// Whether the spec has no progress deadline any more, so that the condition must be removed.
bool lost_deadline(const Data& data) {
  return !data.spec.progress_deadline && !has_reason(data, Reason::absent);
}
bool was_paused(const Data& data) {
  return is_tracked(data) && !has_reason(data, Reason::paused) &&
         !has_reason(data, Reason::timed_out);
}
bool was_resumed(const Data& data) { return is_tracked(data) && has_reason(data, Reason::paused); }

// An audit log may show the creation of a ReplicaSet just before the template change that caused
// it. The name therefore stays in `newborn_set` until that ReplicaSet becomes the new one.
bool set_was_created(const Data& data) {
  return is_tracked(data) && !data.new_set.empty() && data.newborn_set == data.new_set;
}
bool set_was_found(const Data& data) {
  return is_tracked(data) && !data.new_set.empty() && has_reason(data, Reason::absent);
}

// A finished rollout stays finished, however many Pods fail, until there are old Pods again. With
// the Recreate strategy, it also stays finished while the old Pods are being removed.
inline bool is_rolling_out(const Data& data) {
  const DeploymentCounts& counts = data.counts;
  const bool has_no_rollout =
      counts.replicas == counts.updated || (data.spec.recreate && counts.updated == 0);
  return is_tracked(data) && !data.rescaled &&
         !(has_reason(data, Reason::available) && has_no_rollout);
}

bool has_finished(const Data& data) { return is_rolling_out(data) && is_complete(data); }

bool has_advanced(const Data& data) {
  const DeploymentCounts& current = data.counts;
  const DeploymentCounts& previous = data.previous;
  return is_rolling_out(data) &&
         (current.updated > previous.updated || current.ready > previous.ready ||
          current.available > previous.available ||
          current.replicas - current.updated < previous.replicas - previous.updated);
}

// The controller checks the Deployment again one second after the deadline, and times it out then.
std::optional<Time> progress_deadline_time(const Data& data) {
  if (!data.spec.progress_deadline || !is_tracked(data) || !data.progress.updated ||
      has_reason(data, Reason::absent) || has_reason(data, Reason::available)) {
    return std::nullopt;
  }
  return later_by(*data.progress.updated, *data.spec.progress_deadline + std::chrono::seconds(1));
}

// The lifecycle

using Progressing = State<"Progressing">;
using Complete = State<"Complete">;
using Stalled = State<"Stalled">;
using Paused = State<"Paused">;
using Deleting = State<"Deleting">;
using Active = AnyOf<Progressing, Complete, Stalled>;
using Any = AnyOf<Progressing, Complete, Stalled, Paused, Deleting>;

using DeadlinePassed = At<"ProgressDeadline", progress_deadline_time>;

bool is_paused(const Data& data) { return data.spec.paused; }
bool is_not_paused(const Data& data) { return !data.spec.paused; }
bool is_stalled(const Data& data) {
  return has_reason(data, Reason::timed_out) || has_reason(data, Reason::create_error);
}
bool is_done(const Data& data) { return !is_stalled(data) && is_complete(data); }
bool is_under_way(const Data& data) { return !is_stalled(data) && !is_complete(data); }

void report_counts(const Data& data, Report& report) {
  const DeploymentCounts& counts = data.counts;
  report.count("replicas", counts.replicas);
  report.count("updatedReplicas", counts.updated);
  report.count("readyReplicas", counts.ready);
  report.count("availableReplicas", counts.available);
  if (is_known(counts.size))
    report.count("unavailableReplicas", std::max<Replicas>(0, counts.size - counts.available));
  if (report.under(terminating_replicas)) report.count("terminatingReplicas", counts.terminating);

  if (!is_known(data.spec.replicas)) return;
  const bool enough = counts.available >= data.spec.replicas - data.spec.allowance();
  report
      .condition("Available", enough,
                 enough ? "MinimumReplicasAvailable" : "MinimumReplicasUnavailable",
                 enough ? "Enough Pods are available." : "Too few Pods are available.")
      .observed_generation(data.generation);
}

void report_progress(const Data& data, Report& report) {
  const detail::ProgressCondition& progress = data.progress;
  if (progress.reason == Reason::absent) return;
  const bool suspended = progress.reason == Reason::paused || progress.reason == Reason::resumed;
  report
      .condition("Progressing", suspended ? Truth::unknown : truth(!is_stalled(data)),
                 name_of(progress.reason), progress.message)
      .observed_generation(data.generation)
      .last_transition(progress.since);
  if (progress.inherited) {
    report.note(
        "Progressing is taken from a report, since the capture does not show how it came about");
  }
}

void report_health(const Data& data, Report& report) {
  if (report.in<Deleting>()) return report.health(Health::terminating);
  if (is_stalled(data))
    return report.health(Health::failed, name_of(data.progress.reason), data.progress.message);
  if (is_complete(data)) return report.health(Health::current);
  if (data.failure)
    return report.health(Health::in_progress, data.failure->reason, data.failure->message);
  if (!can_be_judged(data)) return report_unknown_health(data, report);
  report.health(Health::in_progress);
}

struct DeploymentMachine : Machine<Deployment> {
  static constexpr bool is_built_in = true;
  static constexpr std::uint32_t revision = 2;
  static constexpr bool follows_spec = true;
  static constexpr std::array profiles{terminating_replicas};
  static constexpr std::array conditions{
      ConditionType{"Available", "no more Pods are unavailable than the strategy allows"},
      ConditionType{"Progressing", "the rollout has finished, or has moved within its deadline"},
      ConditionType{"ReplicaFailure", "one of its ReplicaSets cannot create or delete a Pod"}};

  using initial_state = Regions<Progressing>;
  // clang-format off
  using transition_table = Table<
      Row<Any,         Observed,          Stay,    observe>,
      Row<Any,         Scaled,            Stay,    rescale>,
      Row<Any,         DeletionStarted,   Stay,    start_deletion<Data>>,
      Row<Any,         Child<ReplicaSet>, Stay,    count_child>,
      Row<Active,      CreateFailed,      Stalled, set_create_error, is_tracked>,
      Row<Progressing, DeadlinePassed,    Stalled, set_progress<Reason::timed_out>>,

      Row<AnyOf<Progressing, Complete, Stalled, Paused>, Then, Deleting,    none, is_deleting<Data>>,
      Row<Active,                                        Then, Paused,      none, is_paused>,
      Row<Paused,                                        Then, Progressing, none, is_not_paused>,

      // These rows make the same checks as one pass of the controller, in the same order.
      Row<Paused, Then, Stay, set_progress<Reason::paused>,    was_paused>,
      Row<Active, Then, Stay, set_progress<Reason::absent>,    lost_deadline>,
      Row<Active, Then, Stay, set_progress<Reason::resumed>,   was_resumed>,
      Row<Active, Then, Stay, set_progress<Reason::created>,   set_was_created>,
      Row<Active, Then, Stay, set_progress<Reason::found>,     set_was_found>,
      Row<Active, Then, Stay, set_progress<Reason::available>, has_finished>,
      Row<Active, Then, Stay, set_progress<Reason::updated>,   has_advanced>,
      Row<Active, Then, Stay, copy_failure,                    has_other_failure>,
      Row<Any,    Then, Stay, save_counts,                     has_new_counts>,

      Row<AnyOf<Progressing, Complete>, Then, Stalled,     none, is_stalled>,
      Row<AnyOf<Progressing, Stalled>,  Then, Complete,    none, is_done>,
      Row<AnyOf<Complete, Stalled>,     Then, Progressing, none, is_under_way>>;
  // clang-format on

  static void retally(Data& data, const Context& context) { rebuild_counts(data, context); }

  static void report(const Data& data, Report& report) {
    if (report_spec(data, report)) report_counts(data, report);
    report_progress(data, report);
    report_failure(data.failure, data.generation, report);
    report_health(data, report);
  }
};

}  // namespace

Replicas Deployment::Spec::surge() const {
  if (recreate) return 0;
  return max_surge.percent ? (replicas * max_surge.value + 99) / 100 : max_surge.value;
}

Replicas Deployment::Spec::allowance() const {
  if (recreate) return 0;
  const Replicas configured =
      max_unavailable.percent ? replicas * max_unavailable.value / 100 : max_unavailable.value;
  // If maxSurge and maxUnavailable are both 0, a rollout could never start, so one Pod may be
  // unavailable.
  return std::min(configured == 0 && surge() == 0 ? 1 : configured, replicas);
}

constinit const Definition Deployment::definition = define<DeploymentMachine>();

}  // namespace recount::workload
