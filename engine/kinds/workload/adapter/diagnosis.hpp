#pragma once

// The parts of the workloads' diagnosers that are in files of their own.

#include <optional>

#include "engine/incident/why/diagnosis.hpp"

namespace recount::workload {

// How long a Pod may take to start, unless its siblings show that it needs longer.
inline constexpr Duration startup_grace_period = std::chrono::minutes(5);
// A container with fewer restarts is not in a crash loop.
inline constexpr std::int64_t min_restarts_of_loop = 2;

void diagnose_pod(const incident::ResourceView& pod, incident::Diagnosis& diagnosis);
void diagnose_job(const incident::ResourceView& job, incident::Diagnosis& diagnosis);
void diagnose_cron_job(const incident::ResourceView& cron_job, incident::Diagnosis& diagnosis);

// Whether a later Job of the same CronJob has completed.
[[nodiscard]] bool has_later_success(const incident::ResourceView& job);

// Whether the Job is a run of a CronJob that is not suspended. Its failure is then not over.
[[nodiscard]] bool will_run_again(const incident::ResourceView& job);

// The status of a container that keeps exiting, even if it happens to be running now.
[[nodiscard]] capture::Json find_restarting_container(const incident::ResourceView& pod,
                                                      capture::Json object);
// Describes why a container has stopped or cannot start, and names the suspects.
void explain_container_failure(const incident::ResourceView& pod, capture::Json status,
                               incident::Problem& problem);
// Makes a suspect of the fields that contain one of `fields` in the template of the Pod's owner.
void suspect_template(const incident::ResourceView& pod, std::vector<std::string> fields,
                      incident::Problem& problem);
// Adds the ConfigMaps and Secrets that the Pod reads to the suspects.
void suspect_configuration(const incident::ResourceView& pod, incident::Problem& problem);
// If the message says that a ConfigMap or a Secret lacks a key, makes it that object's problem.
bool blame_missing_key(const incident::ResourceView& pod, incident::Problem& problem);

// For a Pod that was ready until its problem began. Makes it a victim of a Service in its namespace
// whose Pods had all broken just before.
void follow_coinciding_outage(const incident::ResourceView& pod, incident::Problem& problem,
                              incident::Diagnosis& diagnosis);

// Adds to the problem of a Pod that the scheduler cannot place.
void explain_unschedulable(const incident::ResourceView& pod, incident::Problem& problem,
                           incident::Diagnosis& diagnosis);

// The API server's last refusal to create a Pod of the owner, if no Pod was created since.
[[nodiscard]] std::optional<incident::Problem> find_refusal(const incident::ResourceView& owner);
// Makes a refusal the problem of the quota, LimitRange, Namespace, webhook or policy that refused.
void blame_refuser(const incident::ResourceView& owner, incident::Problem& problem);

}  // namespace recount::workload
