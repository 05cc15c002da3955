// The StatefulSet machine. It follows the rules of the Kubernetes StatefulSet controller for the
// counts and the revisions.
#include <recount/kinds/stateful_set.hpp>

#include <charconv>
#include <utility>

#include <recount/machine.hpp>

#include "engine/kinds/workload/machine/shared_actions.hpp"

namespace recount::workload {
namespace {

using Data = StatefulSet::Data;
using Observed = StatefulSet::Observed;
using detail::ReportedCounts;

using Scaling = State<"Scaling">;    // there are too few or too many Pods
using Updating = State<"Updating">;  // a rolling update still has old Pods to replace
using Waiting = State<"Waiting">;    // some Pods are not available yet
using Steady = State<"Steady">;
using Deleting = State<"Deleting">;
using Any = AnyOf<Scaling, Updating, Waiting, Steady, Deleting>;

using MinReadyElapsed = At<"MinReadyElapsed", next_available_time<Data>>;

// Adds a Pod to the counts if `sign` is +1, and removes it if `sign` is -1. Unlike a ReplicaSet, a
// StatefulSet counts Pods that are being deleted or have finished.
void add_to_counts(Data& data, const Name& name, const Pod::Summary& pod, int sign,
                   const Context& context) {
  if (pod.phase == Pod::Phase::none || !StatefulSet::ordinal_of(name.name, context.name().name) ||
      !data.spec.selector.matches(pod.labels)) {
    return;
  }
  data.replicas += sign;
  if (pod.ready && pod.phase == Pod::Phase::running) count_ready(data, pod, sign, context.now());
  const std::optional<std::string> revision(pod.labels.find(StatefulSet::revision_label));
  if (pod.deleting || !revision) return;
  Replicas& pods = data.by_revision[*revision];
  pods += sign;
  if (pods == 0) data.by_revision.erase(*revision);
}

void count_child(Data& data, const Child<Pod>& pod, const Context& context) {
  if (pod.before != nullptr) add_to_counts(data, pod.name, *pod.before, -1, context);
  if (pod.after != nullptr) add_to_counts(data, pod.name, *pod.after, +1, context);
}

void observe(Data& data, const Observed& observed, const Context& context) {
  const StatefulSet::Spec old_spec = std::exchange(data.spec, observed.spec);
  copy_common_fields(data, observed);
  if (!observed.update_revision.empty()) data.update_revision = observed.update_revision;
  if (!observed.current_revision.empty()) data.current_revision = observed.current_revision;
  if (data.current_revision.empty() && context.origin() == Origin::driven) {
    data.current_revision = data.update_revision;
  }
  if (old_spec.min_ready == data.spec.min_ready && old_spec.selector == data.spec.selector) return;
  // The rules for counting have changed, so count every Pod again.
  data.replicas = 0;
  data.readiness = {};
  data.by_revision.clear();
  context.each_child<Pod>([&](const Name& name, const Pod::Summary& pod) {
    add_to_counts(data, name, pod, +1, context);
  });
}

void adopt_revision(Data& data) { data.current_revision = data.update_revision; }

// Returns nullopt if there are Pods but the controller has not reported the name of the revision.
std::optional<Replicas> count_pods_at_revision(const Data& data, const std::string& revision) {
  if (revision.empty() && !data.by_revision.empty()) return std::nullopt;
  const auto found = data.by_revision.find(revision);
  return found != data.by_revision.end() ? found->second : 0;
}

// Whether a rolling update has finished. This applies only to a driven StatefulSet, because in a
// capture the controller reports the current revision itself.
bool has_rolled(const Data& data, const Context& context) {
  const Replicas desired = data.spec.replicas;
  return context.origin() == Origin::driven && !data.spec.on_delete &&
         data.current_revision != data.update_revision && data.replicas == desired &&
         data.readiness.ready() == desired &&
         count_pods_at_revision(data, data.update_revision) == desired;
}

// The counts that decide the state: the derived counts, or the reported counts if the capture lacks
// the Pods.
ReportedCounts effective_counts(const Data& data) {
  return data.reported_counts.value_or(ReportedCounts{
      .replicas = data.replicas,
      .updated = count_pods_at_revision(data, data.update_revision).value_or(data.replicas),
      .available = data.readiness.available(),
      .up_to_date = true});
}

bool is_updating(const Data& data) {
  return can_be_judged(data) && !data.spec.on_delete &&
         data.current_revision != data.update_revision &&
         effective_counts(data).updated < data.spec.replicas - data.spec.partition;
}
bool is_scaling(const Data& data) {
  return can_be_judged(data) && !is_updating(data) &&
         effective_counts(data).replicas != data.spec.replicas;
}
bool is_steady(const Data& data) {
  const ReportedCounts counts = effective_counts(data);
  return can_be_judged(data) && !is_updating(data) && counts.replicas == data.spec.replicas &&
         counts.available >= counts.replicas && counts.up_to_date;
}
bool is_waiting(const Data& data) {
  return !is_updating(data) && !is_scaling(data) && !is_steady(data);
}

struct StatefulSetMachine : Machine<StatefulSet> {
  static constexpr bool is_built_in = true;
  static constexpr bool follows_spec = true;

