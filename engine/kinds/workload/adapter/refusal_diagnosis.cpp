// The rules of `recount why` for Pods that the API server refuses to create.
#include <algorithm>
#include <ranges>

#include <fmt/core.h>
#include <re2/re2.h>

#include "engine/capture/kube/field_path.hpp"
#include "engine/capture/kube/newest_time.hpp"
#include "engine/incident/why/missing_objects.hpp"
#include "engine/kinds/workload/adapter/diagnosis.hpp"
#include "engine/kinds/workload/adapter/owned_pods.hpp"

namespace recount::workload {
namespace {

using namespace incident;
using capture::Json;

// The object that refused a Pod, and the fields on each side that decide whether it does.
struct Refuser {
  Suspect object;
  std::string reason;
  std::vector<std::string> template_fields;
  bool is_unreachable = false;  // it is a webhook that could not be called
};

std::optional<Refuser> refusing_quota(const ResourceView& owner, const std::string& message) {
  static const RE2 refusal(
      R"((exceeded|failed) quota: ([^,: ]+)[,:] (?:requested:|must specify) (.*?)(?:, used: .*)?$)",
      RE2::Latin1);
  static const RE2 resource_name(R"((?:^|[,;] ?)([a-z][\w./-]*)(?:=| for:|$))", RE2::Latin1);
  std::string verb;
  std::string name;
  std::string resources;
  if (!RE2::PartialMatch(message, refusal, &verb, &name, &resources)) return std::nullopt;
  Refuser quota{
      .object = {{"", "ResourceQuota", owner.name().space, name}, {"spec.scope"}, true, true},
      .reason = verb == "exceeded" ? "QuotaExceeded" : "QuotaNeedsResources"};
  re2::StringPiece rest(resources);
  for (std::string resource; RE2::FindAndConsume(&rest, resource_name, &resource);) {
    quota.object.fields.push_back(capture::append_key("spec.hard", resource));
    const bool is_qualified = resource.starts_with("limits.") || resource.starts_with("requests.");
    quota.template_fields.push_back((is_qualified ? ".resources." : ".resources.requests.") +
                                    resource);
  }
  return quota;
}

// The refusal does not name the LimitRange, but it quotes the limit.
std::optional<Refuser> refusing_limit_range(const ResourceView& owner, const std::string& message) {
  static const RE2 refusal(
      R"((?:usage per|request ratio per) \w+ is (\S+?)[,.] |must be less than or equal to \S+ limit)",
      RE2::Latin1);
  std::string limit;
  if (!RE2::PartialMatch(message, refusal, &limit)) return std::nullopt;
  std::vector<ResourceView> ranges = owner.cluster().list("/LimitRange", owner.name().space);
  if (ranges.size() > 1) {
    std::erase_if(ranges, [&](const ResourceView& range) {
      return !mentions(range.raw_object()["spec"].json(), limit.empty() ? "default" : limit);
    });
  }
  if (ranges.empty()) return std::nullopt;
  return Refuser{{ranges.front().name(), {"^spec"}, true}, "LimitExceeded", {".resources"}};
}

std::optional<Refuser> refusing_namespace(const ResourceView& owner, const std::string& message) {
  if (owner.name().space.empty() || message.find("violates PodSecurity") == std::string::npos)
    return std::nullopt;
  return Refuser{
      {{.kind = "Namespace", .name = owner.name().space}, {"pod-security.kubernetes.io/enforce"}},
      "PodSecurityViolation",
      {".securityContext", ".host", ".volumes"}};
}

std::optional<Refuser> refusing_webhook(const ResourceView& owner, const std::string& message) {
  static const RE2 refusal(R"re((failed calling|admission) webhook "([^"]+)")re", RE2::Latin1);
  std::string verb;
  std::string name;
  if (!RE2::PartialMatch(message, refusal, &verb, &name)) return std::nullopt;
  const bool is_denial = verb == "admission";
  for (const char* kind : {"admissionregistration.k8s.io/MutatingWebhookConfiguration",
                           "admissionregistration.k8s.io/ValidatingWebhookConfiguration"}) {
    for (const ResourceView& configuration : owner.cluster().list(kind)) {
      const RawObject raw = configuration.raw_object();
      if (std::ranges::none_of(raw["webhooks"].items(),
                               [&](Json webhook) { return webhook["name"].text() == name; }))
        continue;
      return Refuser{{configuration.name(), {"^webhooks"}, true},
                     is_denial ? "WebhookDenied" : "WebhookFailed",
                     {},
                     !is_denial};
    }
  }
  return std::nullopt;
}

std::optional<Refuser> refusing_policy(const ResourceView& /*owner*/, const std::string& message) {
  static const RE2 refusal("ValidatingAdmissionPolicy '[^']+' with binding '([^']+)'", RE2::Latin1);
  std::string name;
  if (!RE2::PartialMatch(message, refusal, &name)) return std::nullopt;
  return Refuser{{{"admissionregistration.k8s.io", "ValidatingAdmissionPolicyBinding", "", name},
                  {"^spec"},
                  true},
                 "PolicyDenied"};
}

const char* children_of(const ResourceView& owner) {
  return is_of_kind(owner.name(), "batch/CronJob") ? "Jobs" : "Pods";
}

}  // namespace

std::optional<Problem> find_refusal(const ResourceView& owner) {
  // A CronJob may have deleted the Job that it last created.
  std::optional<Time> last_creation = owner.raw_object()["status"]["lastScheduleTime"].time();
  for (const ResourceView& pod : owner.children())
    last_creation = std::max(last_creation, creation_time(pod.raw_object()));
  std::optional<Problem> found;
  const auto add = [&](const RawObject& refusal, std::optional<Time> first,
                       std::optional<Time> last) {
    if (last_creation && last < later_by(*last_creation, std::chrono::seconds(1))) return;
    const std::optional<Time> since = found && found->since < first ? found->since : first;
    found = {.reason = "FailedCreate", .message = event_message(refusal), .since = since};
    refusal.cite(found->evidence, "the API server's last refusal");
  };
  for (const ObjectArchive::Event& warning : owner.warnings()) {
    const RawObject event = owner.cluster().archive().open(warning.entry);
    if (event["reason"].text() == "FailedCreate")
      add(event, capture::event_first_time(event.object()),
          capture::event_last_time(event.object()));
  }
  const ObjectArchive& archive = owner.cluster().archive();
  for (const auto& entry : archive.observations_of(owner.name(), owner.cluster().last_record())) {
    if (entry.form == capture::Form::refused_create && entry.sequence >= owner.incarnation())
      add(archive.open(entry), entry.stamp.known(), entry.stamp.known());
  }
  return found;
}

void blame_refuser(const ResourceView& owner, Problem& problem) {
  const ResourceView top = topmost_owner(owner);
  problem.is_root_cause = true;
  problem.add_details = [top](Problem& detailed) {
    detailed.last_success = last_working_pod(top, detailed.since);
  };
  for (const auto find : {refusing_quota, refusing_limit_range, refusing_namespace,
                          refusing_webhook, refusing_policy}) {
    std::optional<Refuser> refuser = find(owner, problem.message);
    if (!refuser) continue;
    const Name name = refuser->object.name;
    problem.reason = refuser->reason;
    problem.message = fmt::format("{} refuses the new {} of {}: {}", kind_and_name(name),
                                  children_of(owner), kind_and_name(top.name()), problem.message);
    problem.blamed_resource = name;
    problem.group_key = name.name;
    // What was there before the workload is sound in itself, unless it was changed since.
    const auto object = owner.cluster().find(name);
    if (object && !refuser->is_unreachable &&
        creation_time(object->raw_object()) <= creation_time(top.raw_object()))
      refuser->object.counts_creation = false;
    problem.suspects = {std::move(refuser->object),
                        {top.name(), std::move(refuser->template_fields)}};
    // A request is to blame only if the capture shows that the obstacle did not change, and only a
    // full quota or a policy can object to a mere release.
    const RawObject raw = object ? object->raw_object() : RawObject();
    problem.blames_last_change =
        raw && (raw->source != capture::CaptureType::dump || raw["metadata"]["managedFields"]) &&
        (problem.reason == "QuotaExceeded" || problem.reason.ends_with("Denied"));
    if (!refuser->is_unreachable) return;
    if (object) problem.explained_by = {*object};
    return;
  }
  if (problem.message.find("failed calling webhook") == std::string::npos) return;
  // The capture lacks the webhook, but it is still one cause for all the workloads that it stops.
  problem.blames_last_change = false;
  problem.is_shared = true;
  problem.group_key = problem.message.substr(problem.message.find("failed calling webhook"));
}

}  // namespace recount::workload
