// The ReplicaSet machine. It follows the rules of the Kubernetes ReplicaSet controller for the
// counts and the ReplicaFailure condition.
#include <recount/kinds/replica_set.hpp>

#include <algorithm>
#include <utility>

#include <recount/machine.hpp>

#include "engine/kinds/workload/machine/replica_set_v1.hpp"
#include "engine/kinds/workload/machine/shared_actions.hpp"

namespace recount::workload {
namespace {

using Data = ReplicaSet::Data;
using Observed = ReplicaSet::Observed;
using detail::ChildVisibility;
using detail::ReportedCounts;

using Scaling = State<"Scaling">;  // there are too few or too many Pods
using Waiting = State<"Waiting">;  // some Pods are not available yet
using Steady = State<"Steady">;
using Deleting = State<"Deleting">;
using Any = AnyOf<Scaling, Waiting, Steady, Deleting>;

// The second region says whether the controller's last pass could create and delete the Pods that
// it needed to.
using InSync = State<"InSync">;
using Failing = State<"Failing">;

using MinReadyElapsed = At<"MinReadyElapsed", next_available_time<Data>>;

// How a Pod's labels compare with the spec.
enum class LabelMatch : std::uint8_t { none, selected, fully_labeled };

LabelMatch match_labels(const Data& data, const Pod::Summary& pod) {
  if (!data.spec.selector.matches(pod.labels)) return LabelMatch::none;
  return pod.labels.includes(data.spec.template_labels) ? LabelMatch::fully_labeled
                                                        : LabelMatch::selected;
}

// Adds a Pod to the counts if `sign` is +1, and removes it if `sign` is -1.
void add_to_counts(Data& data, const Pod::Summary& pod, LabelMatch match, int sign, Time now) {
  if (pod.is_terminal() || match == LabelMatch::none) return;
  if (pod.deleting) {
    data.terminating += sign;
    return;
  }
  data.replicas += sign;
  if (match == LabelMatch::fully_labeled) data.fully_labeled += sign;
  if (pod.ready) count_ready(data, pod, sign, now);
}

void count_child(Data& data, const Child<Pod>& pod, const Context& context) {
  LabelMatch match{};
  if (pod.before != nullptr) {
    match = match_labels(data, *pod.before);
    add_to_counts(data, *pod.before, match, -1, context.now());
  }
  if (pod.after != nullptr) {
    if (pod.before == nullptr || pod.before->labels != pod.after->labels)
      match = match_labels(data, *pod.after);
    add_to_counts(data, *pod.after, match, +1, context.now());
  }
  if (pod.created == Origin::found) ++data.found_pods;
}

void observe(Data& data, const Observed& observed, const Context& context) {
  const ReplicaSet::Spec old_spec = std::exchange(data.spec, observed.spec);
  copy_common_fields(data, observed);
  data.created = observed.created;
  data.labels = observed.labels;
  data.revision = observed.revision;
  if (observed.reported_failure || observed.sight == ChildVisibility::none)
    data.failure = observed.reported_failure;
  if (old_spec.min_ready == data.spec.min_ready && old_spec.selector == data.spec.selector &&
      old_spec.template_labels == data.spec.template_labels) {
    return;
  }
  // The rules for counting have changed, so count every Pod again.
  data.replicas = data.fully_labeled = data.terminating = 0;
  data.readiness = {};
  context.each_child<Pod>([&](const Name& /*name*/, const Pod::Summary& pod) {
    add_to_counts(data, pod, match_labels(data, pod), +1, context.now());
  });
}

void set_create_failure(Data& data, const CreateFailed& failed) {
  data.failure = {"FailedCreate", failed.error};
}
void set_delete_failure(Data& data, const DeleteFailed& failed) {
  data.failure = {"FailedDelete", failed.error};
}
void clear_failure(Data& data) { data.failure.reset(); }

// If the desired number is unknown, both of these hold, so a refused request is believed.
bool has_too_few(const Data& data) {
  return data.replicas < data.spec.replicas || !is_known(data.spec.replicas);
}
bool has_too_many(const Data& data) { return data.replicas > data.spec.replicas; }
bool has_failure(const Data& data) { return data.failure.has_value(); }
bool has_no_failure(const Data& data) { return !data.failure; }

bool was_just_created(const Data& /*data*/, const Child<Pod>& pod) {
  return pod.created && pod.created != Origin::found;
}

// Whether the failed create or delete is not needed any more. The controller's next pass would then
// succeed and remove the condition.
bool needs_no_retry(const Data& data) {
  if (!data.failure || data.sight == ChildVisibility::none) return false;
  return data.deleting ||
         !(data.failure->reason == "FailedDelete" ? has_too_many(data) : has_too_few(data));
}

// The counts that decide the state: the derived counts, or the reported counts if the capture lacks
// the Pods.
ReportedCounts effective_counts(const Data& data) {
  return data.reported_counts.value_or(ReportedCounts{
      .replicas = data.replicas, .available = data.readiness.available(), .up_to_date = true});
}

bool is_scaling(const Data& data) {
  return can_be_judged(data) && effective_counts(data).replicas != data.spec.replicas;
}
bool is_steady(const Data& data) {
  const ReportedCounts counts = effective_counts(data);
  return counts.replicas == data.spec.replicas && can_be_judged(data) &&
         counts.available >= counts.replicas && counts.up_to_date;
}
bool is_waiting(const Data& data) { return !is_scaling(data) && !is_steady(data); }

void report_health(const Data& data, Report& report) {
  if (report.in<Deleting>()) return report.health(Health::terminating);
  if (data.failure)
    return report.health(Health::in_progress, data.failure->reason, data.failure->message);
  if (!can_be_judged(data)) return report_unknown_health(data, report);
  report.health(report.in<Steady>() ? Health::current : Health::in_progress);
}

struct ReplicaSetMachine : Machine<ReplicaSet> {
  static constexpr bool is_built_in = true;
  static constexpr std::uint32_t revision = 2;
  static constexpr bool follows_spec = true;
  static constexpr std::array profiles{terminating_replicas};
  static constexpr std::array conditions{
      ConditionType{"ReplicaFailure", "it cannot create or delete a Pod"}};