  using initial_state = Regions<Scaling>;
  // clang-format off
  using transition_table = Table<
      Row<Any, Observed,        Stay, observe>,
      Row<Any, Scaled,          Stay, scale<Data>>,
      Row<Any, DeletionStarted, Stay, start_deletion<Data>>,
      Row<Any, Child<Pod>,      Stay, count_child>,
      Row<Any, MinReadyElapsed, Stay, mark_available<Data>>,

      Row<AnyOf<Scaling, Updating, Waiting, Steady>, Then, Deleting, none,           is_deleting<Data>>,
      Row<AnyOf<Scaling, Updating, Waiting, Steady>, Then, Stay,     adopt_revision, has_rolled>,
      Row<AnyOf<Scaling, Waiting, Steady>,           Then, Updating, none,           is_updating>,
      Row<AnyOf<Updating, Waiting, Steady>,          Then, Scaling,  none,           is_scaling>,
      Row<AnyOf<Scaling, Updating, Steady>,          Then, Waiting,  none,           is_waiting>,
      Row<AnyOf<Scaling, Updating, Waiting>,         Then, Steady,   none,           is_steady>>;
  // clang-format on

  static void report(const Data& data, Report& report) {
    if (report_spec(data, report)) {
      report.count("replicas", data.replicas);
      if (const auto pods = count_pods_at_revision(data, data.current_revision))
        report.count("currentReplicas", *pods);
      if (const auto pods = count_pods_at_revision(data, data.update_revision))
        report.count("updatedReplicas", *pods);
      report.count("readyReplicas", data.readiness.ready());
      report.count("availableReplicas", data.readiness.available());
    }
    if (report.in<Deleting>()) return report.health(Health::terminating);
    if (!can_be_judged(data)) return report_unknown_health(data, report);
    report.health(report.in<Steady>() ? Health::current : Health::in_progress);
  }
};

}  // namespace

std::optional<Replicas> StatefulSet::ordinal_of(std::string_view pod, std::string_view set) {
  const std::size_t dash = pod.find_last_not_of("0123456789");
  if (dash != set.size() || pod[dash] != '-' || !pod.starts_with(set)) return std::nullopt;
  Replicas ordinal = 0;
  const std::string_view digits = pod.substr(dash + 1);
  const bool is_number = std::from_chars(digits.begin(), digits.end(), ordinal).ec == std::errc();
  return is_number ? std::optional(ordinal) : std::nullopt;
}

constinit const Definition StatefulSet::definition = define<StatefulSetMachine>();

}  // namespace recount::workload
