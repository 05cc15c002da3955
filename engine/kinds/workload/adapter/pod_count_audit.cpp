// DaemonSets and Jobs are compared with their Pods. Some of what their controllers count is not in
// a capture, such as the Pods that were removed long ago. So each count is given a range, and only
// a report outside that range is wrong.
#include "engine/kinds/workload/adapter/pod_count_audit.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <ranges>
#include <tuple>

#include <fmt/format.h>

#include <recount/kinds/pod.hpp>

#include "engine/capture/kube/object.hpp"

namespace recount::workload {
namespace {

using capture::Json;
using incident::Comparison;
using incident::Discrepancy;
using incident::RawObject;
using incident::ResourceView;

constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();

struct CountRange {
  std::int64_t least = 0;
  std::int64_t most = 0;

  void add(bool is_certain, bool is_possible) {
    least += is_certain ? 1 : 0;
    most += is_possible ? 1 : 0;
  }
};

// What the counts depend on in one Pod.
struct CountedPod {
  ResourceView view;
  const Pod::Data* data = nullptr;

  [[nodiscard]] bool is_ready() const { return data->ready && data->ready->status == Truth::yes; }
  // Recent DaemonSet controllers ignore such a Pod, and older ones count it.
  [[nodiscard]] bool is_being_cleared() const { return has_ended() && data->deleting; }
  [[nodiscard]] bool has_ended() const {
    return data->phase == Pod::Phase::succeeded || data->phase == Pod::Phase::failed;
  }
};

// Compares the counts in one resource's status with its Pods.
class PodCountCheck {
 public:
  explicit PodCountCheck(Comparison& comparison)
      : comparison_(&comparison), object_(comparison.resource().raw_object()) {}

  [[nodiscard]] const RawObject& object() const { return object_; }
  [[nodiscard]] const std::vector<CountedPod>& pods() const { return pods_; }
  [[nodiscard]] bool reports(std::string_view field) const {
    return static_cast<bool>(object_["status"][field]);
  }
  // The API leaves out most counts that are zero.
  [[nodiscard]] std::int64_t reported(std::string_view field) const {
    constexpr std::int64_t limit = std::numeric_limits<std::int32_t>::max();
    return std::clamp(object_["status"][field].integer().value_or(0), -limit, limit);
  }

  // Returns false if the status cannot be read. Otherwise checks that no count is negative.
  bool check_counts(std::initializer_list<std::string_view> fields) {
    for (const std::string_view field : fields) {
      if (!capture::is_wrong_typed_number(object_["status"][field])) continue;
      comparison_->skip_reason = "a count in their status is not a whole number";
      return false;
    }
    for (const std::string_view field : fields) {
      if (!reports(field)) continue;
      comparison_->compare(
          fmt::format("{} (sign)", field), reported(field) >= 0,
          [&]() -> Discrepancy { return {reported(field), 0, "No count can be less than 0."}; });
    }
    return true;
  }

  void check_at_most(std::string_view part, std::string_view whole) {
    if (!reports(part) || !reports(whole)) return;
    comparison_->compare(
        fmt::format("{} (bounds)", part), reported(part) <= reported(whole), [&]() -> Discrepancy {
          return {reported(part), reported(whole),
                  fmt::format("It cannot be more than the {} {} of the same report.",
                              reported(whole), whole)};
        });
  }

  // Returns false if the Pods cannot be counted.
  bool find_pods() {
    if (capture::is_deleting(object_.object()) || !comparison_->check_children_captured("/Pod"))
      return false;
    for (const ResourceView& child : comparison_->resource().children()) {
      const Pod::Data* data = child.data<Pod>();
      if (data == nullptr) continue;
      if (data->phase == Pod::Phase{}) {
        comparison_->skip_reason = "the capture does not show the state of all their Pods";
        return false;
      }
      pods_.push_back({child, data});
    }
    // Pods that are not ready come first, because they are the most likely cause of a difference.
    std::ranges::stable_partition(
        pods_, [](const CountedPod& pod) { return !pod.is_ready() || pod.data->deleting; });
    return true;
  }

  void compare(const std::string& field, CountRange range) {
    constexpr std::chrono::seconds lag(60);
    const std::int64_t count = reported(field);
    const std::int64_t nearest = std::clamp(count, range.least, std::max(range.least, range.most));
    comparison_->compare(field, count == nearest, [&] {
      Discrepancy discrepancy{count, nearest, describe_pods(), lag};
      if (range.least < range.most) {
        discrepancy.explanation +=
            fmt::format(" So the count is at {} {}.", count < nearest ? "least" : "most", nearest);
      }
      discrepancy.is_suspended = is_suspended;
      if (count < nearest) discrepancy.extra_tolerance = extra_if_too_low;
      for (const CountedPod& pod : pods_ | std::views::take(max_listed))
        discrepancy.related_resources.push_back(pod.view);
      return discrepancy;
    });
  }

