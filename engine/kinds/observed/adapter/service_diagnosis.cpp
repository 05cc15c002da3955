// The rules of `recount why` for a Service without endpoints, and for what sends requests to it.
#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "engine/incident/why/changes.hpp"
#include "engine/incident/why/missing_objects.hpp"
#include "engine/kinds/observed/adapter/backend.hpp"
#include "engine/kinds/observed/adapter/diagnosers.hpp"

namespace recount::observed {
namespace {

using namespace std::chrono_literals;
using namespace incident;
using capture::Json;

const char* lack_of(const Backend& backend) {
  return backend.state == Backend::State::wrong_port ? "has no endpoints with its target port"
                                                     : "has no ready endpoints";
}

Problem no_endpoints_problem(const Name& service, const Backend& backend) {
  const bool is_waiting = backend.state == Backend::State::waiting;
  return {.reason = backend.state == Backend::State::wrong_port ? "WrongTargetPort" : "NoEndpoints",
          .message = fmt::format("{} {}. {}", kind_and_name(service), lack_of(backend),
                                 backend.explanation),
          .since = is_waiting ? std::nullopt : backend.since,
          .rank = is_waiting ? Rank::symptom : Rank::fault,
          // The Pods' own problems say whether they are late.
          .grace_period = is_waiting ? never_late : Duration::zero(),
          .group_key = service.name,
          .evidence = backend.evidence,
          .impact = Impact::outage,
          .impact_text = "requests to " + kind_and_name(service) + " fail",
          .next = kubectl_command(service.space, {"get", "pods", "--show-labels"}),
          .suspects = backend.suspects,
          .blames_last_change = false};
}

// Names the client, and for a webhook configuration also the webhook that has the link.
std::string client_title(const ResourceView& client, const Link& link) {
  constexpr std::string_view prefix = "webhooks[";
  if (!link.path.starts_with(prefix)) return kind_and_name(client.name());
  return fmt::format("The webhook {} of {}",
                     link.path.substr(prefix.size(), link.path.find(']') - prefix.size()),
                     kind_and_name(client.name()));
}

// The client is a suspect only if it began to need the Service when that was down already.
void suspect_client(const ResourceView& client, const Link& link, Problem& problem) {
  const Time down = problem.since.value_or(Time());
  if (const auto created = creation_time(client.raw_object());
      created && later_by(*created, 5s) < down)
    problem.last_success = created;
  Suspect suspect{client.name(), {link.path, ".failurePolicy"}};
  for (const ObjectChange& change : changes_of(client.cluster(), client.name())) {
    const bool is_creation = change.type == ObjectChange::Type::creation;
    if ((!is_creation && !change.touches(suspect.fields)) ||
        later_by(change.edit.stamp.time, 5s) < down)
      continue;
    suspect.counts_creation |= is_creation;
    problem.since = std::max(down, change.edit.stamp.time);
    problem.suspects.push_back(suspect);
  }
}

// The problem of an Ingress that names a port which the Service lacks.
std::optional<Problem> unknown_port_problem(const ResourceView& client, const Link& link,
                                            const ResourceView& service) {
  if (!is_of_kind(client.name(), "networking.k8s.io/Ingress")) return std::nullopt;
  const FieldMap fields = flatten_fields(client.raw_object()["spec"], "spec");
  const RawObject raw = service.raw_object();
  for (const auto& [member, in_service] :
       {std::pair("number", "port"), std::pair("name", "name")}) {
    const auto wanted = fields.find(link.path + ".port." + member);
    const std::vector<Json> ports = raw["spec"]["ports"].items();
    const auto is_wanted = [&, key = in_service](Json port) {
      return port[key].json() == wanted->second;
    };
    if (wanted == fields.end() || ports.empty() || std::ranges::any_of(ports, is_wanted)) continue;
    return Problem{
        .reason = "UnknownPort",
        .message = fmt::format("It sends requests to the port {} of {}, which has no such port.",
                               wanted->second, kind_and_name(service.name())),
        .is_root_cause = true,
        .impact = Impact::outage,
        .suspects = {{client.name(), {link.path}, true}, {service.name(), {"spec.ports"}}},
        .blames_last_change = false,
        .first_failure = client.cluster().now.known()};
  }
  return std::nullopt;
}

void diagnose_backend(const ResourceView& client, const Link& link, const ResourceView& service,
                      Diagnosis& diagnosis) {
  if (std::optional<Problem> problem = unknown_port_problem(client, link, service))
    return diagnosis.problems.push_back(std::move(*problem));
  const Backend backend = inspect_backend(service);
  if (backend.state <= Backend::State::unknown) return;
  Problem problem = no_endpoints_problem(service.name(), backend);
  problem.message = fmt::format("{} needs {}, which {}.", client_title(client, link),
                                kind_and_name(service.name()), lack_of(backend));
  problem.impact_text = "requests through " + kind_and_name(client.name()) + " fail";
  if (backend.state == Backend::State::scaled_to_zero ||
      backend.state == Backend::State::abandoned) {
    // The Service is at fault only because it is needed.
    problem.message += ' ' + backend.explanation;
    problem.blamed_resource = service.name();
    problem.next.clear();
    suspect_client(client, link, problem);
  } else if (!diagnosis.problems.empty()) {
    return;  // the client's own status says the same, and the Service's problem explains that
  }
  diagnosis.problems.push_back(std::move(problem));
}

}  // namespace

void diagnose_service(const ResourceView& service, Diagnosis& diagnosis) {
  diagnose_by_health(service, diagnosis);
  diagnosis.depends_on.clear();
  if (service.derived().health == Health::terminating) return;
  for (Problem& problem : diagnosis.problems) problem.is_root_cause = true;
  const Backend backend = inspect_backend(service);
  if (backend.state == Backend::State::unknown)
    return diagnosis.cannot_judge("the capture shows neither its endpoints nor its Pods' state");
  if (backend.state == Backend::State::serving || backend.state == Backend::State::scaled_to_zero)
    return;
  // A Service that has never had endpoints is often kept ready for replicas or for a preview.
  if (backend.state == Backend::State::abandoned && !backend.has_served)
    return diagnosis.notes.push_back(to_string(service.name()) + " selects no Pod.");
  Problem problem = no_endpoints_problem(service.name(), backend);
  if (backend.state == Backend::State::abandoned) {
    problem.impact_text.clear();
    problem.rank = Rank::past_failure;
  }
  diagnosis.uses = backend.workloads;
  diagnosis.problems.push_back(std::move(problem));
}

void diagnose_service_client(const ResourceView& client, Diagnosis& diagnosis) {
  diagnose_by_health(client, diagnosis);
  // Only these kinds report whether their Services answer.
  const bool has_verdict = !client.reported().conditions.empty();
  if (client.derived().health == Health::terminating || (has_verdict && diagnosis.problems.empty()))
    return;
  for (std::set<Name> seen; const Link& link : links_from(client)) {
    if (!is_of_kind(link.target, "/Service") || link.is_optional ||
        !seen.insert(link.target).second)
      continue;
    if (link.resource) {
      diagnose_backend(client, link, *link.resource, diagnosis);
    } else if (const RawObject removal = removal_of(client.cluster(), link.target)) {
      Problem& problem = diagnosis.problems.emplace_back(
          Problem{.since = removal->stamp.known(),
                  .impact = Impact::outage,
                  .impact_text = "requests through " + kind_and_name(client.name()) + " fail"});
      blame_missing_target(client, link, problem);
    } else if (!has_verdict) {
      diagnosis.cannot_judge(kind_and_name(link.target) +
                             ", which it needs, is not in the capture");
    }
  }
}

}  // namespace recount::observed
