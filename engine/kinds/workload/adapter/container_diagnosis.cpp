// The rules of `recount why` for a container that has stopped or cannot start.
#include <algorithm>

#include <fmt/format.h>
#include <re2/re2.h>

#include "engine/capture/kube/field_path.hpp"
#include "engine/capture/kube/newest_time.hpp"
#include "engine/capture/kube/object.hpp"
#include "engine/incident/why/changes.hpp"
#include "engine/incident/why/missing_objects.hpp"
#include "engine/kinds/workload/adapter/diagnosis.hpp"
#include "engine/kinds/workload/adapter/owned_pods.hpp"
#include "engine/kinds/workload/adapter/template_history.hpp"

namespace recount::workload {
namespace {

using namespace std::chrono_literals;
using namespace incident;
using capture::Json;

Json container_spec(Json pod, std::string_view name) {
  for (const char* list : {"initContainers", "containers"}) {
    for (const Json container : pod["spec"][list].items()) {
      if (container["name"].text() == name) return container;
    }
  }
  return {};
}

// Returns text such as "Container app (web:v2)".
std::string container_title(Json spec, Json status) {
  const std::string image = capture::first_present({spec["image"], status["image"]}).scalar();
  return "Container " + status["name"].scalar() + (image.empty() ? "" : " (" + image + ')');
}

Suspect data_suspect(const Name& name) { return {name, {"^data", "^binaryData"}}; }

bool is_configuration(const Link& link) {
  return (is_of_kind(link.target, "/ConfigMap") || is_of_kind(link.target, "/Secret")) &&
         !link.path.starts_with("spec.imagePullSecrets");
}

// The Event's message if a probe has made the kubelet restart the container.
std::string find_probe_kill(const ResourceView& pod, const std::string& container) {
  for (const RawObject& event : distinct_events(pod)) {
    std::string message = event_message(event);
    if (event["reason"].text() == "Killing" && message.find(" probe") != std::string::npos &&
        mentions(message, container))
      return message;
  }
  return "";
}

// A Pod without a readiness probe is ready for a moment at each restart, so its Ready condition
// dates only the last crash. The kubelet waits at most 5 minutes before each restart.
void date_restarts(const ResourceView& pod, const RawObject& raw, std::int64_t restarts,
                   Problem& problem) {
  for (const ObjectArchive::Event& warning : pod.warnings()) {
    const RawObject event = pod.cluster().archive().open(warning.entry);
    const std::optional<Time> first = capture::event_first_time(event.object());
    if (first && event["reason"].text() == "BackOff" &&
        event_message(event).find("restarting") != std::string::npos)
      problem.since = std::min(problem.since, first);
  }
  const std::optional<Time> created = creation_time(raw);
  if (!created || !problem.since) return;
  if (*problem.since - *created <= 6min * std::min<std::int64_t>(restarts, 100'000)) {
    problem.since = created;
  } else if (restarts > 0) {
    problem.last_success = created;
    problem.blames_last_change = false;
  }
}

void explain_exit(const ResourceView& pod, const RawObject& raw, Json status, Json termination,
                  Problem& problem) {
  const std::string name = status["name"].scalar();
  const Json spec = container_spec(raw.object(), name);
  const std::int64_t restarts = capture::read_count(status["restartCount"]);
  const std::string detail = problem.reason == "CrashLoopBackOff" ? "" : problem.message;
  problem.message = fmt::format(
      "{} exited with {} ({}){}{}", container_title(spec, status), termination["exitCode"].scalar(),
      termination["reason"].text(),
      restarts > 0 ? fmt::format(", and has had {} restart{}", restarts, restarts == 1 ? "" : "s")
                   : "",
      detail.empty() ? "." : ": " + detail);
  problem.group_key = name + ' ' + termination["exitCode"].scalar();
  date_restarts(pod, raw, restarts, problem);
  if (termination["message"] && termination["message"].text() != detail)
    problem.remarks.push_back("Its termination message: " + termination["message"].scalar());
  if (termination["reason"].text() == "OOMKilled") {
    const Json limit = spec["resources"]["limits"]["memory"];
    problem.remarks.push_back(limit ? "Its memory limit is " + limit.scalar() + '.'
                                    : "It has no memory limit, so its Node ran out of memory.");
    return suspect_template(pod, {"resources.limits.memory"}, problem);
  }
  if (const std::string kill = find_probe_kill(pod, name); !kill.empty()) {
    problem.remarks.push_back("The kubelet stopped it: " + kill);
    return suspect_template(pod, {".livenessProbe", ".startupProbe", ".ports"}, problem);
  }
  problem.next = kubectl_command(pod.name().space, {"logs", "pod/" + pod.name().name, "-c", name});
  if (restarts > 0) problem.next.emplace_back("--previous");
  suspect_template(pod,
                   {".command", ".args", ".env", ".volume", ".securityContext", ".livenessProbe",
                    ".startupProbe", ".serviceAccount"},
                   problem);
  suspect_configuration(pod, problem);
}

void explain_image_error(const ResourceView& pod, const std::string& image, Problem& problem) {
  problem.group_key = "image " + image;
  problem.is_shared = true;
  static const RE2 outage(
      "(?i)timeout|connection (refused|reset)|toomanyrequests|too many requests|x509|"
      "service unavailable|bad gateway|internal server error",
      RE2::Latin1);
  static const RE2 denial("(?i)unauthorized|forbidden|access denied|authoriz|authentic",
                          RE2::Latin1);
  const ResourceView owner = topmost_owner(pod);
  problem.suspects = {{owner.name(), {".imagePullSecrets"}}};
  problem.add_details = [owner](Problem& detailed) {
    detailed.last_success = last_working_pod(owner, detailed.since);
  };
  // With an older kubelet, only an Event has the registry's answer during a back-off.
  std::string error = problem.message;
  std::string unretrieved;
  for (const RawObject& event : distinct_events(pod)) {
    const std::string message = event_message(event);
    if (message.starts_with("Failed to pull image")) error += message;
    if (event["reason"].text() == "FailedToRetrieveImagePullSecret") unretrieved = message;
  }
  // The image's own name may contain any of the words.
  for (std::size_t at = error.find(image); !image.empty() && at != std::string::npos;
       at = error.find(image, at))
    error.erase(at, image.size());
  if (RE2::PartialMatch(error, outage)) {
    problem.blames_last_change = false;
    return;
  }
  const bool is_denied = RE2::PartialMatch(error, denial);
  if (!is_denied) problem.suspects.front().fields.emplace_back(".image");
  // Only an audit log would show that a pull Secret was changed or taken away.
  problem.blames_last_change =
      !is_denied || pod.raw_object()->source == capture::CaptureType::audit;
  // A registry can answer "not found" only to a client that it lets in.
  if (error.find("code = NotFound") != std::string::npos) return;
  for (const Link& link : links_from(pod)) {
    if (is_of_kind(link.target, "/ServiceAccount"))
      problem.suspects.push_back({link.target, {"^imagePullSecrets"}});
    if (!link.path.starts_with("spec.imagePullSecrets")) continue;
    if (mentions(unretrieved, link.target.name) || removal_of(pod.cluster(), link.target)) {
      problem.is_shared = false;
      return blame_missing_target(pod, link, problem);
    }
    problem.suspects.push_back(data_suspect(link.target));
  }
}

}  // namespace

void suspect_template(const ResourceView& pod, std::vector<std::string> fields, Problem& problem) {
  const ResourceView owner = topmost_owner(pod);
  problem.suspects = {{owner.name(), std::move(fields)}};
  problem.add_details = [pod, owner](Problem& detailed) {
    detailed.last_success =
        std::max(detailed.last_success, last_working_pod(owner, detailed.since));
    const std::vector<Time> rollouts = rollout_times(owner);
    if (!detailed.last_success && rollouts.size() > 1) detailed.last_success = rollouts.end()[-2];
    // The Pods of a rollback in between say nothing about a template that has been brought back.
    for (const ResourceView& set : pod.parents()) {
      const RawObject raw = set.raw_object();
      const std::optional<Time> written = creation_time(raw);
      if (written && raw["metadata"]["annotations"]["deployment.kubernetes.io/revision-history"])
        detailed.last_success = std::min(detailed.last_success, std::optional(*written - 2s));
    }
    // If several rollouts have failed, the later ones were attempts to repair the first.
    const auto first = std::ranges::find_if(rollouts, [&](Time start) {
      return detailed.last_success && start > detailed.last_success;
    });
    if (first != rollouts.end() && first + 1 != rollouts.end() && first[1] <= detailed.since)
      detailed.first_failure = *first;
  };
}

void suspect_configuration(const ResourceView& pod, Problem& problem) {
  for (const Link& link : links_from(pod)) {
    if (is_configuration(link)) problem.suspects.push_back(data_suspect(link.target));
  }
}

bool blame_missing_key(const ResourceView& pod, Problem& problem) {
  static const RE2 in_variable(R"(couldn't find key (\S+) in (Secret|ConfigMap) \S+/(\S+))",
                               RE2::Latin1);
  static const RE2 in_volume(
      R"re(volume "([^"]+)" : .*references non-existent (?:config|secret) key: (\S+))re",
      RE2::Latin1);
  std::string key;
  std::string kind;
  std::string name;
  std::string volume;
  if (!RE2::PartialMatch(problem.message, in_variable, &key, &kind, &name) &&
      !RE2::PartialMatch(problem.message, in_volume, &volume, &key))
    return false;
  for (const Link& link : links_from(pod)) {
    const bool is_named = volume.empty() ? link.target.kind == kind && link.target.name == name
                                         : link.path.starts_with("spec.volumes[" + volume + ']');
    if (!is_named || !is_configuration(link)) continue;
    if (!problem.blamed_resource) {
      problem.suspects = {
          {link.target,
           {'^' + capture::append_key("data", key), '^' + capture::append_key("binaryData", key)}}};
    }
    problem.blamed_resource = link.target;
    problem.suspects.push_back(reference_suspect(pod, link));
  }
  if (!problem.blamed_resource) return false;
  const ResourceView owner = topmost_owner(pod);
  problem.remarks.push_back(kind_and_name(pod.name()) + ": " + problem.message);
  problem.message =
      fmt::format("{} has no key {}, and {} needs it.", kind_and_name(*problem.blamed_resource),
                  key, kind_and_name(owner.name()));
  problem.reason = "KeyNotFound";
  problem.group_key = problem.blamed_resource->name;
  problem.grace_period = {};
  problem.blames_last_change = false;
  problem.add_details = [owner](Problem& detailed) {
    detailed.last_success = last_working_pod(owner, detailed.since);
  };
  return true;
}

Json find_restarting_container(const ResourceView& pod, Json object) {
  // The kubelet forgets a container's back-off once the container has run for this long.
  constexpr Duration stable_run = 10min;
  const std::optional<Time> now = pod.cluster().now.known();
  const std::string_view phase = object["status"]["phase"].text();
  if (!now || phase == "Succeeded" || phase == "Failed") return {};
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const Json container : object["status"][list].items()) {
      const Json last = container["lastState"]["terminated"];
      const std::optional<Time> start = last["startedAt"].time();
      const std::optional<Time> end = last["finishedAt"].time();
      const bool is_ready = container["ready"].is_true();
      if (!start || !end || *end - *start >= stable_run || container["state"]["waiting"] ||
          capture::read_count(container["restartCount"]) <
              min_restarts_of_loop + (is_ready ? 1 : 0))
        continue;
      // A container that has outlasted its last run may have recovered.
      const std::optional<Time> running = container["state"]["running"]["startedAt"].time();
      const Duration allowed = is_ready ? *end - *start + 10s : stable_run;
      if (running ? *now - *running < allowed : !is_ready) return container;
    }
  }
  return {};
}

void explain_container_failure(const ResourceView& pod, Json status, Problem& problem) {
  const RawObject raw = pod.raw_object();
  const std::string name = status["name"].scalar();
  const Json spec = container_spec(raw.object(), name);
  const std::string detail = problem.message.empty() ? "." : ": " + problem.message;
  if (problem.reason.find("Image") != std::string::npos) {
    const std::string image = capture::first_present({spec["image"], status["image"]}).scalar();
    problem.message = fmt::format("Container {} cannot get the image {}{}", name, image, detail);
    return explain_image_error(pod, image, problem);
  }
  const Json termination =
      capture::first_present({status["state"]["terminated"], status["lastState"]["terminated"]});
  if (termination && !problem.reason.starts_with("CreateContainer"))
    return explain_exit(pod, raw, status, termination, problem);
  problem.group_key = problem.reason + name;
  problem.message = container_title(spec, status) +
                    (problem.message.empty() ? " is in " + problem.reason : "") + detail;
  blame_missing_key(pod, problem);
}

}  // namespace recount::workload