  bool is_suspended = false;
  Duration extra_if_too_low{};

 private:
  static constexpr std::size_t max_listed = 5;

  [[nodiscard]] std::string describe_pods() const {
    if (pods_.empty()) return "It has no Pods.";
    std::vector<std::string> states;
    for (const CountedPod& pod : pods_ | std::views::take(max_listed))
      states.push_back(
          fmt::format("{} is {}", pod.view.name().name, fmt::join(pod.view.derived().states, ",")));
    if (pods_.size() > max_listed) {
      states.push_back(fmt::format("of all {}, {} are ready", pods_.size(),
                                   std::ranges::count_if(pods_, &CountedPod::is_ready)));
    }
    return fmt::format("Pod {}.", fmt::join(states, "; "));
  }

  Comparison* comparison_;
  RawObject object_;
  std::vector<CountedPod> pods_;
};

// The Pod that stands for one Node in a DaemonSet's counts.
struct DaemonPod {
  CountedPod pod;
  RawObject object;  // empty if it was not read
  bool has_known_node = false;
};

// Until a DaemonSet's Pod is scheduled, only its affinity names its Node.
std::string node_of_daemon(Json spec) {
  if (spec["nodeName"]) return spec["nodeName"].scalar();
  const Json required =
      spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
  for (const Json term : required["nodeSelectorTerms"].items()) {
    for (const Json field : term["matchFields"].items()) {
      const std::vector<Json> values = field["values"].items();
      if (field["key"].text() == "metadata.name" && values.size() == 1)
        return values.front().scalar();
    }
  }
  return "";
}

// The controller counts only the oldest Pod of each Node, and prefers one that is scheduled.
std::vector<DaemonPod> one_pod_for_each_node(const PodCountCheck& check) {
  // Reading every Pod at every change would take quadratic time. Without a surge, a Node has a
  // second Pod only while one of the two is being deleted, and the ranges allow for that.
  constexpr std::size_t max_pods_read = 50;
  const std::string surge =
      check.object()["spec"]["updateStrategy"]["rollingUpdate"]["maxSurge"].scalar();
  const bool reads_pods =
      check.pods().size() <= max_pods_read || surge.find_first_not_of("0%") != std::string::npos;
  const auto order = [](const DaemonPod& daemon) {
    return std::tuple(daemon.pod.is_being_cleared(), !daemon.object["spec"]["nodeName"],
                      daemon.object["metadata"]["creationTimestamp"].time(),
                      daemon.pod.view.name().name);
  };
  std::vector<DaemonPod> chosen;
  std::map<std::string, std::size_t> places;
  for (const CountedPod& pod : check.pods()) {
    DaemonPod daemon{pod, reads_pods ? pod.view.raw_object() : RawObject()};
    const std::string node = node_of_daemon(daemon.object["spec"]);
    daemon.has_known_node = pod.view.cluster().find({.kind = "Node", .name = node}).has_value();
    const auto [place, is_first] = places.try_emplace(node, chosen.size());
    if (is_first || node.empty()) {
      chosen.push_back(std::move(daemon));
    } else if (order(daemon) < order(chosen[place->second])) {
      chosen[place->second] = std::move(daemon);
    }
  }
  return chosen;
}

// The hash of the current pod template, if a Pod from the template's current generation shows it.
std::string current_revision_hash(const RawObject& set, const std::vector<DaemonPod>& daemons) {
  const std::string generation =
      set["metadata"]["annotations"]["deprecated.daemonset.template.generation"].scalar();
  for (const DaemonPod& daemon : daemons) {
    const Json labels = daemon.object["metadata"]["labels"];
    if (!generation.empty() && labels["pod-template-generation"].scalar() == generation)
      return labels["controller-revision-hash"].scalar();
  }
  return "";
}

struct DaemonCounts {
  CountRange scheduled;
  CountRange ready;
  CountRange available;
  CountRange updated;
};

DaemonCounts count_daemons(const RawObject& set, const std::vector<DaemonPod>& daemons,
                           std::optional<Time> now) {
  const std::string current_hash = current_revision_hash(set, daemons);
  const std::chrono::seconds min_ready(
      std::clamp<std::int64_t>(set["spec"]["minReadySeconds"].integer().value_or(0), 0, INT32_MAX));
  DaemonCounts counts;
  for (const DaemonPod& daemon : daemons) {
    const CountedPod& pod = daemon.pod;
    // A Pod that is being deleted still counts, unless its Node is gone.
    const bool is_counted =
        !pod.data->deleting || (daemon.has_known_node && !pod.is_being_cleared());
    const std::optional<Time> ready_since =
        pod.data->ready ? pod.data->ready->last_transition : std::nullopt;
    const bool has_waited =
        min_ready.count() == 0 || (ready_since && now > later_by(*ready_since, min_ready));
    const bool is_updated =
        daemon.object["metadata"]["labels"]["controller-revision-hash"].scalar() == current_hash;
    counts.scheduled.add(is_counted, true);
    counts.ready.add(is_counted && pod.is_ready(), pod.is_ready());
    counts.available.add(is_counted && pod.is_ready() && has_waited, pod.is_ready());
    counts.updated.add(is_counted && is_updated && !current_hash.empty(),
                       is_updated || current_hash.empty());
  }
  return counts;
}

// The controller stops updating a Job that has finished, and leaves alone a Job that another
// controller manages.
bool is_tracked_by_job_controller(const ResourceView& job, Json spec) {
  const std::string_view manager = spec["managedBy"].text();
  return (manager.empty() || manager == "kubernetes.io/job-controller") &&
         std::ranges::none_of(job.reported().conditions, [](const Condition& condition) {
           return condition.status == Truth::yes &&
                  (condition.type == "Complete" || condition.type == "Failed");
         });
}

// Finished Pods may have been removed since they were counted, so they give only a lower bound.
void compare_finished_pods(PodCountCheck& check, const std::string& field, Pod::Phase phase) {
  const auto finished = std::ranges::count_if(check.pods(), [&](const CountedPod& pod) {
    return pod.data->phase == phase && !pod.data->deleting;
  });
  const auto uncounted =
      std::ssize(check.object()["status"]["uncountedTerminatedPods"][field].items());
  check.compare(field, {std::max<std::int64_t>(0, finished - uncounted), unlimited});
}

}  // namespace

void audit_daemon_set(Comparison& comparison) {
  PodCountCheck check(comparison);
  if (!check.reports("currentNumberScheduled") ||
      !check.check_counts({"desiredNumberScheduled", "currentNumberScheduled", "numberMisscheduled",
                           "numberReady", "numberAvailable", "numberUnavailable",
                           "updatedNumberScheduled"}))
    return;
  check.check_at_most("currentNumberScheduled", "desiredNumberScheduled");
  check.check_at_most("numberReady", "currentNumberScheduled");
  check.check_at_most("updatedNumberScheduled", "currentNumberScheduled");
  check.check_at_most("numberAvailable", "numberReady");
  if (!check.find_pods()) return;
  check.is_suspended =
      !comparison.check_report_is_current(capture::generation_of(check.object().object()));

  const std::vector<DaemonPod> daemons = one_pod_for_each_node(check);
  // The Pods of a deleted Node stop counting at once, and are removed about a minute later.
  if (!std::ranges::all_of(daemons, &DaemonPod::has_known_node))
    check.extra_if_too_low = std::chrono::minutes(1);
  const DaemonCounts counts =
      count_daemons(check.object(), daemons, comparison.resource().cluster().now.known());
  // A Pod on a Node where it should not run is in no other count, and may be any of the Pods.
  const std::int64_t misplaced = std::max<std::int64_t>(0, check.reported("numberMisscheduled"));
  const auto less_misplaced = [&](std::int64_t count) {
    return std::max<std::int64_t>(0, count - misplaced);
  };
  check.compare("numberMisscheduled", {0, counts.scheduled.most});
  check.compare("currentNumberScheduled",
                {less_misplaced(counts.scheduled.least), less_misplaced(counts.scheduled.most)});
  check.compare("numberReady", {less_misplaced(counts.ready.least), counts.ready.most});
  check.compare("numberAvailable", {less_misplaced(counts.available.least), counts.available.most});
  check.compare("updatedNumberScheduled",
                {less_misplaced(counts.updated.least), counts.updated.most});
}

void audit_job(Comparison& comparison) {
  PodCountCheck check(comparison);
  const Json spec = check.object()["spec"];
  if (!check.object()["status"] ||
      !check.check_counts({"active", "ready", "terminating", "succeeded", "failed"}) ||
      !is_tracked_by_job_controller(comparison.resource(), spec) || !check.find_pods())
    return;
  std::int64_t active = 0;
  std::int64_t ready = 0;
  std::int64_t terminating = 0;
  for (const CountedPod& pod : check.pods()) {
    if (pod.has_ended()) continue;
    ++(pod.data->deleting ? terminating : active);
    if (!pod.data->deleting && pod.is_ready()) ++ready;
  }
  check.compare("active", {active, active});
  // A controller that has these two counts writes them even if they are zero.
  if (check.reports("ready")) check.compare("ready", {ready, ready});
  if (check.reports("terminating")) check.compare("terminating", {terminating, terminating});
  // An Indexed Job counts indexes and not Pods, and a failure policy can ignore a failed Pod.
  if (spec["completionMode"].text() != "Indexed")
    compare_finished_pods(check, "succeeded", Pod::Phase::succeeded);
  if (!spec["podFailurePolicy"] && spec["completionMode"].text() != "Indexed")
    compare_finished_pods(check, "failed", Pod::Phase::failed);
}

}  // namespace recount::workload
