// The rules of `recount why` for Jobs and CronJobs.
#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/core.h>

#include "engine/capture/kube/newest_time.hpp"
#include "engine/capture/kube/object.hpp"
#include "engine/kinds/workload/adapter/diagnosis.hpp"

namespace recount::workload {

using namespace std::chrono_literals;
using namespace incident;

namespace {

// The longest time between two runs that a cron schedule of this form can ask for.
Duration longest_interval(std::string_view schedule) {
  using std::chrono::days;
  if (schedule == "@hourly") return 1h;
  if (schedule == "@daily" || schedule == "@midnight") return days(1);
  if (schedule == "@weekly") return days(7);
  std::vector<bool> is_any;  // minute, hour, day of the month, month, day of the week
  for (const auto field : schedule | std::views::split(' ')) {
    const std::string_view text(field.begin(), field.end());
    if (!text.empty()) is_any.push_back(text == "*" || text == "?");
  }
  if (is_any.size() != 5 || !is_any[3]) return never_late;
  if (!is_any[2]) return days(62);
  if (!is_any[4]) return days(7);
  return is_any[1] ? Duration(1h) : days(1);
}

// A CronJob that was last scheduled, or changed, longer ago than its schedule allows.
std::optional<Problem> unscheduled_problem(const ResourceView& cron_job, const RawObject& raw) {
  const std::string schedule = raw["spec"]["schedule"].scalar();
  const std::optional<Time> last =
      std::max({raw["status"]["lastScheduleTime"].time(), creation_time(raw),
                last_field_manager(raw.object(), "spec").second});
  // A Job that is still running may keep the next from starting. Clocks go back by an hour.
  if (!last || raw["status"]["active"] || cron_job.may_be_stale() ||
      !(later_by(later_by(*last, longest_interval(schedule)), 90min) <
        cron_job.cluster().now.known()))
    return std::nullopt;
  return Problem{
      .reason = "NotScheduled",
      .message = fmt::format("It has started no Job since {}, although its schedule is {}.",
                             format_time(*last), schedule),
      .since = later_by(*last, longest_interval(schedule)),
      .is_root_cause = true,
      .blames_last_change = false};
}

void set_missed_runs(const ResourceView& cron_job, Problem& problem) {
  problem.impact = Impact::stalled;
  problem.impact_text = kind_and_name(cron_job.name()) + " misses its runs";
}

}  // namespace

bool will_run_again(const ResourceView& job) {
  return std::ranges::any_of(job.parents(), [](const ResourceView& owner) {
    return is_of_kind(owner.name(), "batch/CronJob") &&
           !owner.raw_object()["spec"]["suspend"].is_true();
  });
}

bool has_later_success(const ResourceView& job) {
  if (!is_of_kind(job.name(), "batch/Job")) return false;
  const std::optional<Time> created = creation_time(job.raw_object());
  for (const ResourceView& cron_job : job.parents()) {
    if (!is_of_kind(cron_job.name(), "batch/CronJob")) continue;
    const auto is_later_success = [&](const ResourceView& other) {
      return other.reported().is_true("Complete") && creation_time(other.raw_object()) > created;
    };
    const std::optional<Time> last = cron_job.raw_object()["status"]["lastSuccessfulTime"].time();
    const Condition* failed = job.reported().condition("Failed");
    if (std::ranges::any_of(cron_job.children(), is_later_success) ||
        (failed != nullptr && failed->last_transition && last > failed->last_transition))
      return true;
  }
  return false;
}

void diagnose_job(const ResourceView& job, Diagnosis& diagnosis) {
  const Health health = job.derived().health;
  if (health == Health::failed && has_later_success(job)) return;
  if (health != Health::in_progress) {
    diagnose_by_health(job, diagnosis);
    for (Problem& problem : diagnosis.problems) {
      if (health != Health::failed) continue;
      problem.rank = will_run_again(job) ? Rank::fault : Rank::past_failure;
      problem.impact = Impact::stalled;
      problem.impact_text = kind_and_name(job.name()) + " has failed";
      problem.group_key = problem.reason;
      if (problem.reason == "DeadlineExceeded")
        problem.suspects = {{topmost_owner(job).name(), {".activeDeadlineSeconds"}}};
    }
    return;
  }
  diagnosis.depends_on = job.children();
  const RawObject raw = job.raw_object();
  std::optional<Problem> refusal = find_refusal(job);
  if (refusal) {
    blame_refuser(job, *refusal);
    diagnosis.is_final = true;
  }
  // A Job may run for as long as it likes. It is late only if it does not start.
  const bool has_started = raw["status"]["startTime"] || !diagnosis.depends_on.empty();
  Problem problem = refusal.value_or(Problem{
      .reason = "NotComplete",
      .message = has_started ? "" : "Its controller has not started it.",
      .since = raw["status"]["startTime"].time(),
      .rank = Rank::symptom,
      .grace_period = has_started || raw["spec"]["managedBy"] ? never_late : startup_grace_period});
  problem.impact = Impact::stalled;
  problem.impact_text = kind_and_name(job.name()) + " has not completed";
  diagnosis.problems.push_back(std::move(problem));
}

namespace {

void diagnose_schedule(const ResourceView& cron_job, Diagnosis& diagnosis) {
  const RawObject raw = cron_job.raw_object();
  if (!diagnosis.problems.empty() || raw["spec"]["suspend"].is_true()) return;
  if (std::optional<Problem> refusal = find_refusal(cron_job)) {
    blame_refuser(cron_job, *refusal);
    set_missed_runs(cron_job, *refusal);
    return diagnosis.problems.push_back(std::move(*refusal));
  }
  const std::optional<Time> last_run = raw["status"]["lastScheduleTime"].time();
  for (const RawObject& event : distinct_events(cron_job)) {
    const std::string reason = event["reason"].scalar();
    const bool is_skipped = reason == "JobAlreadyActive" && raw["status"]["active"];
    const bool is_failure = event["type"].text() == "Warning" && reason != "UnexpectedJob" &&
                            reason != "FailedCreate" && reason != "TooManyMissedTimes" &&
                            reason != "UnsupportedSchedule";
    if ((!is_skipped && !is_failure) || capture::event_last_time(event.object()) <= last_run)
      continue;
    Problem problem{.reason = reason,
                    .message = "It starts no new Job.",
                    .since = is_skipped ? last_run : std::nullopt,
                    .rank = Rank::symptom,
                    .grace_period = is_skipped ? 5min : 0min};
    set_missed_runs(cron_job, problem);
    add_event_to_message(event, problem);
    // One skipped run is what the policy Forbid is for.
    if (is_skipped && capture::read_count(event["count"]) < 3) problem.grace_period = never_late;
    if (!problem.is_within_grace_period(cron_job.cluster().now.known())) problem.grace_period = {};
    problem.is_root_cause = is_failure;
    return diagnosis.problems.push_back(std::move(problem));
  }
  if (std::optional<Problem> problem = unscheduled_problem(cron_job, raw))
    set_missed_runs(cron_job, diagnosis.problems.emplace_back(std::move(*problem)));
}

}  // namespace

void diagnose_cron_job(const ResourceView& cron_job, Diagnosis& diagnosis) {
  diagnose_by_health(cron_job, diagnosis);
  if (cron_job.derived().health != Health::failed) return diagnose_schedule(cron_job, diagnosis);
  // That the last run did not succeed is the cause only if nothing says more about it.
  std::vector<Problem> last_run = std::exchange(diagnosis.problems, {});
  diagnose_schedule(cron_job, diagnosis);
  const std::optional<Time> scheduled = cron_job.observed_health().since;
  const bool has_its_job = std::ranges::any_of(cron_job.children(), [&](const ResourceView& job) {
    return creation_time(job.raw_object()) >= scheduled;
  });
  if (diagnosis.problems.empty() && !has_its_job) diagnosis.problems = std::move(last_run);
}

}  // namespace recount::workload