  using initial_state = Regions<Scaling, InSync>;
  // clang-format off
  using transition_table = Table<
      Row<Any, Observed,        Stay, observe>,
      Row<Any, Scaled,          Stay, scale<Data>>,
      Row<Any, DeletionStarted, Stay, start_deletion<Data>>,
      Row<Any, Child<Pod>,      Stay, count_child>,
      Row<Any, MinReadyElapsed, Stay, mark_available<Data>>,

      Row<AnyOf<Scaling, Waiting, Steady>, Then, Deleting, none, is_deleting<Data>>,
      Row<AnyOf<Waiting, Steady>,          Then, Scaling,  none, is_scaling>,
      Row<AnyOf<Scaling, Steady>,          Then, Waiting,  none, is_waiting>,
      Row<AnyOf<Scaling, Waiting>,         Then, Steady,   none, is_steady>,

      Row<InSync,  CreateFailed, Failing, set_create_failure, has_too_few>,
      Row<InSync,  DeleteFailed, Failing, set_delete_failure, has_too_many>,
      Row<Failing, CreateFailed, Stay>,
      Row<Failing, DeleteFailed, Stay>,
      Row<Failing, Child<Pod>,   InSync,  clear_failure,      was_just_created>,
      Row<Failing, Then,         InSync,  clear_failure,      needs_no_retry>,
      // Follows a failure that was copied from the reported status.
      Row<InSync,  Then,         Failing, none,               has_failure>,
      Row<Failing, Then,         InSync,  none,               has_no_failure>>;
  // clang-format on

  static void report(const Data& data, Report& report) {
    if (report_spec(data, report)) {
      report.count("replicas", data.replicas);
      report.count("fullyLabeledReplicas", data.fully_labeled);
      report.count("readyReplicas", data.readiness.ready());
      report.count("availableReplicas", data.readiness.available());
      if (report.under(terminating_replicas)) report.count("terminatingReplicas", data.terminating);
    }
    report_failure(data.failure, data.generation, report);
    report_health(data, report);
  }

  static ReplicaSet::Summary summary(const Data& data) {
    return {.size = data.spec.replicas,
            .replicas = data.replicas,
            .ready = data.readiness.ready(),
            .available = data.readiness.available(),
            .terminating = data.terminating,
            .found_pods = data.found_pods,
            .pod_template = data.spec.pod_template,
            .created = data.created,
            .failure = data.failure,
            .labels = data.labels,
            .revision = data.revision};
  }
};

}  // namespace

Observed Observed::upgrade(const ObservedV1& old) {
  return {old.spec,     old.generation, old.created,          old.labels,
          old.deleting, old.sight,      old.reported_failure, old.reported_counts};
}

Data Data::upgrade(const DataV1& old) {
  return {old.spec,        old.generation,      old.created,  old.labels,   old.deleting,
          old.sight,       old.reported_counts, old.failure,  old.replicas, old.fully_labeled,
          old.terminating, old.found_pods,      old.readiness};
}

constinit const Definition ReplicaSet::definition = define<ReplicaSetMachine>();

}  // namespace recount::workload
